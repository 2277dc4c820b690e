"""LIBSVM's sparse text: a label, then index:value for each feature that is not zero."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.duplicates import repeated
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.lines import LineBlock, content
from psvopt.formats.tables.formats.text import Text, TextGrid, is_row
from psvopt.formats.tables.grid import Batch, Layout
from psvopt.formats.tables.notation import Notation

SPACED_COLON = r"[ \t]*:[ \t]*"


class LibsvmGrid(TextGrid):
    """Column 0 is the label, and each feature's column is named by its index."""

    format, title = "libsvm", "LIBSVM"

    def __init__(self, text: Text) -> None:
        super().__init__(text)
        starts = (line.split()[0] for _, line in text.sample() if is_row(line))
        self._has_labels = not all(":" in start for start in starts)
        self._first_index, last_index = 1, 0
        for block in self._blocks():
            indices = _Entries.of(block).indices
            self._first_index = int(indices.min(initial=self._first_index))
            last_index = int(indices.max(initial=last_index))
        self._name_columns(last_index)

    def widen(self, wanted: Sequence[str] | int) -> None:
        """Have these indices, or this many features. One that never occurs is 0 in every row."""
        first, last = self._first_index, self._first_index + self.layout.width - 2
        if isinstance(wanted, int):
            indices = [first + wanted - 1]
        else:
            indices = [int(name) for name in wanted if name.isdecimal()]
        self._first_index = min([first, *indices])
        self._name_columns(max([last, *indices]))

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        for block in self._blocks():
            if not any(columns):
                labels = pc.list_element(_words(block, max_splits=1), 0)
                yield Batch(block.numbers, {0: labels}, records=block.lines)
                continue
            entries = _Entries.of(block)
            values, step = entries.values(), limits.chunk_rows(self.layout.width)
            for start in range(0, len(block.lines), step):
                rows = slice(start, start + step)
                part = slice(*np.searchsorted(entries.rows, [start, start + step]))
                matrix = np.zeros((len(block.numbers[rows]), self.layout.width))
                places = entries.rows[part] - start, entries.indices[part] + 1 - self._first_index
                matrix[places] = values[part]
                labels = {0: entries.labels[rows]}
                yield Batch(block.numbers[rows], labels, matrix, block.lines[rows])

    def format_row(self, cells: Sequence[str]) -> str:
        return format_entries(cells[0], cells[1:], self._first_index)

    def with_cell(self, line: str, column: int, cell: str) -> str:
        """Only the label can change."""
        if re.search(r"[\s:,#]", cell):
            raise InputError(f"{cell!r} cannot be a LIBSVM label. Write a .csv file instead")
        return cell + re.sub(r"^\s*[^\s#]+", "", line)

    def _dialect(self) -> object:
        return self.text.encoding  # each value names its own column

    def _name_columns(self, last_index: int) -> None:
        limits.check_features(last_index, "the highest index")
        names = ["label", *map(str, range(self._first_index, last_index + 1))]
        self.layout = Layout(len(names), names, label=0, numeric=set(range(1, len(names))))

    def _blocks(self) -> Iterator[LineBlock]:
        with self.text.open() as reader:
            for block in reader.blocks():
                filled = block.without(r"^[\s\x1a]*(?:#|$)")
                if len(filled.lines) and not self._has_labels:
                    lines = pc.binary_join_element_wise("?", filled.lines, " ")
                    filled = LineBlock(lines, filled.numbers)
                if len(filled.lines):
                    yield filled


def format_entries(label: str, values: Sequence[str], first_index: int = 1) -> str:
    """A line without its zeros, except the last, which keeps the number of features."""
    last = first_index + len(values) - 1
    entries = [
        f"{index}:{value}"
        for index, value in enumerate(values, first_index)
        if value and (value != "0.0" or index == last)
    ]
    return " ".join([label, *entries])


@dataclass(frozen=True)
class _Entries:
    block: LineBlock
    labels: pa.Array
    pairs: pa.Array  # every index:value, split in two
    rows: Ints  # of each pair, in the block
    indices: Ints

    @classmethod
    def of(cls, block: LineBlock) -> "_Entries":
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
                return cls.of(LineBlock(closed_up, block.numbers))
        _refuse(faulty, lines, entries, "which is not index:value")
        indices = np.asarray(numerals.cast(pa.float64()))
        cause = f"past the limit of {limits.MAX_FEATURES:,} features"
        _refuse(indices > limits.MAX_FEATURES, lines, entries, cause)
        keys = rows * (limits.MAX_FEATURES + 1.0) + indices
        _refuse(repeated(keys), lines, entries, "whose index occurs twice on the line")
        return cls(block, labels, pairs, rows, indices.astype(np.int64))

    def values(self) -> Floats:
        cells = pc.list_element(self.pairs, 1)
        values, words = Notation().parse(cells)
        _refuse(words, self.block.numbers[self.rows], cells, "which is not a number")
        if (first := Notation().first_rounded(cells, values)) is not None:
            line, cell = self.block.numbers[self.rows[first]], cells[first].as_py()
            raise InputError(f"line {line} has {cell[:60]!r}, which a float cannot hold")
        return values


def _words(block: LineBlock, max_splits: int | None = None) -> pa.Array:
    lines = block.lines
    if b"#" in content(lines).to_pybytes():
        lines = pc.replace_substring_regex(lines, "#.*", "")
    return pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines), max_splits=max_splits)


def _refuse(faulty: Mask, lines: Ints, cells: pa.Array, cause: str) -> None:
    if faulty.any():
        first = int(np.argmax(faulty))
        raise InputError(
            f"line {lines[first]} has {cells[first].as_py()[:60]!r}, {cause}. "
            "Mend the line, or give --format if the file is not LIBSVM"
        )
