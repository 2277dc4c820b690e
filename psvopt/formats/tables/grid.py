"""What every format is turned into: named columns, read in batches of rows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa

from psvopt._base.arrays import Ints, Matrix, dense
from psvopt._base.files.inputs import InputFile
from psvopt._base.text import counted
from psvopt.errors import InputError
from psvopt.formats.tables.limits import SMALL_BYTES
from psvopt.formats.tables.notation import Notation, detect_notation
from psvopt.formats.tables.selection import Selection

NO_COLUMN = -1
_MAX_HELD_RATIO = 8  # to the file's size: a file that unpacks to more may yet prove too large
_BYTES_AN_ENTRY = 16  # of a sparse matrix, with its index


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str = ""  # as the file has it

    def check_width(self, width: int) -> None:
        """Refuse a short row, or a long one whose further cells are not empty."""
        count = len(self.cells)
        if count < width or any(map(str.strip, self.cells[width:])):
            raise InputError(
                f"line {self.line} is too {'short' if count < width else 'long'}: it has "
                f"{counted(count, 'column')} where the table has {width:,}. Mend the line, or if "
                "the table was misjudged, give --delimiter or --skip-lines"
            )


@dataclass(frozen=True)
class Batch:
    """Consecutive data rows. A column is in `columns`, or else in `matrix`."""

    lines: Ints  # where each row is, for messages
    columns: Mapping[int, pa.Array]
    matrix: Matrix | None = None  # sparse, if the file is
    records: Any = None  # the rows as the file has them, to be written back
    added: Any = None  # an array for each of the `Added` columns

    @classmethod
    def of(cls, rows: Sequence[Row], width: int, columns: Iterable[int]) -> "Batch":
        for row in rows:
            row.check_width(width)
        cells = {j: pa.array([row.cells[j] for row in rows], pa.string()) for j in columns}
        lines, texts = [row.line for row in rows], [row.text for row in rows]
        return cls(np.array(lines), cells, records=pa.array(texts))

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, index: int) -> pa.Array:
        if self.matrix is None or index in self.columns:
            return self.columns[index]
        return pa.array(dense(self.matrix[:, [index]]).ravel())

    def text(self, index: int) -> pa.Array:
        try:
            return self.column(index).cast(pa.string()).fill_null("")
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            raise InputError(
                f"column {index} holds {self.column(index).type}, which is neither numbers nor "
                f"text. Leave it out with --ignore {index}"
            ) from None

    def take(self, positions: Ints) -> "Batch":
        """The rows at these rising positions."""
        if len(positions) == len(self):
            return self
        columns = {index: column.take(positions) for index, column in self.columns.items()}
        matrix = None if self.matrix is None else self.matrix[positions]
        records = None if self.records is None else self.records.take(positions)
        added = self.added and [column.take(positions) for column in self.added]
        return Batch(self.lines[positions], columns, matrix, records, added)


class Added(NamedTuple):
    """A column that is written with the rows: their weights, or their predictions."""

    name: str
    column: int  # one that it replaces, or else the table's width
    classes: list[Any] | None = None
    scores: tuple[str, ...] = ()  # the names of columns of numbers that follow it

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, *self.scores


def plain(value: Any, decimal: str = ".") -> str:
    """The shortest text that gives the value back."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0").replace(".", decimal)
    return "" if value is None else str(value)


def with_value(row: Sequence[Any], column: int, *values: Any) -> list[Any]:
    return [*row[:column], *[None] * (column - len(row)), *values, *row[column + 1 :]]


def is_row_number_name(name: str) -> bool:
    """Whether pandas, R or a spreadsheet leaves this name on a column that had none."""
    return bool(re.fullmatch(r"|Unnamed: \d+(\.\d+)?|\.\.\.1|__index_level_\d+__", name))


def is_number_type(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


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
    numeric: set[int] = field(default_factory=set)  # declared or seen to have numbers
    floats: frozenset[int] = frozenset()  # used as numbers, so their text need not be kept
    allows_gaps: bool = False  # in the `floats`, so no message will quote one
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
    delimiter = ""
    sample: Sequence[Row] = ()  # the first data rows, of a format that people type and edit

    @abstractmethod
    def batches(self, columns: Sequence[int]) -> Iterator[Batch]:
        """Every data row, with at least these columns."""

    @abstractmethod
    def copy(self, batches: Iterable[Batch], stream: IO[bytes], added: Added | None) -> None:
        """Write a file like this one with these rows, which `pick` took from a file like it."""

    def hold(self, columns: Sequence[int], room: int) -> list[Batch]:
        """All rows of these columns, or none if they would take more than `room` bytes."""
        if 2 * self.file.size > room or self.format == "npz":  # which is in memory as it is
            return []
        held, room = [], min(room, _MAX_HELD_RATIO * self.file.size + SMALL_BYTES)
        for batch in self.batches(columns):
            held.append(replace(batch, records=None))
            room -= sum(column.nbytes for column in batch.columns.values())
            room -= 0 if batch.matrix is None else _BYTES_AN_ENTRY * batch.matrix.size
            if room < 0:
                return []
        return held

    def can_hold(self, added: Added) -> bool:
        """Whether `copy` can write this column."""
        return True

    def default_features(self) -> list[int] | None:
        """The features in their order, if that is not simply the order of the columns."""
        return None

    def infer_types(self, label: int, numeric: set[int], selection: Selection) -> None:
        """Find how the label and these columns write numbers. No other column has a say."""
        rows, layout, columns = self.sample, self.layout, sorted({label, *numeric} - {NO_COLUMN})
        places = [(row, j) for row in rows for j in columns if j < len(row.cells)]
        cells = [row.cells[j] for row, j in places]
        if selection.decimal and (rows or self.format == "parquet"):  # it may hold numbers as text
            layout.notation = Notation(selection.decimal, grouped=True)
        elif rows:
            layout.notation = detect_notation(
                cells, self.delimiter, lambda k: self.place(places[k][0].line, places[k][1])
            )
        for (_, j), cell in zip(places, cells, strict=True):
            if j not in layout.numeric and layout.notation.reads(cell):
                layout.numeric.add(j)
        if selection.missing is not None:
            layout.notation = replace(layout.notation, missing=tuple(selection.missing))

    def dialect(self) -> object:
        """What two files must share for their rows to mean the same in one."""
        layout = self.layout
        return self.format, layout.width, layout.names, layout.nominal, layout.notation.decimal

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
