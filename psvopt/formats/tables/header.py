"""Whether the first row of a table names its columns."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from psvopt.errors import InputError
from psvopt.formats.tables.columns import name_key
from psvopt.formats.tables.grid import Row, is_row_number_name
from psvopt.formats.tables.notation import Notation, could_be_number
from psvopt.formats.tables.selection import Selection

_MIN_ROWS = 8  # with fewer, a value that occurs only once is no surprise
_LABEL_NAMES = {"category", "class", "label", "outcome", "species", "target", "type", "y"}
_Columns = list[list[str]]  # the cells below the first row
_is_missing = Notation().is_missing


def is_header(first: Row, columns: _Columns, selection: Selection, known: Sequence[str]) -> bool:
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


def names_rows(cells: list[str]) -> bool:
    distinct = len(set(cells)) == len(cells)
    return distinct and (all(map(str.isdecimal, cells)) or not any(map(could_be_number, cells)))


def counts_up(cells: Sequence[str]) -> bool:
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
    if is_row_number_name(cells[0]) and names_rows(starts):
        return any(map(counts_up, (numbers, numbers[:-1], numbers[1:])))  # the label may be 0 again
    return counts_up(numbers) and len(numbers) > 2 and (named or "new" in signs)


def _looks_numbered(cells: list[str], numbers: list[str], columns: _Columns) -> bool:
    """pandas names the features 0, 1, 2..., and a label that was joined to them 0 again."""

    def has(pattern: str, columns: _Columns) -> bool:
        return any(re.search(pattern, cell) for column in columns for cell in column[:50])

    is_no_class = len(columns[-1]) > 2 and cells[-1] not in columns[-1]
    if len(numbers) > 2 and counts_up(numbers) and (has(r"\d[.,]\d", columns) or is_no_class):
        return True
    numerals, whole = list(map(str, range(len(cells)))), r"^[-+]?\d+$"
    if len(columns[0]) < _MIN_ROWS or len(cells) < 2 + (cells != numerals):
        return False
    return (
        (cells == numerals and len(cells) > 3)
        or (cells in (numerals, [*numerals[:-1], "0"]) and not has(whole, columns[:-1]))
        or (cells in (numerals, ["0", *numerals[:-1]]) and not has(whole, columns[1:]))
    )
