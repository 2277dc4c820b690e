"""CSV, TSV and whitespace tables."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from psvopt.errors import InputError
from psvopt.formats.tables.formats.lines import LineBlock, LineReader
from psvopt.formats.tables.formats.splitting import (
    WHITESPACE,
    detect_delimiter,
    skipped_lines,
    split_carefully,
    split_line,
    split_regular,
)
from psvopt.formats.tables.formats.text import Text, TextGrid
from psvopt.formats.tables.grid import Added, Batch, text_columns
from psvopt.formats.tables.header import is_numeric
from psvopt.formats.tables.notation import could_be_number, detect_notation
from psvopt.formats.tables.preamble import check_width, find_layout
from psvopt.formats.tables.selection import Selection

_FORMATS = {"\t": "tsv", WHITESPACE: "whitespace"}
_TITLES = {",": "CSV", "\t": "TSV", WHITESPACE: "whitespace table"}
_SPELLED_OUT = {
    **{"tab": "\t", "\\t": "\t", "tsv": "\t", "whitespace": WHITESPACE, "space": WHITESPACE},
    **{"comma": ",", "semicolon": ";"},
}


class DelimitedGrid(TextGrid):
    def __init__(self, text: Text, selection: Selection) -> None:
        super().__init__(text)
        if (selection.skip_lines or 0) < 0:
            raise InputError("--skip-lines cannot be negative")
        lines = text.sample(selection.skip_lines or 0)
        given = _given_delimiter(selection)
        self.delimiter = given or detect_delimiter(lines)
        self.format = _FORMATS.get(self.delimiter, "csv")
        further = text.lines(lines[-1][0] if lines else 0)
        records = list(split_carefully(lines, self.delimiter, further))
        if not records:
            raise InputError("there are no data rows")
        rows = [row for row, _ in records]
        self.layout, data = find_layout(rows, selection, self.delimiter == WHITESPACE)
        if self.layout.width == 1 and not given:  # a column that is added needs a delimiter
            self.delimiter, self.format = ",", "csv"
        if not data:
            raise InputError("there are no data rows below the header")
        self.top_lines = data[0].line - 1
        self._header = {row.line: text for row, text in records}.get(self.layout.header_line, "")
        if self.layout.names is None and selection.header is None:
            self._take_commented_names(dict(lines).get(self.top_lines, ""))
        self._sample = data
        starts = [row.cells[0].strip() for row in data]
        self._may_hide_rows = self.delimiter != WHITESPACE and not is_numeric(starts)
        if self._may_hide_rows:
            self._refuse_hidden_rows(
                line for line in lines if rows[0].line < line[0] < data[0].line
            )
        self.title = _TITLES.get(self.delimiter, f"CSV with {self.delimiter!r}")
        self.layout.notes += ["a header" if self.layout.names else "no header", *text.notes]

    def settle(self, columns: Sequence[int], selection: Selection) -> None:
        cells = ((n, j, row[j]) for n, row in self._sample for j in columns if j < len(row))
        self.layout.notation = detect_notation(cells, selection.decimal, self.delimiter, self.place)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        # Each column of each block has a fixed cost, so wide tables get longer blocks.
        scale = min(4, 1 + self.layout.width // 1000)
        with self.text.open(self.top_lines) as reader:
            for block in reader.blocks(scale):
                filled = block.without(skipped_lines(self.delimiter))
                if self._may_hide_rows and len(filled.lines) < len(block.lines):
                    gaps = np.flatnonzero(~np.isin(block.numbers, filled.numbers))
                    skipped = block.numbers[gaps].tolist(), block.lines.take(gaps).to_pylist()
                    self._refuse_hidden_rows(zip(*skipped, strict=True))
                if len(filled.lines):
                    batch = split_regular(filled, self.delimiter, self.layout.width, columns)
                    if batch := batch or self._irregular(block, reader, columns):
                        yield batch

    def format_row(self, cells: Sequence[str]) -> str:
        if self.delimiter == WHITESPACE:
            cells = [cell or "NA" for cell in cells]
        line = io.StringIO()
        csv.writer(line, delimiter=self.delimiter).writerow(cells)
        return line.getvalue().removesuffix("\r\n")

    def with_cell(self, line: str, column: int, cell: str) -> str:
        if column < self.layout.width:
            return self._replaced(line, self._split(line), column, cell)
        if self.delimiter != WHITESPACE and line.rstrip(' "').endswith(self.delimiter):
            surplus = len(self._split(line)) - column  # the empty cells that are no columns
            line = line.rsplit(self.delimiter, max(0, surplus))[0]
        needs_quotes = self.delimiter in cell or '"' in cell or not cell.isprintable()
        return f"{line}{self.delimiter}{self.format_row([cell]) if needs_quotes else cell}"

    def top_with(self, added: Added) -> str:
        top, header = self.text.top(self.top_lines), self._header.rstrip("\r\n")
        if not header:
            return top
        above = self.text.top(self.layout.header_line - 1)
        return above + self.with_cell(header, added.column, added.name) + top[len(above + header) :]

    def _split(self, line: str) -> list[str]:
        return split_line(0, line, self.delimiter, iter(()), self.layout.width)[0]

    def _refuse_hidden_rows(self, skipped: Iterable[tuple[int, str]]) -> None:
        """Where rows start with text, what looks like a comment may be one, as in ``# 2 nut``."""
        for number, line in skipped:
            cells = line.split(self.delimiter)
            if len(cells) == self.layout.width and any(map(could_be_number, cells[1:])):
                raise InputError(
                    f"line {number} starts like a comment, but has all the columns of a row. "
                    "Delete the line, or put its first cell in double quotes"
                )

    def _take_commented_names(self, line: str) -> None:
        """The header that numpy.savetxt writes: a comment just above the data."""
        names = [name.strip() for name in line[1:].split(self.delimiter.strip(" ") or None)]
        fits = len(names) == self.layout.width and not any(map(could_be_number, names))
        if fits and line.startswith("#"):
            self.layout.names, self.layout.header_line, self._header = names, self.top_lines, line

    def _irregular(self, block: LineBlock, reader: LineReader, columns: Sequence[int]) -> Batch:
        lines = zip(block.numbers.tolist(), block.lines.to_pylist(), strict=True)
        numbers, rows, records = [], [], []
        for row, record in split_carefully(lines, self.delimiter, reader, self.layout.width):
            if len(row.cells) != self.layout.width:
                check_width(row, self.layout.width)
            numbers.append(row.line)
            rows.append(row.cells)
            records.append(record)
        return Batch(np.array(numbers), text_columns(rows, columns), records=pa.array(records))


def _given_delimiter(selection: Selection) -> str | None:
    if selection.delimiter is None:
        return _SPELLED_OUT.get(selection.format or "")
    delimiter = _SPELLED_OUT.get(selection.delimiter, selection.delimiter)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter {delimiter}: give one ASCII character, tab or whitespace")
    return delimiter
