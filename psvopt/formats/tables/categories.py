"""From the cells of a text column to the categories of its one-hot encoding."""

import re
from collections.abc import Iterable

from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold
from psvopt.formats.tables.labels import Levels, tidy
from psvopt.formats.tables.notation import could_be_number
from psvopt.formats.tables.scanning import Tally

_MAX_RARE_CATEGORIES = 20
_MAX_GRADES = 4  # such as 3G, 4G and 5G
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


def find_categories(tally: Tally, asked_for: bool) -> Levels:
    """Unless the column is declared or `asked_for` as categorical, doubtful text is refused."""
    layout, column = tally.grid.layout, tally.column
    values = {cell: tidy(cell) for cell in tally.counts if not layout.notation.is_missing(cell)}
    if not values:
        cause = f"every value in {layout.mention(column)} is missing"
        raise InputError(f"{cause}. Leave it out with --ignore {column}")
    declared = set(map(tidy, layout.nominal.get(column, ())))
    for cell, value in values.items():
        if declared and value not in declared:
            raise InputError(
                f"{tally.place(cell)} has {value!r}, which the header does not declare"
            )
    if not asked_for and (doubt := _doubt(values, tally)):
        raise InputError(
            f"{tally.place(doubt[0])} has {doubt[0]!r}, {doubt[1]}. Mend the column, leave it out "
            f"with --ignore {column}, or one-hot encode it as it is with --categorical {column}"
        )
    return Levels.of(tally, values, sorted(set(values.values())))


def _doubt(values: dict[str, str], tally: Tally) -> tuple[str, str] | None:
    """A cell that shows these values to be no categories, and how it shows that."""
    for cell, value in values.items():
        if could_be_number(value):
            return cell, "a number whose mark is unclear (name the decimal one with --decimal)"
    for kind, pattern in _QUANTITIES.items():
        matching = [cell for cell, value in values.items() if re.fullmatch(pattern, value)]
        if 2 * len(matching) > len(values):
            return matching[0], f"which looks like {kind}"
    if len(set(values.values())) > _MAX_GRADES and _share_a_unit(values.values()):
        return next(iter(values)), "which looks like a number with a unit"
    first: dict[str, str] = {}
    for cell, value in values.items():
        if (other := first.setdefault(fold(value), value)) != value:
            return cell, f"which differs only in case, spaces or a stop from {other!r}"
    if len(first) > max(_MAX_RARE_CATEGORIES, tally.rows(values) / 2):
        return next(iter(values)), f"one of {len(first):,} texts that hardly repeat, like names"
    return None


def _share_a_unit(values: Iterable[str]) -> bool:
    matches = [re.fullmatch(r"\d+([^\W\d_]{1,4})", value) for value in values]
    return all(matches) and len({match[1] for match in matches if match}) == 1
