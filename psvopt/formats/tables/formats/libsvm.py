"""LIBSVM's sparse text: a label, then index:value for each feature that is not zero."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, Matrix
from psvopt._base.duplicates import repeated
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.text import Block, Text, TextGrid, is_row
from psvopt.formats.tables.grid import Batch, Layout
from psvopt.formats.tables.notation import Notation

SPACED_COLON = r"[ \t]*:[ \t]*"


class LibsvmGrid(TextGrid):
    """Column 0 is the label, and each feature's column is named by its index."""

    format, title = "libsvm", "LIBSVM"

    def __init__(self, text: Text, precomputed: bool, room: int) -> None:
        super().__init__(text)
        starts = (line.split()[0] for _, line in text.sample() if is_row(line))
        self._has_labels, self._precomputed = not all(":" in it for it in starts), precomputed
        self._first, self.layout = 0, Layout(limits.MAX_FEATURES + 2)  # until all rows are seen
        self._held, first, last = super().hold([1], room), 1, 0
        seen = (batch.matrix.indices - 1 for batch in self._held if batch.matrix is not None)
        for indices in seen if self._held else self.parsed(lambda it: _entries(self._rows(it))[2]):
            first, last = int(indices.min(initial=first)), int(indices.max(initial=last))
        self._name_columns(first, last)

    def hold(self, columns: Sequence[int], room: int) -> list[Batch]:
        """The rows that showed the indices, without the columns that none of them has."""
        held, self._held = self._held, []
        used = slice(self._first, self._first + self.layout.width)
        for k, batch in enumerate(held):
            matrix: Matrix = batch.matrix
            held[k] = replace(batch, matrix=matrix[:, used])
        return held

    def widen(self, wanted: Sequence[str] | int) -> None:
        """Have these indices, or this many features. One that never occurs is 0 in every row."""
        first, last = self._first, self._first + self.layout.width - 2
        if isinstance(wanted, int):
            is_numbered = self._precomputed and first == 0 and last >= wanted
            self._name_columns(first, max(last, first + wanted - 1))
            self.layout.unused = {1: "row numbers"} if is_numbered else {}
        else:
            indices = [int(name) for name in wanted if name.isdecimal()]
            self._name_columns(min([first, *indices]), max([last, *indices]))

    def default_features(self) -> list[int] | None:
        """In a precomputed kernel, ``0:i`` says that the row's own column has the index i."""
        if not self._precomputed or self._first:
            return None
        serials = np.concatenate([np.asarray(batch.column(1)) for batch in self.batches([1])])
        if len(serials) == self.layout.width - 1:  # a plain matrix whose indices start at 0
            return None
        if repeated(serials).any() or not np.isin(serials, range(1, self.layout.width - 1)).all():
            raise InputError(
                "in a precomputed kernel, index 0 must give each row a number of its own, from 1 "
                f"to the highest index, {self.layout.width - 2}"
            )
        self.layout.unused[1] = "row numbers"
        return (serials.astype(int) + 1).tolist()

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        def parse(block: Block) -> Batch:
            block, matrix = self._rows(block), None
            if any(columns):
                labels, rows, indices, pairs = _entries(block)
                values = _values(pc.list_element(pairs, 1), block.numbers[rows])
                places, shape = (rows, indices + 1 - self._first), (len(block), self.layout.width)
                matrix = sparse.csr_array((values, places), shape)
            else:
                labels = pc.list_element(_words(block, max_splits=1), 0)
            return Batch(block.numbers, {0: labels}, matrix, block.lines)

        return filter(len, self.parsed(parse))

    def format_row(self, cells: Sequence[str]) -> str:
        return format_entries(cells[0], cells[1:], self._first)

    def with_cell(self, line: str, column: int, cells: tuple[str, ...]) -> str:
        """Only the label can change."""
        (cell,) = cells
        if re.search(r"[\s:,#]", cell):
            raise InputError(f"{cell!r} cannot be a LIBSVM label. Write a .csv file instead")
        return cell + re.sub(r"^\s*[^\s#]+", "", line)

    def dialect(self) -> object:
        return self.format, self.text.encoding  # each value names its own column

    def _name_columns(self, first: int, last: int) -> None:
        limits.check_features(last, "the highest index")
        self._first, names = first, ["label", *map(str, range(first, last + 1))]
        self.layout = Layout(len(names), names, label=0, numeric=set(range(1, len(names))))

    def _rows(self, block: Block) -> Block:
        block = block.where(~block.skipped(r"^[\s\x1a]*(?:#|$)"))
        if self._has_labels:
            return block
        return Block(pc.binary_join_element_wise("?", block.lines, " "), block.numbers)


def format_entries(label: str, values: Sequence[str], first_index: int = 1) -> str:
    """A line without its zeros, except the last, which keeps the number of features."""
    last = first_index + len(values) - 1
    entries = [
        f"{index}:{value}"
        for index, value in enumerate(values, first_index)
        if value and (value != "0.0" or index == last)
    ]
    return " ".join([label, *entries])


def _words(block: Block, max_splits: int | None = None) -> pa.Array:
    has_comments = b"#" in block.data
    lines = pc.replace_substring_regex(block.lines, "#.*", "") if has_comments else block.lines
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines), max_splits=max_splits)


def _entries(block: Block) -> tuple[pa.Array, Ints, Ints, pa.Array]:
    """The labels, and for each index:value its row in the block, its index and its two halves."""
    words = _words(block)
    labels, rest = pc.list_element(words, 0), pc.list_slice(words, 1)
    faulty = np.asarray(pc.match_substring_regex(labels, "[:,]"))
    _refuse(faulty, block.numbers, labels, "where a single label belongs")
    entries, rows = rest.flatten(), np.asarray(pc.list_parent_indices(rest))
    if (is_query := np.asarray(pc.starts_with(entries, "qid:"))).any():
        entries, rows = entries.filter(~is_query), rows[~is_query]
    lines, pairs = block.numbers[rows], pc.split_pattern(entries, ":")
    numerals = pc.list_element(pairs, 0)
    faulty = ~np.asarray(pc.ascii_is_decimal(numerals))
    faulty |= np.asarray(pc.list_value_length(pairs)) != 2
    if faulty.any():
        closed_up = pc.replace_substring_regex(block.lines, SPACED_COLON, ":")
        if not closed_up.equals(block.lines):
            return _entries(Block(closed_up, block.numbers))
    _refuse(faulty, lines, entries, "which is not index:value")
    indices, most = np.asarray(numerals.cast(pa.float64())), limits.MAX_FEATURES
    _refuse(indices > most, lines, entries, f"past the limit of {most:,} features")
    _refuse(repeated(rows * (most + 1.0) + indices), lines, entries, "whose index occurs twice")
    return labels, rows, indices.astype(np.int64), pairs


def _values(cells: pa.Array, lines: Ints) -> Floats:
    values, words = Notation().parse(cells)
    _refuse(words, lines, cells, "which is not a number")
    for k in Notation().rounded(cells, values):
        raise InputError(f"line {lines[k]} has {cells[k].as_py()!r}, which a float cannot hold")
    return values


def _refuse(faulty: Mask, lines: Ints, cells: pa.Array, cause: str) -> None:
    for k in np.flatnonzero(faulty)[:1].tolist():
        raise InputError(
            f"line {lines[k]} has {cells[k].as_py()[:60]!r}, {cause}. "
            "Mend the line, or give --format if the file is not LIBSVM"
        )
