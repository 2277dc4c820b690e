"""What a model file says, each fact with its line, before it is assembled."""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Generic, NamedTuple, TypeVar

from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.errors import InputError
from psvopt.formats.models.faults import quoted
from psvopt.formats.models.notes import Note, Notes
from psvopt.formats.models.numerals import INFINITE_FROM, far_end, loses_digits

Value = TypeVar("Value")


class Stated(NamedTuple, Generic[Value]):
    value: Value
    line: int


@dataclass
class Entries:
    """Those of a sparse matrix."""

    rows: list[int] = field(default_factory=list)
    columns: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def add(self, row: int, column: int, value: float, line: int) -> None:
        self.rows.append(row)
        self.columns.append(column)
        self.values.append(value)
        self.lines.append(line)


class Axis(dict[str, int]):
    """The rows or the columns: the number of each name, in order of appearance, and the bounds."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.lower: dict[int, Stated[float]] = {}
        self.upper: dict[int, Stated[float]] = {}

    def __missing__(self, name: str) -> int:
        raise InputError(f"the {self.kind} {quoted(name)} is not in {self.kind.upper()}S")

    def add(self, name: str) -> int:
        return self.setdefault(name, len(self))

    def limit(self, number: int, sense: str, bound: Stated[float]) -> None:
        """The sense is L for at most, G for at least, or E for both."""
        if sense in "GE":
            self.lower[number] = bound
        if sense in "LE":
            self.upper[number] = bound

    def called(self, number: int) -> str:
        return f"the {self.kind} {quoted(list(self)[number])}"


class Contents:
    def __init__(self) -> None:
        self.name = ""
        self.maximize: bool | None = None
        self.rows, self.columns = Axis("row"), Axis("column")
        self.objective: int | None = None  # its row
        self.spare_rows: list[int] = []  # other objectives, which are dropped
        self.offset = 0.0
        self.matrix, self.hessian = Entries(), Entries()  # the latter with both triangles
        self.integer: set[int] = set()
        self.semicontinuous: dict[int, int] = {}  # each with its line
        self.notes = Notes()
        self.doubts: list[Stated[str]] = []
        self.rounded: str | None = None  # as in `Problem`

    @property
    def infinite_from(self) -> float:
        """The size of a bound that stands for no bound."""
        return math.inf if Note.LARGE_BOUNDS in self.notes else INFINITE_FROM

    def note_rounding(self, text: str, line: int) -> None:
        if not self.rounded and loses_digits(text):
            self.rounded = f"line {line} of the file has {text}"

    def side(self, value: float, text: str, line: int) -> float:
        """The value of a bound. One that stands for no bound has no digits to lose."""
        if FLOATS_HOLD_WHOLES_BELOW <= abs(value) < self.infinite_from:
            self.note_rounding(text, line)
        return value

    def moved_side(self, start: float, width: Decimal, line: int) -> float:
        end = far_end(start, width)
        return self.side(float(end), str(end), line)
