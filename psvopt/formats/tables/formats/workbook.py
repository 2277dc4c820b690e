"""The cells of one sheet of an Excel workbook, through openpyxl."""

import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import IO, Any

import numpy as np

from psvopt._base.files.inputs import InputFile
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold

MAX_CELLS = 20_000_000
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384  # of a sheet
_ASKS_FOR_CALCULATION = re.compile(rb"""fullCalcOnLoad=["'](1|true)""")
_FORMULA = re.compile(rb"<(\w+:)?f[ >]")


class Uncalculated(str):
    """A formula for which the file has no value."""


@dataclass(frozen=True)
class Worksheet:
    title: str
    rows: dict[int, Sequence[Any]]  # by number, without the empty ones and the totals
    totals: list[int]  # the rows that a table marks as its totals


def load_sheet(file: InputFile, wanted: str | None) -> Worksheet:
    require_openpyxl()
    with file.open_seekable() as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no data
        try:
            file.archive_members()
            return _load(stream, wanted)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # openpyxl lets the errors of zip and XML parsers through
            raise InputError(f"this is no readable .xlsx file ({error})") from None


def _load(stream: IO[bytes], wanted: str | None) -> Worksheet:
    from openpyxl.reader.excel import ExcelReader, load_workbook

    reader = ExcelReader(stream, read_only=True, data_only=True)
    reader.read()
    with closing(reader.wb) as book:
        sheet = _choose_sheet(book.worksheets, wanted)
        rows = dict(_filled_rows(sheet))
    with zipfile.ZipFile(stream) as archive:
        part = sheet._worksheet_path
        totals = [line for line in _totals_rows(archive, part) if rows.pop(line, None)]
        is_stale = _ASKS_FOR_CALCULATION.search(archive.read(reader.parser.workbook_part_name))
        if is_stale and _FORMULA.search(archive.read(part)):
            with closing(load_workbook(stream, read_only=True)) as book:
                rows |= _uncalculated_rows(book[sheet.title], rows, totals)
    return Worksheet(sheet.title, dict(sorted(rows.items())), totals)


def _totals_rows(archive: zipfile.ZipFile, part: str) -> Iterator[int]:
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.utils import range_boundaries
    from openpyxl.xml.constants import REL_NS
    from openpyxl.xml.functions import fromstring

    if get_rels_path(part) not in archive.namelist():
        return
    for link in get_dependents(archive, get_rels_path(part)).find(f"{REL_NS}/table"):
        table = fromstring(archive.read(link.target))
        last = range_boundaries(table.get("ref"))[3]
        yield from range(last + 1 - int(table.get("totalsRowCount", 0)), last + 1)


def _uncalculated_rows(
    sheet: Any, saved: dict[int, Sequence[Any]], totals: list[int]
) -> dict[int, Sequence[Any]]:
    """Libraries store no value for a formula, or 0. With any other, a program has calculated."""
    sheet.reset_dimensions()
    rows: dict[int, Sequence[Any]] = {}
    for line, cells in enumerate(sheet.iter_rows(), 1):
        formulas = [j for j, cell in enumerate(cells) if cell.data_type == "f"]
        if not formulas or line in totals:
            continue
        values = [*saved.get(line, ())]
        values += [None] * (formulas[-1] + 1 - len(values))
        for j in formulas:
            if values[j]:
                return {}
            values[j] = Uncalculated(getattr(cells[j].value, "text", cells[j].value))
        rows[line] = values
    return rows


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
