"""What a model file says, each fact with its line, before it is assembled."""

import math
from decimal import Decimal
from typing import Any, SupportsIndex

import numpy as np

from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt._native import model_files
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.notes import Note, Notes
from psvopt.formats.models.numerals import INFINITE_FROM, far_end, loses_digits


class Axis(model_files.Axis):
    """The rows or the columns."""

    def __init__(self, kind: str, default_lower: float) -> None:
        super().__init__(default_lower)
        self.kind = kind

    @property
    def items(self) -> Any:
        """A view of their bounds, and the lines of those."""
        return np.frombuffer(self.records, model_files.ITEM)

    def __contains__(self, name: str) -> bool:
        return self.numbers([name], 0)[0] >= 0

    def called(self, number: SupportsIndex) -> str:
        return f"the {self.kind} {quoted(self.names[number])}"


class Contents:
    def __init__(self) -> None:
        self.name = ""
        self.maximize: bool | None = None
        self.rows, self.columns = Axis("row", -math.inf), Axis("column", 0.0)
        self.objective: int | None = None  # its row
        self.spare_rows: list[int] = []  # other objectives, which are dropped
        self.offset = 0.0
        self.matrix, self.hessian = bytearray(), bytearray()  # the latter with both triangles
        self.integer: set[int] = set()
        self.semicontinuous: dict[int, int] = {}  # each with its line
        self.notes = Notes()
        self.doubts: list[tuple[int, str]] = []  # each after its line
        self.rounded: list[tuple[float, str]] = []  # as in `Problem`, each after its size

    @property
    def infinite_from(self) -> float:
        """The size of a bound that stands for no bound."""
        return math.inf if Note.LARGE_BOUNDS in self.notes else INFINITE_FROM

    def negative_columns(self) -> list[tuple[int, str]]:
        """The lines and names of those with a negative upper bound and no lower one."""
        items = self.columns.items
        found = np.flatnonzero((items["upper"] < 0) & (items["lower_line"] == 0))
        return sorted((int(items["upper_line"][at]), self.columns.called(at)) for at in found)

    def note_large(self, value: float, text: str, line: int, is_side: bool) -> None:
        """A bound that stands for no bound has no digits to lose, so a side keeps its size."""
        if math.isinf(value) and not is_side:
            raise LineError(line, f"the coefficient {quoted(text)} is infinite")
        if loses_digits(text):
            self.rounded.append(
                (abs(value) if is_side else 0, f"line {line} of the file has {text}")
            )

    def moved_side(self, start: float, width: Decimal, line: int) -> float:
        end = far_end(start, width)
        if abs(value := float(end)) >= FLOATS_HOLD_WHOLES_BELOW:
            self.note_large(value, str(end), line, True)
        return value
