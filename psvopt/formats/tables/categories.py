"""From the cells of a text column to the categories of its one-hot encoding."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold
from psvopt.formats.tables.grid import Grid
from psvopt.formats.tables.labels import MISSING, tidy
from psvopt.formats.tables.notation import could_be_number
from psvopt.formats.tables.survey import Tally

UNSEEN = -2  # the code of a value that a trained model does not know
_FEW_CATEGORIES = 20
_FEW_GRADES = 4  # such as 3G, 4G and 5G
_MONEY = "$€£¥₹"
# One-hot encoding these would throw their order away without a word.
_QUANTITIES = {
    "a date or a time": r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?|\d{1,2}:\d\d.*"
    r"|\d{1,2}[- ][A-Za-z]{3,9}[- ]\d{2,4}|[A-Za-z]{3,9}\.? \d{1,2},? \d{4}"
    r"|(19|20)\d\d[-/](0[1-9]|1[0-2])",
    "a number with a unit or a sign": rf"[-+(]?(?:[{_MONEY}]|[A-Z]{{3}} )\s*-?[\d.,\s]+\)?"
    rf"|[-+]?\d[\d.,\s]*[%{_MONEY}]|[-+]?\d+(?:[.,]\d+\s*|\s+)[^\W\d_]{{1,4}}|[-+]?[\d.,]+\s*°\w?"
    r"|\([\d.,]+\)|'-?[\d.,]+'?|=\"?-?[\d.,]+\"?|[-+]?[\d.]+[dD][-+]\d+",
    "several numbers": r"[\[(]?\s*[-+]?[\d.]+(?:[\s,;|:]+[-+]?[\d.]+(?:[eE][-+]?\d+)?)+\s*[\])]?",
}


@dataclass(frozen=True)
class Categories:
    names: list[str]  # sorted
    codes: dict[str, int]  # for each cell, a position in `names`, MISSING or UNSEEN


def find_categories(grid: Grid, column: int, tally: Tally, asked_for: bool) -> Categories:
    """Unless the column is declared or `asked_for` as categorical, doubtful text is refused."""
    values = {c: tidy(c) for c in tally.counts if not grid.layout.notation.is_missing(c)}
    if not values:
        raise InputError(
            f"every value in {grid.layout.mention(column)} is missing. "
            f"Leave it out with --ignore {column}"
        )
    declared = set(map(tidy, grid.layout.nominal.get(column, ())))
    for cell, value in values.items():
        if declared and value not in declared:
            place = grid.place(tally.lines[cell], column)
            raise InputError(f"{place} has {value!r}, which the header does not declare")
    if not asked_for and (doubt := _doubt(values, tally)):
        raise InputError(
            f"{grid.place(tally.lines[doubt[0]], column)} has {doubt[0]!r}, {doubt[1]}. Mend the "
            f"column, leave it out with --ignore {column}, or one-hot encode it as it is with "
            f"--categorical {column}"
        )
    positions = {name: position for position, name in enumerate(sorted(set(values.values())))}
    codes = {cell: positions[values[cell]] if cell in values else MISSING for cell in tally.counts}
    return Categories(list(positions), codes)


def _doubt(values: dict[str, str], tally: Tally) -> tuple[str, str] | None:
    """A cell that shows these values to be no categories, and how it shows that."""
    for cell, value in values.items():
        if could_be_number(value):
            return (
                cell,
                "a number whose mark is unclear (name the decimal one with --decimal . or ,)",
            )
    for kind, pattern in _QUANTITIES.items():
        matching = [cell for cell, value in values.items() if re.fullmatch(pattern, value)]
        if 2 * len(matching) > len(values):
            return matching[0], f"which looks like {kind}"
    if len(set(values.values())) > _FEW_GRADES and _share_a_unit(values.values()):
        return next(iter(values)), "which looks like a number with a unit"
    first: dict[str, str] = {}
    for cell, value in values.items():
        if (other := first.setdefault(fold(value), value)) != value:
            return cell, f"which differs only in case, spaces or a stop from {other!r}"
    if len(first) > max(_FEW_CATEGORIES, sum(tally.counts[cell] for cell in values) / 2):
        return next(iter(values)), f"one of {len(first):,} texts that hardly repeat, like names"
    return None


def _share_a_unit(values: Iterable[str]) -> bool:
    matches = [re.fullmatch(r"\d+([^\W\d_]{1,4})", value) for value in values]
    return all(matches) and len({match[1] for match in matches if match}) == 1
