"""How a file writes numbers and missing values."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psvopt._base.arrays import Floats, Mask
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.errors import InputError

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "?", "nan", "NaN", "NAN", "null", "NULL", "\\N")
# What a spreadsheet shows in place of a value that it cannot calculate, in the commoner languages.
_ERRORS = frozenset(
    """#DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY!
    #UNKNOWN! #GETTING_DATA #ERROR! #WERT! #BEZUG! #ZAHL! #NV #VALEUR! #NOM? #NOMBRE! #¡DIV/0!
    #¡VALOR! #¡REF! #¿NOMBRE? #¡NUM! #VALOR! #VALORE! #RIF! #NOME? #N/D""".split()  # noqa: SIM905
)
# Among words these may be categories; among numbers they can only be gaps.
_GAPS = ("", "na", "nan", "-nan", "none", "missing", "-", "--", ".", "\N{EN DASH}", "\N{EM DASH}")
_MINUS = "\N{MINUS SIGN}"
_SPACERS = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{RIGHT SINGLE QUOTATION MARK}"


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    grouped: bool = False  # whether the other mark separates thousands
    missing: tuple[str, ...] = MISSING

    def is_missing(self, cell: str) -> bool:
        cell = cell.strip()
        return not cell or cell in self.missing or cell in _ERRORS

    def reads(self, cell: str) -> bool:
        return self._number.fullmatch(cell.strip()) is not None

    def number(self, cell: str) -> Decimal | None:
        """The exact value of one cell, if it is a number."""
        if not self.reads(cell):
            return None
        return Decimal(cell.strip().translate(str.maketrans(self._replacements)))

    @cached_property
    def missing_numbers(self) -> list[float]:
        """Marks such as -999, which count by value."""
        return [float(value) for value in map(self.number, self.missing) if value is not None]

    @cached_property
    def gaps(self) -> list[str]:
        """What stands for a missing value among numbers, in any letter case."""
        return [*_GAPS, *self.missing, *_ERRORS]

    def is_number(self, cells: pa.Array) -> Mask:
        pattern = f"^(?:{self._number.pattern})$"
        return np.asarray(pc.match_substring_regex(pc.utf8_trim_whitespace(cells), pattern))

    def parse(self, cells: pa.Array) -> tuple[Floats, Mask]:
        """Correctly rounded values, NaN where there is none, and which cells are words."""
        if self.decimal == "." or pa.types.is_floating(cells.type):
            with suppress(pa.ArrowInvalid):
                return np.asarray(cells.cast(pa.float64())), np.zeros(len(cells), bool)
        cells = pc.utf8_trim_whitespace(cells)
        absent = np.asarray(pc.is_in(pc.ascii_lower(cells), pc.ascii_lower(self.gaps)))
        numeric = self.is_number(cells) & ~absent
        values = np.full(len(cells), np.nan)
        values[numeric] = self._standard(cells.filter(numeric)).cast(pa.float64())
        return values, ~(numeric | absent)

    def rounded(self, cells: pa.Array, values: Floats) -> Iterator[int]:
        """Where a whole number is not its float, either exactly or as that prints.

        Rounding would merge distinct rows, such as timestamps in nanoseconds.
        """
        large = np.flatnonzero((abs(values) >= FLOATS_HOLD_WHOLES_BELOW) & np.isfinite(values))
        for position, cell in zip(large.tolist(), cells.take(large).to_pylist(), strict=True):
            value, is_whole = float(values[position]), not re.search(f"[eE{self.decimal}]", cell)
            if is_whole and self.number(cell) not in (Decimal(value), Decimal(repr(value))):
                yield position

    def _standard(self, numbers: pa.Array) -> pa.Array:
        """Numbers with a decimal point and no separators."""
        if not len(numbers):
            return numbers
        text = numbers.buffers()[2].to_pybytes()
        for old, new in self._replacements.items():
            if old.encode() in text:
                numbers = pc.replace_substring(numbers, old, new)
        return numbers

    @cached_property
    def _separators(self) -> str:
        return _SPACERS + ("," if self.decimal == "." else ".") * self.grouped

    @cached_property
    def _replacements(self) -> dict[str, str]:
        return dict.fromkeys(self._separators + "+", "") | {self.decimal: ".", _MINUS: "-"}

    @cached_property
    def _number(self) -> re.Pattern[str]:
        whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{self._separators}]\d{{3}})+)"
        digits = rf"(?:{whole}(?:[{self.decimal}]\d*)?|[{self.decimal}]\d+)"
        number = rf"[-+{_MINUS}]?(?:{digits}(?:[eE][-+]?\d{{1,9}})?|(?i:inf|infinity))"
        return re.compile(number, re.ASCII)


_POINT, _COMMA = Notation(".", grouped=True), Notation(",", grouped=True)


def could_be_number(cell: str) -> bool:
    """Whether the cell is a number under either decimal mark."""
    return _POINT.reads(cell) or _COMMA.reads(cell)


def detect_notation(cells: list[str], delimiter: str, place: Callable[[int], str]) -> Notation:
    """The notation that a sample leaves no doubt about. `place` says where one of its cells is."""
    array = pa.array(cells, pa.string())
    point, comma = _POINT.is_number(array), _COMMA.is_number(array)
    has_point, has_comma = (np.asarray(pc.match_substring(array, mark)) for mark in ".,")
    doubtful = point & comma & (has_comma | (has_point & (delimiter == ";")))
    if doubtful.any() and (point == comma).all():
        first = int(doubtful.argmax())
        raise InputError(
            f"{place(first)} has {cells[first].strip()!r}, whose mark may be decimal or separate "
            "thousands. Name the decimal mark with --decimal . or --decimal ,"
        )
    is_grouped = bool(((point != comma) & has_point & has_comma).any())
    return Notation("," if comma.sum() > point.sum() else ".", is_grouped)
