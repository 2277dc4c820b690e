"""What a model file says, before any of it is interpreted."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Generic, NamedTuple, TypeVar

from psvopt.formats.models.notes import Notes

Value = TypeVar("Value")


class Stated(NamedTuple, Generic[Value]):
    value: Value
    line: int


@dataclass
class Entries:
    """The entries of a sparse matrix, each with the line that gave it."""

    rows: list[int] = field(default_factory=list)
    columns: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def add(self, row: int, column: int, value: float, line: int) -> None:
        self.rows.append(row)
        self.columns.append(column)
        self.values.append(value)
        self.lines.append(line)


@dataclass
class Contents:
    """Rows and columns are numbered in order of appearance. The rows include those of type N."""

    name: str = ""
    maximize: bool | None = None
    objective: Stated[str] | None = None
    rows: dict[str, int] = field(default_factory=dict)
    row_types: list[str] = field(default_factory=list)
    columns: dict[str, int] = field(default_factory=dict)
    matrix: Entries = field(default_factory=Entries)
    rhs: dict[int, Stated[float]] = field(default_factory=dict)
    ranges: dict[int, Stated[Decimal]] = field(default_factory=dict)
    second_sides: dict[int, Stated[float]] = field(default_factory=dict)  # in place of a range
    lower: dict[int, Stated[float]] = field(default_factory=dict)
    upper: dict[int, Stated[float]] = field(default_factory=dict)
    discrete: dict[int, Stated[str]] = field(default_factory=dict)  # in what way each column is
    integers: set[int] = field(default_factory=set)  # between markers
    semicontinuous: set[int] = field(default_factory=set)
    hessian: Entries = field(default_factory=Entries)
    hessian_section: Stated[str] | None = None
    notes: Notes = field(default_factory=Notes)
    doubts: list[Stated[str]] = field(default_factory=list)

    def objective_row(self) -> int | None:
        """The row that OBJNAME gives, or else the first of type N."""
        if self.objective:
            return self.rows.get(self.objective.value)
        return self.row_types.index("N") if "N" in self.row_types else None
