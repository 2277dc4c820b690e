"""Excel workbooks."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import IO, Any

import numpy as np

from psvopt.errors import InputError
from psvopt.io.inputs import InputFile
from psvopt.io.tables import limits
from psvopt.io.tables.columns import fold, listed
from psvopt.io.tables.grid import Batch, Grid, text_columns
from psvopt.io.tables.notation import detect_notation
from psvopt.io.tables.preamble import SAMPLE_ROWS, Row, check_width, find_layout
from psvopt.io.tables.selection import Selection

MAX_CELLS = 20_000_000
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384  # of a sheet


class XlsxGrid(Grid):
    """One sheet, held in memory since it is slow to parse. A formula gives its saved value."""

    format, unit = "xlsx", "sheet row"

    def __init__(self, file: InputFile, selection: Selection) -> None:
        self.file = file
        self._sheet, self._values = _load(file, selection.sheet)
        self.title = f"Excel sheet {self._sheet!r}"
        lines = [line for line in self._values if line > (selection.skip_lines or 0)]
        if not lines:
            raise InputError("there are no data rows")
        width = max(len(self._values[line]) for line in lines[:SAMPLE_ROWS])
        sample = [self._row(line, width, ".") for line in lines[:SAMPLE_ROWS]]
        self.layout, data = find_layout(sample, selection)
        self._lines = np.array(lines[len(sample) - len(data) :], np.int64)
        cells = (
            (n, *cell) for n, _ in data for cell in enumerate(self._values[n][: self.layout.width])
        )
        typed = (cell for cell in cells if isinstance(cell[2], str))
        self.layout.notation = detect_notation(typed, selection.decimal, "", self.place)
        self.layout.notes.append("a header" if self.layout.names else "no header")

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

    def copy(self, batches: Iterable[Batch], stream: IO[bytes]) -> None:
        top = (self._values.get(line, ()) for line in range(1, self._lines[0]))
        rows = (record for batch in batches for record in batch.records)
        write_sheet(chain(top, rows), stream, self._sheet)

    def _row(self, line: int, width: int, decimal: str) -> Row:
        cells = [_text(value, decimal) for value in self._values[line]]
        return Row(line, cells + [""] * (width - len(cells)))


def require_openpyxl() -> Any:
    try:
        import openpyxl
    except ImportError:
        raise InputError(
            ".xlsx files need openpyxl: install it, or psvopt with the extra `all`"
        ) from None
    return openpyxl


def write_sheet(rows: Iterable[Sequence[Any]], stream: IO[bytes], title: str = "Sheet1") -> None:
    book = require_openpyxl().Workbook(write_only=True)
    sheet = book.create_sheet(title)
    try:
        for count, row in enumerate(rows, 1):
            if count > MAX_ROWS or len(row) > MAX_COLUMNS:
                raise InputError(f"a sheet holds only {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns")
            sheet.append([_cell(sheet, value) for value in row])
    finally:
        sheet.close()
    book.save(stream)


def _cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell

    if isinstance(value, str):
        if ILLEGAL_CHARACTERS_RE.search(value):
            raise InputError(f"a sheet cannot hold the control character in {value[:60]!r}")
        cell = Cell(sheet, 1, 1, value)
        cell.data_type = "s"  # even if it starts with "="
        return cell
    if isinstance(value, float):
        cell = Cell(sheet, 1, 1, repr(value))  # openpyxl itself would round to 16 digits
        cell.data_type = "n" if np.isfinite(value) else "s"
        return cell
    return value


def _text(value: Any, decimal: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", decimal)
    return "" if value is None else str(value)


def _load(file: InputFile, wanted: str | None) -> tuple[str, dict[int, Sequence[Any]]]:
    """The name of the sheet, and its non-empty rows by number."""
    openpyxl = require_openpyxl()
    with file.open_seekable() as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
        try:
            file.archive_members()
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as book:
                sheet = _choose_sheet(book.worksheets, wanted)
                return sheet.title, dict(_filled_rows(sheet))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets the errors of zip and XML parsers through
            raise InputError(f"this is no readable .xlsx file ({error})") from None


def _choose_sheet(sheets: list[Any], wanted: str | None) -> Any:
    titles = [sheet.title for sheet in sheets]
    if wanted is not None:
        found = [sheet for sheet in sheets if fold(sheet.title) == fold(wanted)]
        found += [sheet for number, sheet in enumerate(sheets) if str(number) == wanted]
        if not found:
            raise InputError(f"--sheet {wanted}: no such sheet. There are {listed(titles)}")
        return found[0]
    tables = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _has_table(sheet)]
    if len(tables) > 1:
        names = listed([sheet.title for sheet in tables])
        raise InputError(f"the sheets {names} all hold tables. Choose one with --sheet")
    return (tables or sheets)[0]


def _has_table(sheet: Any) -> bool:
    rows = islice(_filled_rows(sheet), 50)
    return sum(sum(value is not None for value in row) > 1 for _, row in rows) > 1


def _filled_rows(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # some programs record too small a range, which would hide rows
    cells = 0
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        filled = [j for j, value in enumerate(row) if value is not None and str(value).strip()]
        cells += filled[-1] + 1 if filled else 1
        if cells > MAX_CELLS:
            raise InputError(f"the sheet is past the limit of {MAX_CELLS:,} cells. Save it as CSV")
        if filled:
            yield number, row[: filled[-1] + 1]
