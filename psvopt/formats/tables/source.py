"""A data file once it is understood, and the numbers that its rows stand for."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate

import numpy as np
import pyarrow as pa
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, dense
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.errors import InputError
from psvopt.formats.tables.grid import NO_COLUMN, Batch, Grid, is_number_type
from psvopt.formats.tables.labels import Levels
from psvopt.formats.tables.selection import Selection


@dataclass(frozen=True, eq=False)
class Source:
    """The roles of the columns and, from `n_rows` on, what a scan of all rows has found."""

    grid: Grid
    selection: Selection
    label: int
    features: list[int]
    weight: int | None
    needs_labels: bool = True  # rows to predict do not, and their `label` may be NO_COLUMN
    n_rows: int = 0  # all data rows
    labels: Levels = field(default_factory=lambda: Levels([], {}, 0))
    categories: dict[int, Levels] = field(default_factory=dict)
    held: list[Batch] = field(default_factory=list)  # the `columns`, until they are first used

    @cached_property
    def feature_names(self) -> list[str]:
        name, text = self.grid.layout.name, self.categories
        return [
            feature
            for j in self.features
            for feature in ([f"{name(j)}={c}" for c in text[j].names] if j in text else [name(j)])
        ]

    @property
    def class_column(self) -> int:
        """The label, if it is read as classes. For outliers, those serve only to choose rows."""
        has_classes = self.selection.task == "classify" or self.selection.classes
        return self.label if has_classes else NO_COLUMN

    @property
    def target(self) -> int | None:
        return self.label if self.selection.task == "regress" and self.label != NO_COLUMN else None

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold numbers: features, and then the target and the weight."""
        columns = *self.features, self.target, self.weight
        return [j for j in columns if j is not None and j not in self.categories]

    @cached_property
    def columns(self) -> list[int]:
        """All that are read."""
        return [j for j in (self.class_column, *self.categories, *self.numeric) if j != NO_COLUMN]

    @cached_property
    def offsets(self) -> dict[int, int]:
        """Where the features of each column begin."""
        text = self.categories
        widths = [len(text[j].names) if j in text else 1 for j in self.features]
        return dict(zip(self.features, accumulate(widths, initial=0), strict=False))

    def numbers(self, batch: Batch, columns: list[int]) -> Matrix:
        """With NaN for what is missing. They are sparse if the batch is."""
        if batch.matrix is None or not batch.columns.keys().isdisjoint(columns):
            numbers = self._parse(batch, columns)
        elif sparse.issparse(batch.matrix):
            numbers = batch.matrix[:, columns]
        else:
            numbers = batch.matrix.take(columns, axis=1)  # an index would give Fortran's order
        if marks := self.grid.layout.notation.missing_numbers:
            numbers = dense(numbers) if 0 in marks else numbers
            values: Matrix = numbers.data if sparse.issparse(numbers) else numbers
            values[np.isin(values, marks)] = np.nan
        return numbers

    def vector(self, batch: Batch, column: int) -> Floats:
        return dense(self.numbers(batch, [column])).ravel()

    def _parse(self, batch: Batch, columns: list[int]) -> Floats:
        numbers, notation = np.empty((len(batch), len(columns))), self.grid.layout.notation
        written = []
        for k, column in enumerate(map(batch.column, columns)):
            if is_number_type(column.type):
                numbers[:, k] = column.to_numpy(zero_copy_only=False)
            if not is_number_type(column.type) or (
                pa.types.is_integer(column.type)
                and (abs(numbers[:, k]) >= FLOATS_HOLD_WHOLES_BELOW).any()
            ):
                written.append(k)
        if not written:
            return numbers
        cells = pa.concat_arrays([batch.text(columns[k]) for k in written])
        values, words = notation.parse(cells)
        numbers[:, written] = values.reshape(len(written), -1).T
        for row, k in np.argwhere(words.reshape(len(written), -1).T)[:1] if words.any() else ():
            column = columns[written[k]]
            if column == self.weight:
                raise self.fault(batch, row, column, ": a weight must be a number")
            if column == self.target:
                cause = ": a regression's target must be a number. Mend it, or see --label"
                raise self.fault(batch, row, column, cause)
            cause = (
                ": not a number, in a column that has numbers. Mend it, or give --missing if it "
                f"marks a gap, --decimal if it is a number, or --categorical {column} if it is text"
            )
            raise self.fault(batch, row, column, cause)
        for position in notation.rounded(cells, values):
            row, column = position % len(batch), columns[written[position // len(batch)]]
            cause = ", which a float cannot hold. Subtract an offset from the column, or leave it"
            raise self.fault(batch, row, column, f"{cause} out with --ignore {column}")
        return numbers

    def fault(self, batch: Batch, row: int, column: int, cause: str) -> InputError:
        text = batch.text(column)[row].as_py().strip()
        content = f"has {text[:60]!r}" if text else "is empty"
        return InputError(f"{self.grid.place(batch.lines[row], column)} {content}{cause}")
