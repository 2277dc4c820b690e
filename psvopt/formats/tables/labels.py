"""From the distinct cells of a column to the classes of a label, or the categories of a feature."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from psvopt._base.arrays import Ints
from psvopt._base.files.spreadsheets import unguarded
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold, split_lists
from psvopt.formats.tables.grid import Batch, Grid
from psvopt.formats.tables.notation import Notation, could_be_number
from psvopt.formats.tables.selection import Selection

MISSING = -1
UNWANTED = -2  # a class that was not chosen, or a category that a model does not know
_LABEL = "the label "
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


class Tally:
    """The distinct cells of a column: how often each occurs, and on which line first."""

    def __init__(self, grid: Grid, column: int) -> None:
        self.grid, self.layout, self.column = grid, grid.layout, column
        self.counts, self.lines = Counter[str](), dict[str, int]()

    def add(self, batch: Batch) -> None:
        encoded = batch.text(self.column).dictionary_encode()
        codes = np.asarray(encoded.indices)
        # Codes are handed out in order of appearance, so their running maximum finds the firsts.
        firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(encoded.dictionary)))
        cells, counts = encoded.dictionary.to_pylist(), np.bincount(codes).tolist()
        for cell, count, line in zip(cells, counts, batch.lines[firsts].tolist(), strict=True):
            self.counts[cell] += count
            self.lines.setdefault(cell, line)

    def present(self, noun: str = "") -> list[str]:
        """The cells that are not missing. If the file declares values, each must be one."""
        cells = [cell for cell in self.counts if not self.layout.notation.is_missing(cell)]
        declared = set(map(tidy, self.layout.nominal.get(self.column, ())))
        for cell in cells:
            if declared and tidy(cell) not in declared:
                raise self.fault(cell, "which the header does not declare", noun)
        return cells

    def rows(self, cells: Iterable[str]) -> int:
        return sum(self.counts[cell] for cell in cells)

    def place(self, cell: str) -> str:
        return self.grid.place(self.lines[cell], self.column)

    def fault(self, cell: str, cause: str, noun: str = "") -> InputError:
        return InputError(f"{self.place(cell)} has {noun}{cell!r}, {cause}")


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
    layout, notation, cells = tally.layout, tally.layout.notation, tally.present(_LABEL)
    if not cells:
        raise InputError(f"the label, {layout.mention(tally.column)}, is empty. See --label")
    numbers = {cell: value for cell in cells if (value := notation.number(cell)) is not None}
    declared = layout.nominal.get(tally.column)
    _check_cells(tally, cells, numbers)
    # Such as 1.1 and 1.10. Only among declared values do 1, +1 and 1.0 differ.
    numerals = filter(notation.reads, map(str.strip, [*(declared or ()), *numbers]))
    digits = partial(re.sub, r"^\+|[.,]0*$", "") if declared is None else str
    if twins := _twins(numerals, notation.number, digits):
        if declared is not None or selection.labels_as_is:
            numbers = {}
        else:
            both = " and ".join(twins)
            layout.notes.append(f"the labels {both} taken for one class (see --labels-as-is)")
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


def matcher(names: list[Any], notation: Notation) -> Callable[[str], Any]:
    """Finds a cell among a model's categories or classes, though it be spelt a little otherwise."""
    texts = {str(name): name for name in reversed(names)}
    folded = {fold(text): name for text, name in texts.items()}
    numbers = {Notation().number(text): name for text, name in texts.items()} | {None: None}

    def match(cell: str) -> Any:
        exact = texts.get(cell), texts.get(tidy(cell)), numbers.get(notation.number(cell))
        return next((it for it in exact if it is not None), folded.get(fold(tidy(cell))))

    return match


def _twins(
    cells: Iterable[str], meaning: Callable[[str], object], spelling: Callable[[str], object]
) -> tuple[str, str] | None:
    """The first two cells that have one meaning and two spellings."""
    first: dict[object, str] = {}
    pairs = ((first.setdefault(meaning(cell), cell), cell) for cell in cells)
    return next(((a, b) for a, b in pairs if spelling(a) != spelling(b)), None)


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


def _check_cells(tally: Tally, cells: list[str], numbers: dict[str, Decimal]) -> None:
    for cell in cells:
        if cell in numbers and np.isinf(float(numbers[cell])):
            raise tally.fault(cell, "and infinity is no class", _LABEL)
        if len(cell.strip().splitlines()) > 1:
            raise tally.fault(cell, "with a line break: is a quote out of place?", _LABEL)


def _check_one_kind(tally: Tally, cells: list[str], numbers: dict[str, Decimal]) -> None:
    if numbers and (words := [cell for cell in cells if cell not in numbers]):
        cause = (
            "in a column that mixes numbers and words. Mend it, choose with --classes, or take "
            "each for a class with --labels-as-is"
        )
        raise tally.fault(min(words, list(numbers), key=tally.rows)[0], cause, _LABEL)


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
        raise tally.fault((fractions or rare)[0], cause, _LABEL)


def _check_distinct(tally: Tally, cells: list[str]) -> None:
    def spelling(cell: str) -> object:
        return tidy(cell), tally.layout.padded or len(cell) - len(cell.strip())

    if twins := _twins(cells, lambda cell: fold(tidy(cell)), spelling):
        other, cell = twins
        cause = (
            f"which differs only in case, spaces or a stop from {other!r} on {tally.grid.unit} "
            f"{tally.lines[other]}. Join them with --merge-labels, or take them as they are with "
            "--labels-as-is"
        )
        raise tally.fault(cell, cause, _LABEL)


def find_categories(tally: Tally, asked_for: bool) -> Levels:
    """Unless the column is declared or `asked_for` as categorical, doubtful text is refused."""
    column, values = tally.column, {cell: tidy(cell) for cell in tally.present()}
    if not values:
        cause = f"every value in {tally.layout.mention(column)} is missing"
        raise InputError(f"{cause}. Leave it out with --ignore {column}")
    if not asked_for and (doubt := _doubt(values, tally)):
        cell, cause = doubt
        raise tally.fault(
            cell,
            f"{cause}. Mend the column, leave it out with --ignore {column}, or one-hot encode it "
            f"as it is with --categorical {column}",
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
    first, count = next(iter(values)), len(set(values.values()))
    if count > _MAX_GRADES and _share_a_unit(values.values()):
        return first, "which looks like a number with a unit"
    if twins := _twins(values, lambda cell: fold(values[cell]), values.get):
        return twins[1], f"which differs only in case, spaces or a stop from {values[twins[0]]!r}"
    if count > max(_MAX_RARE_LEVELS, tally.rows(values) / 2):
        return first, f"one of {count:,} texts that hardly repeat, like names"
    return None


def _share_a_unit(values: Iterable[str]) -> bool:
    matches = [re.fullmatch(r"\d+([^\W\d_]{1,4})", value) for value in values]
    return all(matches) and len({match[1] for match in matches if match}) == 1
