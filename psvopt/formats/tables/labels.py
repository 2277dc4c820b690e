"""From the cells of the label column to classes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.files.spreadsheets import unguarded
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold, split_lists
from psvopt.formats.tables.grid import Grid
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.survey import Tally

MISSING, UNWANTED = -1, -2
_FEW_CLASSES = 20


@dataclass(frozen=True)
class Labels:
    classes: NDArray[Any]  # the chosen ones, sorted: integers, floats or strings
    codes: dict[str, int]  # for each cell, a position in `classes`, MISSING or UNWANTED
    rows: int  # how many rows have a chosen class

    def spelling(self, value: Any) -> str:
        """How the file writes this class."""
        for cell, code in self.codes.items():
            if code >= 0 and self.classes[code] == value:
                return cell.strip()
        raise InputError(f"{value} is not one of the classes {listed(self.classes.tolist())}")


def find_labels(
    grid: Grid, column: int, tally: Tally, selection: Selection, is_part: bool = False
) -> Labels:
    notation = grid.layout.notation
    cells = [cell for cell in tally.counts if not notation.is_missing(cell)]
    if not cells:
        raise InputError(f"the label, {grid.layout.mention(column)}, is empty. See --label")
    numbers = {cell: value for cell in cells if (value := notation.number(cell)) is not None}
    check = _Checks(grid, column, tally)
    check.plain_values(cells, numbers)
    declared = grid.layout.nominal.get(column)
    if twins := _spelt_differently([*(declared or ()), *numbers], notation, declared is not None):
        if declared is not None or selection.labels_as_is:
            numbers = {}
        else:
            grid.layout.notes.append(f"{twins} taken for one class (see --labels-as-is)")
    values = _values(cells, numbers, selection, grid.layout.padded)
    chosen = _choose(selection.classes, values, numbers, grid, is_part)
    if not selection.labels_as_is:
        if not selection.classes:
            check.stray_word(cells, numbers)
            check.continuous(values)
        if not selection.merge_labels and not declared:
            folded = {fold(str(value)) for value in chosen}
            check.alike([c for c in cells if c not in numbers and fold(values[c]) in folded])
    positions = {value: position for position, value in enumerate(chosen)}
    codes = dict.fromkeys(tally.counts, MISSING)
    codes |= {cell: positions.get(value, UNWANTED) for cell, value in values.items()}
    rows = sum(count for cell, count in tally.counts.items() if codes[cell] >= 0)
    return Labels(np.array(chosen), codes, rows)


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
    wanted: Sequence[str] | None,
    values: dict[str, Any],
    numbers: dict[str, Decimal],
    grid: Grid,
    is_part: bool,
) -> list[Any]:
    classes = sorted(set(values.values()))
    chosen = set()
    for name in split_lists(wanted or (), values):
        number = grid.layout.notation.number(name.replace(".", grid.layout.notation.decimal))
        found = (
            {value for cell, value in values.items() if tidy(cell) == tidy(name)}
            or {values[cell] for cell, value in numbers.items() if value == number}
            or {value for cell, value in values.items() if fold(tidy(cell)) == fold(tidy(name))}
        )
        if not found and not is_part:
            raise InputError(f"--classes {name}: no such class. There are {listed(classes, 30)}")
        chosen |= found
    return sorted(chosen) if wanted else classes


@dataclass(frozen=True)
class _Checks:
    """The signs that a column's values are not the classes they would be taken for."""

    grid: Grid
    column: int
    tally: Tally

    def _at(self, cell: str) -> str:
        return f"{self.grid.place(self.tally.lines[cell], self.column)} has the label {cell!r}"

    def plain_values(self, cells: list[str], numbers: dict[str, Decimal]) -> None:
        declared = set(self.grid.layout.nominal.get(self.column, ()))
        for cell in cells:
            if cell in numbers and np.isinf(float(numbers[cell])):
                raise InputError(f"{self._at(cell)}: infinity is no class")
            if len(cell.strip().splitlines()) > 1:
                raise InputError(f"{self._at(cell)}, with a line break: is a quote out of place?")
            if declared and cell.strip() not in declared:
                raise InputError(f"{self._at(cell)}, which the header does not declare")

    def stray_word(self, cells: list[str], numbers: dict[str, Decimal]) -> None:
        words = [cell for cell in cells if cell not in numbers]
        if words and numbers and self.column not in self.grid.layout.nominal:
            rarer = min(
                words, list(numbers), key=lambda c: sum(map(self.tally.counts.__getitem__, c))
            )
            raise InputError(
                f"{self._at(rarer[0])}, in a column that mixes numbers and words. Mend it, choose "
                "with --classes, or take each for a class with --labels-as-is"
            )

    def continuous(self, values: dict[str, Any]) -> None:
        sizes: Counter[Any] = Counter()
        for cell, value in values.items():
            sizes[value] += self.tally.counts[cell]
        fractions = [c for c, value in values.items() if isinstance(value, float) and value % 1]
        rare = [cell for cell, value in values.items() if sizes[value] == 1]
        scattered = rare and len(sizes) > max(_FEW_CLASSES, sizes.total() ** 0.5)
        if self.column in self.grid.layout.nominal:
            return
        if scattered or (fractions and len(sizes) > 2):
            raise InputError(
                f"{self._at((fractions or rare)[0])}, and the column looks continuous: "
                f"{len(sizes):,} values in {sizes.total():,} rows. Name the column of classes "
                "with --label, or take each value for a class with --labels-as-is"
            )

    def alike(self, cells: list[str]) -> None:
        first: dict[str, str] = {}
        for cell in cells:
            other = first.setdefault(fold(tidy(cell)), cell)
            stray_space = other != cell and other.strip() == cell.strip()
            if tidy(other) != tidy(cell) or (stray_space and not self.grid.layout.padded):
                raise InputError(
                    f"{self._at(cell)}, which differs only in case, spaces or a stop from "
                    f"{other!r} on {self.grid.unit} {self.tally.lines[other]}. Join them with "
                    "--merge-labels, or take them as they are with --labels-as-is"
                )
