"""CSV, TSV and whitespace tables."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence

from psvopt.errors import InputError
from psvopt.formats.tables.formats.parsing import (
    WHITESPACE,
    detect_delimiter,
    parse_block,
    skipped_lines,
    split_line,
    split_rows,
)
from psvopt.formats.tables.formats.text import Block, Text, TextGrid
from psvopt.formats.tables.grid import Added, Batch
from psvopt.formats.tables.layout import find_layout, is_numeric
from psvopt.formats.tables.notation import could_be_number
from psvopt.formats.tables.selection import Selection

_FORMATS = {"\t": "tsv", WHITESPACE: "whitespace"}
_TITLES = {",": "CSV", "\t": "TSV", WHITESPACE: "whitespace table"}
_SPELLED_OUT = {
    **{"tab": "\t", "\\t": "\t", "tsv": "\t", "whitespace": WHITESPACE, "space": WHITESPACE},
    **{"comma": ",", "semicolon": ";"},
}


class DelimitedGrid(TextGrid):
    def __init__(self, text: Text, selection: Selection, known: Sequence[str]) -> None:
        super().__init__(text)
        if (selection.skip_lines or 0) < 0:
            raise InputError("--skip-lines cannot be negative")
        lines, given = text.sample(selection.skip_lines or 0), _given_delimiter(selection)
        self.delimiter = given or detect_delimiter(lines)
        rows = list(split_rows(lines, self.delimiter, text.blocks(lines[-1][0] if lines else 0)))
        self.layout, self.sample = find_layout(rows, selection, known, self.delimiter == WHITESPACE)
        if self.layout.width == 1 and not given:  # a column that is added needs a delimiter
            self.delimiter = ","
        self.format = _FORMATS.get(self.delimiter, "csv")
        self.title = _TITLES.get(self.delimiter, f"CSV with {self.delimiter!r}")
        self.top_lines = self.sample[0].line - 1
        self._header = {row.line: row.text for row in rows}.get(self.layout.header_line, "")
        if self.layout.names is None and selection.header is None:
            self._take_commented_names(dict(lines).get(self.top_lines, ""))
        starts = [row.cells[0].strip() for row in self.sample]
        self._may_hide_rows = self.delimiter != WHITESPACE and not is_numeric(starts)
        self._refuse_hidden_rows(it for it in lines if rows[0].line < it[0] <= self.top_lines)
        self.layout.notes += ["a header" if self.layout.names else "no header", *text.notes]

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        def parse(block: Block) -> tuple[Block, Batch | None]:
            skipped = block.skipped(skipped_lines(self.delimiter))
            if skipped.any():
                self._refuse_hidden_rows(block.where(skipped))
            return block, parse_block(block.where(~skipped), self.delimiter, self.layout, columns)

        # Each column of each block has a fixed cost, so wide tables get longer blocks.
        parsed = self.parsed(parse, scale=min(4, 1 + self.layout.width // 1000))
        for block, batch in parsed:
            if batch is None:
                rows = split_rows(
                    block, self.delimiter, (it for it, _ in parsed), self.layout.width
                )
                batch = Batch.of(list(rows), self.layout.width, columns)
            if len(batch):
                yield batch

    def format_row(self, cells: Sequence[str]) -> str:
        if self.delimiter == WHITESPACE:
            cells = [cell or "NA" for cell in cells]
        line = io.StringIO()
        csv.writer(line, delimiter=self.delimiter).writerow(cells)
        return line.getvalue().removesuffix("\r\n")

    def with_cell(self, line: str, column: int, cells: tuple[str, ...]) -> str:
        delimiter, width = self.delimiter, self.layout.width
        if column < width:
            return self._replaced(line, split_line(line, delimiter, width).cells, column, *cells)
        if delimiter != WHITESPACE and line.rstrip(' "').endswith(delimiter):
            surplus = len(split_line(line, delimiter, width).cells) - width  # empty cells
            line = line.rsplit(delimiter, max(0, surplus))[0]
        text = "".join(cells)
        needs_quotes = delimiter in text or '"' in text or not text.isprintable()
        new = self.format_row(cells) if needs_quotes else delimiter.join(cells)
        return f"{line}{delimiter}{new}"

    def top_with(self, added: Added) -> str:
        top, header = self.text.top(self.top_lines), self._header.rstrip("\r\n")
        if not header:
            return top
        above = self.text.top(self.layout.header_line - 1)
        below = top[len(above + header) :]
        return above + self.with_cell(header, added.column, added.names) + below

    def _refuse_hidden_rows(self, skipped: Iterable[tuple[int, str]]) -> None:
        """Where rows start with text, what looks like a comment may be one, as in ``# 2 nut``."""
        for number, line in skipped if self._may_hide_rows else ():
            cells = line.split(self.delimiter)
            is_whole = len(cells) == self.layout.width and any(map(could_be_number, cells[1:]))
            if is_whole and line.startswith("#") and number != self.layout.header_line:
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


def _given_delimiter(selection: Selection) -> str | None:
    if selection.delimiter is None:
        return _SPELLED_OUT.get(selection.format or "")
    delimiter = _SPELLED_OUT.get(selection.delimiter, selection.delimiter)
    if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
        raise InputError(f"--delimiter {delimiter}: give one ASCII character, tab or whitespace")
    return delimiter
