"""From the distinct cells of a column to the classes of a label, or the categories of a feature."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from psvopt._base.arrays import Ints
from psvopt._base.files.spreadsheets import unguarded
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold, split_lists
from psvopt.formats.tables.notation import Notation, could_be_number
from psvopt.formats.tables.scanning import Tally
from psvopt.formats.tables.selection import Selection

MISSING = -1
UNWANTED = -2  # a class that was not chosen, or a category that a model does not know
_MAX_RARE_LEVELS = 20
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


@dataclass(frozen=True)
class Levels:
    """The classes of the label, or the categories of a text column."""

    names: list[Any]  # sorted: integers, floats or strings
    codes: dict[str, int]  # for each cell, a position in `names`, MISSING or UNWANTED
    rows: int  # how many rows have such a position

    @classmethod
    def of(cls, tally: Tally, values: dict[str, Any], names: list[Any]) -> "Levels":
        """A cell that is not among the `values` is missing."""
        positions = {name: position for position, name in enumerate(names)}
        codes = dict.fromkeys(tally.counts, MISSING)
        codes |= {cell: positions.get(value, UNWANTED) for cell, value in values.items()}
        return cls(names, codes, tally.rows(cell for cell, code in codes.items() if code >= 0))

    @cached_property
    def classes(self) -> NDArray[Any]:
        return np.array(self.names)

    def look_up(self, cells: pa.Array) -> Ints:
        encoded = cells.dictionary_encode()
        try:
            codes = np.array([self.codes[cell] for cell in encoded.dictionary.to_pylist()])
        except KeyError:
            raise InputError("the file changed while it was in use") from None
        return codes[np.asarray(encoded.indices)]

    def spelling(self, value: Any) -> str:
        """A cell that has this class."""
        for cell, code in self.codes.items():
            if code >= 0 and self.names[code] == value:
                return cell
        raise InputError(f"{value} is not one of the classes {listed(self.names)}")


def find_labels(tally: Tally, selection: Selection, is_part: bool) -> Levels:
    layout, notation = tally.grid.layout, tally.grid.layout.notation
    cells = [cell for cell in tally.counts if not notation.is_missing(cell)]
    if not cells:
        raise InputError(f"the label, {layout.mention(tally.column)}, is empty. See --label")
    numbers = {cell: value for cell in cells if (value := notation.number(cell)) is not None}
    declared = layout.nominal.get(tally.column)
    _check_cells(tally, cells, numbers, set(declared or ()))
    if twins := _spelt_differently([*(declared or ()), *numbers], notation, declared is not None):
        if declared is not None or selection.labels_as_is:
            numbers = {}
        else:
            layout.notes.append(f"{twins} taken for one class (see --labels-as-is)")
    values = _values(cells, numbers, selection, layout.padded)
    chosen = _choose(
        split_lists(selection.classes or (), values), values, numbers, notation, is_part
    )
    if not selection.labels_as_is and not selection.classes and declared is None:
        _check_one_kind(tally, cells, numbers)
        _check_discrete(tally, values)
    if not selection.labels_as_is and not selection.merge_labels and not declared:
        folded = {fold(str(value)) for value in chosen}
        _check_distinct(tally, [c for c in cells if c not in numbers and fold(values[c]) in folded])
    return Levels.of(tally, values, chosen)


def tidy(cell: str) -> str:
    """A text value without padding or a formula's guard, and with each accent in one spelling."""
    return unicodedata.normalize("NFC", unguarded(cell.strip()))


def _spelt_differently(cells: list[str], notation: Notation, strictly: bool) -> str | None:
    """Two labels of equal value, such as 1.1 and 1.10. Only `strictly` do 1, +1 and 1.0 differ."""
    first: dict[Decimal, tuple[str, str]] = {}
    for cell in map(str.strip, cells):
        if (number := notation.number(cell)) is not None:
            digits = cell if strictly else re.sub(r"^\+|[.,]0*$", "", cell)
            other, other_digits = first.setdefault(number, (cell, digits))
            if digits != other_digits:
                return f"the labels {other} and {cell}"
    return None


def _values(
    cells: list[str], numbers: dict[str, Decimal], selection: Selection, padded: bool
) -> dict[str, Any]:
    """The class of each cell. Numbers are compared by value, so 1, 1.0 and +1 are one class."""
    if len(numbers) == len(cells):
        if all(abs(n) < 2**63 and n == int(n) for n in numbers.values()):
            return {cell: int(number) for cell, number in numbers.items()}
        floats = {cell: float(number) for cell, number in numbers.items()}
        if len(set(floats.values())) == len(set(numbers.values())):
            return floats
    if selection.labels_as_is and not selection.merge_labels and not padded:
        return {cell: unguarded(cell) for cell in cells}
    first: dict[object, str] = {}
    compared = fold if selection.merge_labels else tidy
    return {c: first.setdefault(numbers.get(c, compared(c)), tidy(c)) for c in cells}


def _choose(
    wanted: list[str],
    values: dict[str, Any],
    numbers: dict[str, Decimal],
    notation: Notation,
    is_part: bool,
) -> list[Any]:
    classes = sorted(set(values.values()))
    chosen = set()
    for name in wanted:
        number = notation.number(name.replace(".", notation.decimal))
        found = (
            {value for cell, value in values.items() if tidy(cell) == tidy(name)}
            or {values[cell] for cell, value in numbers.items() if value == number}
            or {value for cell, value in values.items() if fold(tidy(cell)) == fold(tidy(name))}
        )
        if not found and not is_part:
            raise InputError(f"--classes {name}: no such class. There are {listed(classes, 30)}")
        chosen |= found
    return sorted(chosen) if wanted else classes


def _fault(tally: Tally, cell: str, cause: str) -> InputError:
    return InputError(f"{tally.place(cell)} has the label {cell!r}, {cause}")


def _check_cells(
    tally: Tally, cells: list[str], numbers: dict[str, Decimal], declared: set[str]
) -> None:
    for cell in cells:
        if cell in numbers and np.isinf(float(numbers[cell])):
            raise _fault(tally, cell, "and infinity is no class")
        if len(cell.strip().splitlines()) > 1:
            raise _fault(tally, cell, "with a line break: is a quote out of place?")
        if declared and cell.strip() not in declared:
            raise _fault(tally, cell, "which the header does not declare")


def _check_one_kind(tally: Tally, cells: list[str], numbers: dict[str, Decimal]) -> None:
    if numbers and (words := [cell for cell in cells if cell not in numbers]):
        cause = (
            "in a column that mixes numbers and words. Mend it, choose with --classes, or take "
            "each for a class with --labels-as-is"
        )
        raise _fault(tally, min(words, list(numbers), key=tally.rows)[0], cause)


def _check_discrete(tally: Tally, values: dict[str, Any]) -> None:
    sizes: Counter[Any] = Counter()
    for cell, value in values.items():
        sizes[value] += tally.counts[cell]
    fractions = [cell for cell, value in values.items() if isinstance(value, float) and value % 1]
    rare = [cell for cell, value in values.items() if sizes[value] == 1]
    is_scattered = rare and len(sizes) > max(_MAX_RARE_LEVELS, sizes.total() ** 0.5)
    if is_scattered or (fractions and len(sizes) > 2):
        cause = (
            f"and the column looks continuous: {len(sizes):,} values in {sizes.total():,} rows. "
            "Name the column of classes with --label, take each value for a class with "
            "--labels-as-is, or train with --task regress"
        )
        raise _fault(tally, (fractions or rare)[0], cause)


def _check_distinct(tally: Tally, cells: list[str]) -> None:
    first: dict[str, str] = {}
    for cell in cells:
        other = first.setdefault(fold(tidy(cell)), cell)
        has_stray_space = other != cell and other.strip() == cell.strip()
        if tidy(other) != tidy(cell) or (has_stray_space and not tally.grid.layout.padded):
            cause = (
                f"which differs only in case, spaces or a stop from {other!r} on "
                f"{tally.grid.unit} {tally.lines[other]}. Join them with --merge-labels, or take "
                "them as they are with --labels-as-is"
            )
            raise _fault(tally, cell, cause)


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
    if len(first) > max(_MAX_RARE_LEVELS, tally.rows(values) / 2):
        return next(iter(values)), f"one of {len(first):,} texts that hardly repeat, like names"
    return None


def _share_a_unit(values: Iterable[str]) -> bool:
    matches = [re.fullmatch(r"\d+([^\W\d_]{1,4})", value) for value in values]
    return all(matches) and len({match[1] for match in matches if match}) == 1
