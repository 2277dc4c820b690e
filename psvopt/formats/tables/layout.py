"""Finding a table among the first rows of a file: its width, titles, header and idle columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import multimode
from typing import Any

from psvopt._base.files.spreadsheets import unguarded
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.columns import name_key
from psvopt.formats.tables.grid import Layout, Row, is_row_number_name
from psvopt.formats.tables.notation import Notation, could_be_number
from psvopt.formats.tables.selection import Selection

_MIN_ROWS = 8  # with fewer, a value that occurs only once is no surprise
_LABEL_NAMES = {"category", "class", "label", "outcome", "species", "target", "type", "y"}
_Columns = list[list[str]]  # the cells below the first row
_is_missing = Notation().is_missing


def find_layout(
    sample: list[Row], selection: Selection, known: Sequence[str], spaced: bool = False
) -> tuple[Layout, list[Row]]:
    """The columns of a table that starts with these non-empty rows, and which rows are data.

    A trained model expects the `known` names. In a `spaced` table, each word of a title is a cell.
    """
    if not sample:
        raise InputError("there are no data rows")
    rows = [Row(line, [cell.strip() for cell in cells]) for line, cells, _ in sample]
    width = _width(rows)
    limits.check_features(width - 1, "the first row")
    skipped = _count_titles(rows, width) if selection.skip_lines is None else 0
    if skipped and _lacks_name_for_row_names(rows[skipped - 1 :], width):
        skipped -= 1
    first, *body = rows[skipped:]
    if _lacks_name_for_row_names([first, *body], width):
        first = Row(first.line, ["", *first.cells])
    first.check_width(width)
    layout = Layout(width, titles=skipped, padded=_is_padded(sample[skipped:]))
    columns = [[cells[j] for _, cells, _ in body if j < len(cells)] for j in range(width)]
    if _is_header(first, columns, selection, known):
        layout.names = [" ".join(unguarded(name).split()) for name in first.cells[:width]]
        layout.header_line = first.line
    else:
        _check_titles(sample[:skipped], columns[0], spaced, layout.padded)
    data = sample[skipped + (layout.names is not None) :]
    if not data:
        raise InputError("there are no data rows below the header")
    layout.unused = _unused_columns(layout.names, data, width)
    return layout, data


def _width(rows: list[Row]) -> int:
    """The usual number of cells, less the empty ones that delimiters at line ends make."""
    width = max(multimode(len(row.cells) for row in rows))
    usual = [row.cells for row in rows if len(row.cells) == width]
    while width > 1 and not any(cells[width - 1] for cells in usual):
        width -= 1
    return width


def _count_titles(rows: list[Row], width: int) -> int:
    """How many of the first rows are words that do not fill the table's width."""
    starts = Counter(next(filter(None, row.cells), "") for row in rows)
    most = max(sum(map(bool, row.cells[:width])) for row in rows)
    for count, (_, cells, _) in enumerate(rows):
        filled = [cell for cell in cells if cell]
        fits = len(cells) >= width and not any(cells[width:])
        mostly_filled = 2 * len(filled) > most or (len(filled) == 1 and not cells[0] and most == 2)
        if fits and mostly_filled:
            return count
        if could_be_number(filled[0]) or _is_missing(filled[0]) or starts[filled[0]] > 1:
            return count
    return 0


def _check_titles(titles: list[Row], first_column: list[str], spaced: bool, padded: bool) -> None:
    """With no header below it, a supposed title may well be a broken header or first row."""
    for line, cells, _ in titles:
        rest = [cell for cell in cells[1:] if cell.strip()]
        prose = spaced or (not padded and all(cell.startswith(" ") for cell in rest))
        numbers = sum(map(could_be_number, rest))
        like_data = numbers and (2 * numbers > len(rest) or not is_numeric(first_column))
        if rest and cells[0].strip() and (like_data or not prose):
            raise InputError(
                f"line {line} does not fit the table below it. Mend the line, or if it is a "
                f"title, give --skip-lines {titles[-1].line}"
            )


def _is_padded(rows: list[Row]) -> bool:
    return len({j for row in rows for j, cell in enumerate(row.cells) if cell != cell.strip()}) > 1


def _lacks_name_for_row_names(rows: list[Row], width: int) -> bool:
    """R's write.table starts each row with its name, and the header has no cell for that."""
    first, *body = rows
    starts = [row.cells[0] for row in body]
    # A title may have the same number of words, and a few whole numbers are distinct by chance.
    telling = len(starts) > 9 or (len(starts) > 2 and _counts_up(starts)) or not is_numeric(starts)
    return (
        len(first.cells) == width - 1 > 1
        and not first.cells[0].startswith(("#", "%"))
        and not any(map(could_be_number, first.cells))
        and len(starts) > 1
        and telling
        and _names_rows(starts)
        and any(map(could_be_number, body[0].cells))
    )


def _unused_columns(names: list[str] | None, data: list[Row], width: int) -> dict[int, str]:
    """Nameless columns that are empty, or that come first and number the rows."""
    unused: dict[int, str] = {}
    for j in range(width):
        if names and not is_row_number_name(names[j]):
            continue
        cells = [row.cells[j].strip() for row in data if j < len(row.cells)]
        if not any(cells):
            unused[j] = "empty"
        elif names and j == len(unused) and (_names_rows(cells) or all(map(str.isdecimal, cells))):
            unused[j] = "row names"
    return unused


def _is_header(first: Row, columns: _Columns, selection: Selection, known: Sequence[str]) -> bool:
    """Whether a row has a model's `known` names, or is unlike the columns. Doubt is refused."""
    cells = first.cells[: len(columns)]
    share, is_unique = _share_of_names(cells, columns, known)
    if selection.header is not None or (share == 1 and is_unique):
        return selection.header is not False
    if not any(columns):
        return not any(map(could_be_number, cells))
    signs = list(map(_sign, cells, columns))
    numbers = [cell for cell, sign in zip(cells, signs, strict=True) if sign == "number"]
    usual, asked = signs.count("usual"), [selection.label, *(selection.features or known)]
    if signs.count("word") > len(numbers) + usual:
        return True
    if not usual and _looks_named(cells, signs, numbers, columns[0], asked):
        return True
    odd = [j for j, sign in enumerate(signs) if sign == "word" or (sign == "new" and not usual)]
    is_like_names = share == 1 or (is_unique and len(known) > 2) or not numbers
    if odd or (not usual and (is_like_names or _looks_numbered(cells, numbers, columns))):
        column = odd[0] if odd else 0
        raise InputError(
            f"line {first.line}, column {column} has {cells[column][:60]!r}, and it is unclear "
            "whether that line is a header or data. Say which with --header or --no-header"
        )
    return False


def is_numeric(column: list[str]) -> bool:
    present = [cell for cell in column[:50] if not _is_missing(cell)]
    return 2 * sum(map(could_be_number, present)) >= max(1, len(present))


def _names_rows(cells: list[str]) -> bool:
    distinct = len(set(cells)) == len(cells)
    return distinct and (all(map(str.isdecimal, cells)) or not any(map(could_be_number, cells)))


def _counts_up(cells: Sequence[str]) -> bool:
    """Whether these are whole numbers in a row, from about the start."""
    if len(cells) < 2 or cells[0] not in ("0", "1", "2"):
        return False
    return all(b == str(int(a) + 1) for a, b in pairwise(cells))


def _sign(cell: str, column: list[str]) -> str:
    """What a first cell is, compared with the rest of its column."""
    if _is_missing(cell):
        return "missing"
    if is_numeric(column):
        return "number" if could_be_number(cell) else "word"
    if cell in column:
        return "usual"
    repeats = len(column) >= _MIN_ROWS and 2 * len(set(column)) <= len(column)
    return "new" if repeats else "text"


def _share_of_names(
    cells: list[str], columns: _Columns, known: Sequence[str]
) -> tuple[float, bool]:
    """Of the `known` names among the cells, and whether it is most, and not all of them recur."""
    names = set(map(name_key, known))
    found = {j: key for j, key in enumerate(map(name_key, cells if names else ())) if key in names}
    share = len(set(found.values())) / max(1, len(names))
    recur = (key in map(name_key, columns[j]) for j, key in found.items())
    return share, share > 0.5 and not all(recur)


def _looks_named(
    cells: list[str], signs: list[str], numbers: list[str], starts: list[str], asked: list[Any]
) -> bool:
    """The weaker signs of a header, for names that are numbers or that stand above text."""
    names = _LABEL_NAMES | {str(name).casefold() for name in asked if name}
    named = any(cell.casefold() in names and not could_be_number(cell) for cell in cells)
    if not numbers:
        return named or "new" in signs
    if named and ("word" in signs or "new" in signs):
        return True
    if is_row_number_name(cells[0]) and _names_rows(starts):
        return any(
            map(_counts_up, (numbers, numbers[:-1], numbers[1:]))
        )  # the label may be 0 again
    return _counts_up(numbers) and len(numbers) > 2 and (named or "new" in signs)


def _looks_numbered(cells: list[str], numbers: list[str], columns: _Columns) -> bool:
    """pandas names the features 0, 1, 2..., and a label that was joined to them 0 again."""

    def has(pattern: str, columns: _Columns) -> bool:
        return any(re.search(pattern, cell) for column in columns for cell in column[:50])

    is_no_class = len(columns[-1]) > 2 and cells[-1] not in columns[-1]
    if len(numbers) > 2 and _counts_up(numbers) and (has(r"\d[.,]\d", columns) or is_no_class):
        return True
    numerals, whole = list(map(str, range(len(cells)))), r"^[-+]?\d+$"
    if len(columns[0]) < _MIN_ROWS or len(cells) < 2 + (cells != numerals):
        return False
    return (
        (cells == numerals and len(cells) > 3)
        or (cells in (numerals, [*numerals[:-1], "0"]) and not has(whole, columns[:-1]))
        or (cells in (numerals, ["0", *numerals[:-1]]) and not has(whole, columns[1:]))
    )
