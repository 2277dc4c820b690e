"""LIBSVM's sparse text: a label, then index:value for each feature that is not zero."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from psvopt._base.arrays import Ints, Mask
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

    def __init__(self, text: Text, precomputed: bool) -> None:
        super().__init__(text)
        starts = (line.split()[0] for _, line in text.sample() if is_row(line))
        self._has_labels, self._precomputed = not all(":" in it for it in starts), precomputed
        first, last = 1, 0
        for _, indices in self.parsed(lambda block: self._entries(block).indices):
            first, last = int(indices.min(initial=first)), int(indices.max(initial=last))
        self._name_columns(first, last)

    def widen(self, wanted: Sequence[str] | int) -> None:
        """Have these indices, or this many features. One that never occurs is 0 in every row."""
        first, last = self._first, self._first + self.layout.width - 2
        if isinstance(wanted, int):
            is_numbered = self._precomputed and first == 0 and last >= wanted
            self._name_columns(first, max(last, first + wanted - 1))
            self.layout.unused = {1: "row numbers"} if is_numbered else {}
        else:
            indices = [first, last, *(int(name) for name in wanted if name.isdecimal())]
            self._name_columns(min(first, *indices[2:], 1), max(indices[1:]))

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
        def parse(block: Block) -> tuple[_Entries, sparse.csr_array | None]:
            entries = self._entries(block)
            return entries, entries.matrix(self._first, self.layout.width) if any(columns) else None

        for _, (entries, matrix) in self.parsed(parse):
            block = entries.block
            for part in limits.chunks(len(block), 1 if matrix is None else self.layout.width):
                dense = None if matrix is None else matrix[part].toarray()
                yield Batch(
                    block.numbers[part], {0: entries.labels[part]}, dense, block.lines[part]
                )

    def format_row(self, cells: Sequence[str]) -> str:
        return format_entries(cells[0], cells[1:], self._first)

    def with_cell(self, line: str, column: int, cell: str) -> str:
        """Only the label can change."""
        if re.search(r"[\s:,#]", cell):
            raise InputError(f"{cell!r} cannot be a LIBSVM label. Write a .csv file instead")
        return cell + re.sub(r"^\s*[^\s#]+", "", line)

    def dialect(self) -> object:
        return self.format, self.text.encoding  # each value names its own column

    def _name_columns(self, first: int, last: int) -> None:
        limits.check_features(last, "the highest index")
        self._first, names = first, ["label", *map(str, range(first, last + 1))]
        self.layout = Layout(len(names), names, label=0, numeric=set(range(1, len(names))))

    def _entries(self, block: Block) -> "_Entries":
        block = block.where(~block.skipped(r"^[\s\x1a]*(?:#|$)"))
        if not self._has_labels:
            block = Block(pc.binary_join_element_wise("?", block.lines, " "), block.numbers)
        return _Entries(block)


def format_entries(label: str, values: Sequence[str], first_index: int = 1) -> str:
    """A line without its zeros, except the last, which keeps the number of features."""
    last = first_index + len(values) - 1
    entries = [
        f"{index}:{value}"
        for index, value in enumerate(values, first_index)
        if value and (value != "0.0" or index == last)
    ]
    return " ".join([label, *entries])


class _Entries:
    """The words of a block. They are split further only if more than the labels is needed."""

    def __init__(self, block: Block) -> None:
        self.block, lines = block, block.lines
        if b"#" in block.data:
            lines = pc.replace_substring_regex(lines, "#.*", "")
        if re.search(rb":(?:(?<=[ \t]:)|[ \t])", block.data):
            lines = pc.replace_substring_regex(lines, SPACED_COLON, ":")
        words = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        self.labels, rest = pc.list_element(words, 0), pc.list_slice(words, 1)
        faulty = np.asarray(pc.match_substring_regex(self.labels, "[:,]"))
        _refuse(faulty, block.numbers, self.labels, "where a single label belongs")
        self._words, self._rows = rest.flatten(), np.asarray(pc.list_parent_indices(rest))
        if (is_query := np.asarray(pc.starts_with(self._words, "qid:"))).any():
            self._words, self._rows = self._words.filter(~is_query), self._rows[~is_query]

    @cached_property
    def _pairs(self) -> pa.Array:
        return pc.split_pattern(self._words, ":")

    @property
    def indices(self) -> Ints:
        lines, numerals = self.block.numbers[self._rows], pc.list_element(self._pairs, 0)
        faulty = ~np.asarray(pc.ascii_is_decimal(numerals))
        faulty |= np.asarray(pc.list_value_length(self._pairs)) != 2
        _refuse(faulty, lines, self._words, "which is not index:value")
        indices = np.asarray(numerals.cast(pa.float64()))
        cause = f"past the limit of {limits.MAX_FEATURES:,} features"
        _refuse(indices > limits.MAX_FEATURES, lines, self._words, cause)
        keys = self._rows * (limits.MAX_FEATURES + 1.0) + indices
        _refuse(repeated(keys), lines, self._words, "whose index occurs twice on the line")
        return indices.astype(np.int64)

    def matrix(self, first: int, width: int) -> sparse.csr_array:
        places = self._rows, self.indices + 1 - first
        lines, cells = self.block.numbers[self._rows], pc.list_element(self._pairs, 1)
        values, words = Notation().parse(cells)
        _refuse(words, lines, cells, "which is not a number")
        for k in Notation().rounded(cells, values):
            raise InputError(f"line {lines[k]} has {cells[k].as_py()!r}, which a float cannot hold")
        return sparse.csr_array((values, places), (len(self.block), width))


def _refuse(faulty: Mask, lines: Ints, cells: pa.Array, cause: str) -> None:
    for k in np.flatnonzero(faulty)[:1].tolist():
        raise InputError(
            f"line {lines[k]} has {cells[k].as_py()[:60]!r}, {cause}. "
            "Mend the line, or give --format if the file is not LIBSVM"
        )
