"""What every format is turned into: named columns, read in batches of rows."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from psvopt._base.arrays import Floats, Ints
from psvopt._base.files.inputs import InputFile
from psvopt.errors import InputError
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.selection import Selection

NO_COLUMN = -1


@dataclass(frozen=True)
class Batch:
    """Consecutive data rows. A column is in `columns`, or else in `matrix`."""

    lines: Ints  # where each row is, for messages
    columns: Mapping[int, pa.Array]
    matrix: Floats | None = None
    records: Any = None  # the rows as the file has them, to be written back
    added: Any = None  # each row's value in the `Added` column

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, index: int) -> pa.Array:
        if self.matrix is None or index in self.columns:
            return self.columns[index]
        return pa.array(self.matrix[:, index])

    def holds_numbers(self, index: int) -> bool:
        """Whether the file stores the column as numbers and not as text."""
        if index not in self.columns:
            return True
        kind = self.columns[index].type
        return pa.types.is_integer(kind) or pa.types.is_floating(kind)

    def text(self, index: int) -> pa.Array:
        column = self.column(index)
        if column.type != pa.string():
            try:
                column = column.cast(pa.string())
            except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
                raise InputError(
                    f"column {index} holds {column.type}, which is neither numbers nor text. "
                    f"Leave it out with --ignore {index}"
                ) from None
        return column.fill_null("") if column.null_count else column

    def take(self, positions: Ints) -> "Batch":
        columns = {index: column.take(positions) for index, column in self.columns.items()}
        matrix = None if self.matrix is None else self.matrix[positions]
        records = None if self.records is None else self.records.take(positions)
        return Batch(self.lines[positions], columns, matrix, records)


class Added(NamedTuple):
    """A column that is written with the rows: their weights, or their predicted classes."""

    name: str
    column: int  # one that it replaces, or else the table's width
    classes: list[Any] | None = None

    @property
    def type(self) -> pa.DataType:
        return pa.array(self.classes or [1.0]).type


def plain(value: Any) -> str:
    """The shortest text that gives the value back."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return "" if value is None else str(value)


def text_columns(rows: Sequence[Sequence[str]], indices: Iterable[int]) -> dict[int, pa.Array]:
    return {index: pa.array([row[index] for row in rows], pa.string()) for index in indices}


@dataclass
class Layout:
    """What the top of a file says about its columns."""

    width: int
    names: list[str] | None = None
    header_line: int = 0  # where the names begin, if they fill a row
    titles: int = 0  # the lines above the table that were found to be no part of it
    label: int = -1  # unless the user names another
    unused: dict[int, str] = field(default_factory=dict)  # no features, and what they are instead
    nominal: dict[int, list[str]] = field(default_factory=dict)  # declared categories, if listed
    numeric: set[int] = field(default_factory=set)  # declared to be numbers
    notation: Notation = field(default_factory=Notation)
    padded: bool = False  # whether spaces around cells are this file's habit
    notes: list[str] = field(default_factory=list)  # for the summary

    def name(self, index: int) -> str:
        return (self.names and self.names[index]) or f"column {index}"

    def mention(self, index: int) -> str:
        named = self.names and self.names[index]
        return f"column {named!r}" if named else f"column {index}"


class Grid(ABC):
    """An opened data file."""

    file: InputFile
    layout: Layout
    format: str  # one of selection.FORMATS
    title: str  # the format in words
    unit = "line"  # what Batch.lines counts

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        """Every data row, with at least these columns."""

    @abstractmethod
    def copy(self, batches: Iterable[Batch], stream: IO[bytes], added: Added | None) -> None:
        """Write a file like this one with these rows, which `pick` took from a file like it."""

    def check_spelling(self, column: int, lines: Mapping[str, int]) -> None:  # noqa: B027
        """Refuse labels or categories that may be wrongly decoded. Each has its first line."""

    def can_hold(self, added: Added) -> bool:
        """Whether `copy` can write this column."""
        return True

    def settle(self, columns: Sequence[int], selection: Selection) -> None:  # noqa: B027
        """Finish the layout, now that the columns to read are known. No other has a say."""

    def is_like(self, other: "Grid") -> bool:
        """Whether the rows of both mean the same in one file."""
        return self.format == other.format and self._dialect() == other._dialect()

    def _dialect(self) -> object:
        layout = self.layout
        return layout.width, layout.names, layout.nominal, layout.notation.decimal

    def place(self, line: int, column: int) -> str:
        return f"{self.unit} {line}, {self.layout.mention(column)}"

    def pick(self, rows: Ints, columns: Sequence[int] = ()) -> Iterator[Batch]:
        """The data rows with these numbers, which are sorted."""
        start = 0
        for batch in self.batches(columns):
            low, high = np.searchsorted(rows, [start, start + len(batch)])
            if high > low:
                yield batch.take(rows[low:high] - start)
            start += len(batch)
            if high == len(rows):
                return
