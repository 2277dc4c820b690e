"""Whether the first row of a table names its columns."""

import re
from collections.abc import Sequence
from itertools import pairwise

from psvopt.errors import InputError
from psvopt.formats.tables.columns import name_key
from psvopt.formats.tables.notation import Notation, could_be_number
from psvopt.formats.tables.selection import Selection

_ENOUGH_ROWS = 8  # with fewer, a value that occurs only once is no surprise
_LABEL_NAMES = {"category", "class", "label", "outcome", "species", "target", "type", "y"}
_is_missing = Notation().is_missing


def is_header(
    line: int,
    cells: list[str],
    columns: list[list[str]],
    selection: Selection,
    known: Sequence[str],
) -> bool:
    """Whether the cells are a model's `known` names, or unlike the columns below them.

    Mixed signs are refused.
    """
    if selection.header is not None:
        return selection.header
    names = set(map(name_key, known))
    found = {j: key for j, cell in enumerate(cells) if (key := name_key(cell)) in names}
    count = len(set(found.values()))
    has_all, has_most = 0 < count == len(names), 2 * count > len(names)
    is_new = has_most and any(key not in map(name_key, columns[j]) for j, key in found.items())
    if has_all and is_new:
        return True
    if not any(columns):
        return not any(map(could_be_number, cells))
    signs = [_sign(cell, column) for cell, column in zip(cells, columns, strict=True)]
    numbers = [cell for cell, sign in zip(cells, signs, strict=True) if sign == "number"]
    words, usual = signs.count("word"), signs.count("usual")
    if words > len(numbers) + usual:
        return True
    asked = [selection.label, *(selection.features or known)]
    if not usual and _looks_named(cells, signs, numbers, columns, asked):
        return True
    odd = [j for j, sign in enumerate(signs) if sign == "word" or (sign == "new" and not usual)]
    numbered = len(numbers) > 2 and counts_up(numbers) and _stands_out(cells, columns)
    numbered |= _is_numbered_by_pandas(cells, columns)
    numbered |= has_all or (has_most and is_new and len(names) > 2)
    if odd or (not usual and (numbered or not numbers)):
        column = odd[0] if odd else 0
        raise InputError(
            f"line {line}, column {column} has {cells[column][:60]!r}, and it is unclear whether "
            "that line is a header or data. Say which with --header or --no-header"
        )
    return False


def is_numeric(column: list[str]) -> bool:
    present = [cell for cell in column[:50] if not _is_missing(cell)]
    return 2 * sum(map(could_be_number, present)) >= max(1, len(present))


def is_row_number_name(name: str) -> bool:
    """Whether pandas, R or a spreadsheet leaves this name on a column that had none."""
    return bool(re.fullmatch(r"|Unnamed: \d+(\.\d+)?|\.\.\.1|__index_level_\d+__", name))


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
    repeats = len(column) >= _ENOUGH_ROWS and 2 * len(set(column)) <= len(column)
    return "new" if repeats else "text"


def _looks_named(
    cells: list[str],
    signs: list[str],
    numbers: list[str],
    columns: list[list[str]],
    asked: list[str | None],
) -> bool:
    """The weaker signs of a header, for names that are numbers or that stand above text."""
    names = {cell.casefold() for cell in cells if not could_be_number(cell)}
    named = bool(names & (_LABEL_NAMES | {str(name).casefold() for name in asked if name}))
    if not numbers:
        return named or "new" in signs
    if named and ("word" in signs or "new" in signs):
        return True
    if is_row_number_name(cells[0]) and names_rows(columns[0]):
        return any(map(counts_up, (numbers, numbers[:-1], numbers[1:])))  # the label may be 0 again
    return counts_up(numbers) and len(numbers) > 2 and (named or "new" in signs)


def _is_numbered_by_pandas(cells: list[str], columns: list[list[str]]) -> bool:
    """It names the features 0, 1, 2..., and a label that was joined to them 0 again."""
    if len(columns[0]) < _ENOUGH_ROWS:
        return False
    numerals = list(map(str, range(len(cells))))
    if cells == numerals and len(cells) > 3:
        return True
    labelled_last, labelled_first = [*numerals[:-1], "0"], ["0", *numerals[:-1]]
    if cells == numerals and len(cells) > 1:
        return _has_no_whole(columns[:-1]) or _has_no_whole(columns[1:])
    if len(cells) > 2 and cells in (labelled_last, labelled_first):
        return _has_no_whole(columns[:-1] if cells == labelled_last else columns[1:])
    return False


def _has_no_whole(columns: list[list[str]]) -> bool:
    return not any(re.fullmatch(r"[-+]?\d+", cell) for column in columns for cell in column[:50])


def _stands_out(cells: list[str], columns: list[list[str]]) -> bool:
    """Whether whole numbers sit above fractions, or above a label that they are not."""
    fractions = any(re.search(r"\d[.,]\d", cell) for column in columns for cell in column[:50])
    return fractions or (len(columns[-1]) > 2 and cells[-1] not in columns[-1])
