"""A sheet of an Excel workbook as a table."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import IO, Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.files.inputs import InputFile
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.workbook import (
    Uncalculated,
    load_sheet,
    require_openpyxl,
    write_sheet,
)
from psvopt.formats.tables.grid import Added, Batch, Grid, text_columns
from psvopt.formats.tables.notation import detect_notation
from psvopt.formats.tables.preamble import SAMPLE_ROWS, Row, check_width, find_layout
from psvopt.formats.tables.selection import Selection


class XlsxGrid(Grid):
    """One sheet, held in memory since it is slow to parse. A formula gives its saved value."""

    format, unit = "xlsx", "sheet row"

    def __init__(self, file: InputFile, selection: Selection) -> None:
        self.file = file
        sheet = load_sheet(file, selection.sheet)
        self._sheet, self._values = sheet.title, sheet.rows
        self.title = f"Excel sheet {self._sheet!r}"
        lines = [line for line in self._values if line > (selection.skip_lines or 0)]
        if not lines:
            raise InputError("there are no data rows")
        width = max(len(self._values[line]) for line in lines[:SAMPLE_ROWS])
        sample = [self._row(line, width, ".") for line in lines[:SAMPLE_ROWS]]
        self.layout, data = find_layout(sample, selection)
        self._lines = np.array(lines[len(sample) - len(data) :], np.int64)
        self.layout.notes.append("a header" if self.layout.names else "no header")
        self.layout.notes += [f"the totals in sheet row {line} skipped" for line in sheet.totals]

    def settle(self, columns: Sequence[int], selection: Selection) -> None:
        for line, column, text in self._texts(self._lines, columns):
            if isinstance(text, Uncalculated):
                raise InputError(
                    f"{self.place(line, column)} has the formula {text[:60]!r}, which was never "
                    "calculated. Open the workbook in a spreadsheet program, and save it"
                )
        cells = self._texts(self._lines[:SAMPLE_ROWS], columns)
        self.layout.notation = detect_notation(cells, selection.decimal, "", self.place)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        width, decimal = self.layout.width, self.layout.notation.decimal
        step = limits.chunk_rows(4 * width)
        for start in range(0, len(self._lines), step):
            lines = self._lines[start : start + step]
            rows = [self._row(line, width, decimal) for line in lines.tolist()]
            for row in rows:
                check_width(row, width)
            records = np.fromiter(map(self._values.get, lines.tolist()), object, len(lines))
            yield Batch(lines, text_columns([row.cells for row in rows], columns), None, records)

    def copy(self, batches: Iterable[Batch], stream: IO[bytes], added: Added | None) -> None:
        top = [self._values.get(line, ()) for line in range(1, self._lines[0])]
        if added and (header := self.layout.header_line) and added.column == self.layout.width:
            top[header - 1] = _with_value(top[header - 1], added.column, added.name)
        rows = (
            _with_value(record, added.column, batch.added[k].as_py()) if added else record
            for batch in batches
            for k, record in enumerate(batch.records)
        )
        write_sheet(chain(top, rows), stream, self._sheet)

    def place(self, line: int, column: int) -> str:
        letters = require_openpyxl().utils.get_column_letter(column + 1)
        return f"cell {letters}{line} in {super().place(line, column)}"

    def _texts(self, lines: Ints, columns: Sequence[int]) -> Iterator[tuple[int, int, str]]:
        for line in lines.tolist():
            row = self._values[line]
            yield from (
                (line, j, row[j]) for j in columns if j < len(row) and isinstance(row[j], str)
            )

    def _row(self, line: int, width: int, decimal: str) -> Row:
        cells = [_text(value, decimal) for value in self._values[line]]
        return Row(line, cells + [""] * (width - len(cells)))


def _with_value(row: Sequence[Any], column: int, value: Any) -> list[Any]:
    return [*row[:column], *[None] * (column - len(row)), value, *row[column + 1 :]]


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    return "" if value is None else str(value)
