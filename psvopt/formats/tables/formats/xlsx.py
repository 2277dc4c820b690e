"""A sheet of an Excel workbook. calamine reads it, and openpyxl writes one."""

import datetime
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import IO, Any
from xml.etree import ElementTree

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from psvopt._base.files.inputs import InputFile
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.columns import fold
from psvopt.formats.tables.grid import Added, Batch, Grid, Row, plain, with_value
from psvopt.formats.tables.layout import find_layout
from psvopt.formats.tables.selection import Selection

MAX_CELLS = 20_000_000
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384  # of a sheet
_MARKS_OF_UNCALCULATED = (rb"""fullCalcOnLoad=["'](1|true)""", rb"<(\w+:)?f[ >]")
_Rows = dict[int, list[Any]]  # by their numbers, without the empty ones


class XlsxGrid(Grid):
    """One sheet, held in memory. A formula gives its saved value, and an error none."""

    format, unit = "xlsx", "sheet row"

    def __init__(self, file: InputFile, selection: Selection, known: Sequence[str]) -> None:
        self.file = file
        totals = self._load(selection.sheet)
        self.title = f"Excel sheet {self._sheet!r}"
        lines = sorted(line for line in self._values if line > (selection.skip_lines or 0))
        width = max((len(self._values[line]) for line in lines[: limits.SAMPLE_ROWS]), default=0)
        sample = [self._row(line, width, ".") for line in lines[: limits.SAMPLE_ROWS]]
        self.layout, data = find_layout(sample, selection, known)
        self._lines = lines[len(sample) - len(data) :]
        self.layout.notes.append("a header" if self.layout.names else "no header")
        self.layout.notes += [f"the totals in sheet row {line} skipped" for line in totals]
        # Only text has a decimal mark of its own.
        self.sample = [
            Row(row.line, [it if isinstance(it, str) else "" for it in self._values[row.line]])
            for row in data
        ]

    def infer_types(self, label: int, numeric: set[int], selection: Selection) -> None:
        for (line, column), formula in self._uncalculated.items():
            if line >= self._lines[0] and line in self._values and column in {label, *numeric}:
                raise InputError(
                    f"{self.place(line, column)} has the formula {formula[:60]!r}, which was never "
                    "calculated. Open the workbook in a spreadsheet program, and save it"
                )
        super().infer_types(label, numeric, selection)

    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        width, decimal = self.layout.width, self.layout.notation.decimal
        for part in limits.chunks(len(self._lines), 4 * width):
            rows = [self._row(line, width, decimal) for line in self._lines[part]]
            records = np.fromiter(map(self._values.get, self._lines[part]), object)
            yield replace(Batch.of(rows, width, columns), records=records)

    def copy(self, batches: Iterable[Batch], stream: IO[bytes], added: Added | None) -> None:
        top = [self._values.get(line, []) for line in range(1, self._lines[0])]
        if added and (header := self.layout.header_line) and added.column == self.layout.width:
            top[header - 1] = with_value(top[header - 1], added.column, *added.names)
        rows = (
            with_value(record, added.column, *(it[k].as_py() for it in batch.added))
            if added
            else record
            for batch in batches
            for k, record in enumerate(batch.records)
        )
        write_sheet(chain(top, rows), stream, self._sheet)

    def place(self, line: int, column: int) -> str:
        letters, rest = "", column + 1
        while rest:
            rest, letter = divmod(rest - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"cell {letters}{line} in {super().place(line, column)}"

    def _row(self, line: int, width: int, decimal: str) -> Row:
        cells = [plain(value, decimal) for value in self._values[line]]
        return Row(line, cells + [""] * (width - len(cells)))

    def _load(self, wanted: str | None) -> list[int]:
        """Returns the rows that were left out as a table's totals."""
        self.file.archive_members()
        with self.file.open_seekable() as stream:
            try:
                book = CalamineWorkbook.from_filelike(stream, load_tables=True)
                self._sheet = _choose_sheet(book, wanted)
                self._values = _rows_of(book, self._sheet)
                archive = zipfile.ZipFile(stream)
                totals = list(_totals_rows(archive, book, self._sheet))
                self._uncalculated = self._formulas(stream) if _is_stale(archive) else {}
            except (InputError, MemoryError):
                raise
            except Exception as error:  # of any of the parsers of zip and XML
                raise InputError(f"this is no readable .xlsx file ({error})") from None
        for (line, column), formula in self._uncalculated.items():
            self._values[line] = with_value(self._values.get(line, []), column, formula)
        return [line for line in totals if self._values.pop(line, None)]

    def _formulas(self, stream: IO[bytes]) -> dict[tuple[int, int], str]:
        """Libraries store no value for a formula, or 0. Any other shows a calculation."""
        with (
            warnings.catch_warnings(action="ignore"),  # about styles, which hold no data
            closing(require_openpyxl().load_workbook(stream, read_only=True)) as book,
        ):
            book[self._sheet].reset_dimensions()
            formulas = {
                (cell.row, cell.column - 1): getattr(cell.value, "text", cell.value)
                for cell in chain.from_iterable(book[self._sheet].iter_rows())
                if cell.data_type == "f"
            }
        saved = (self._values.get(line, [])[column : column + 1] for line, column in formulas)
        return {} if any(map(any, saved)) else formulas


def _choose_sheet(book: CalamineWorkbook, wanted: str | None) -> str:
    sheets = [it for it in book.sheets_metadata if it.typ == SheetTypeEnum.WorkSheet]
    titles = [it.name for it in sheets]
    if wanted is not None:
        found = [title for title in titles if fold(title) == fold(wanted)]
        found += [title for number, title in enumerate(titles) if str(number) == wanted]
        if not found:
            raise InputError(f"--sheet {wanted}: no such sheet. There are {listed(titles)}")
        return found[0]
    shown = [it.name for it in sheets if it.visible == SheetVisibleEnum.Visible]
    tables = [title for title in shown if len(titles) == 1 or _has_table(book, title)]
    if len(tables) > 1:
        raise InputError(f"the sheets {listed(tables)} all hold tables. Choose one with --sheet")
    return (tables or titles)[0]


def _has_table(book: CalamineWorkbook, title: str) -> bool:
    rows = book.get_sheet_by_name(title, load_merged_cells=False).to_python(
        nrows=limits.SAMPLE_ROWS
    )
    sizes = [size for row in rows if (size := len(row) - row.count(""))]
    return sum(size > 1 for size in sizes[:50]) > 1


def _rows_of(book: CalamineWorkbook, title: str) -> _Rows:
    sheet, rows = book.get_sheet_by_name(title, load_merged_cells=False), {}
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_CELLS:
        raise InputError(f"the sheet is past the limit of {MAX_CELLS:,} cells. Save it as CSV")
    for line, row in enumerate(sheet.to_python(skip_empty_area=False), 1):
        while row and isinstance(row[-1], str) and not row[-1].strip():
            row.pop()
        if row:
            rows[line] = list(map(_value, row))
    return rows


def _value(value: Any) -> Any:
    if type(value) is datetime.date:  # a sheet knows only moments, and this one is at midnight
        return datetime.datetime.combine(value, datetime.time())
    return None if value == "" else value


def _totals_rows(archive: zipfile.ZipFile, book: CalamineWorkbook, title: str) -> Iterator[int]:
    for name in filter(re.compile(r".*/tables/[^/]+\.xml").fullmatch, archive.namelist()):
        table = ElementTree.fromstring(archive.read(name)).attrib
        has_totals = int(table.get("totalsRowCount", 0))
        if has_totals and book.get_table_by_name(table["displayName"]).sheet == title:
            yield int(re.sub(r".*\D", "", table["ref"]))


def _is_stale(archive: zipfile.ZipFile) -> bool:
    """Whether the workbook has formulas, and asks for them to be calculated."""
    parts = [name for name in archive.namelist() if name.endswith(".xml")]
    return all(
        any(re.search(mark, archive.read(name)) for name in parts)
        for mark in _MARKS_OF_UNCALCULATED
    )


def require_openpyxl() -> Any:
    try:
        import openpyxl
    except ImportError:
        raise InputError(
            "openpyxl is needed to write .xlsx files, or to check their formulas: install it, or "
            "psvopt with the extra `all`"
        ) from None
    return openpyxl


def write_sheet(rows: Iterable[Sequence[Any]], stream: IO[bytes], title: str = "Sheet1") -> None:
    book = require_openpyxl().Workbook(write_only=True)
    with closing(book.create_sheet(title)) as sheet:
        for count, row in enumerate(rows, 1):
            if count > MAX_ROWS or len(row) > MAX_COLUMNS:
                raise InputError(f"a sheet holds only {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns")
            sheet.append([_cell(sheet, value) for value in row])
    book.save(stream)


def _cell(sheet: Any, value: Any) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if not isinstance(value, str | float):
        return value
    if re.search(r"[\0-\x08\v\f\x0e-\x1f]", text := plain(value)):
        raise InputError(f"a sheet cannot hold the control character in {text[:60]!r}")
    # Left to itself, openpyxl would round to 16 digits, and take "=" for the start of a formula.
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "n" if isinstance(value, float) and np.isfinite(value) else "s"
    return cell
