"""A data file once it is understood, and the numbers that its rows stand for."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import name_of_input
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import NO_COLUMN, Batch, Grid, is_number_type
from psvopt.formats.tables.labels import MISSING, UNWANTED, Levels
from psvopt.formats.tables.selection import Selection


class Encoded(NamedTuple):
    """The usable rows of a batch."""

    batch: Batch
    positions: Ints  # in the batch
    X: Floats
    codes: Ints  # positions among the classes
    weights: Floats | None
    dropped: int  # rows of chosen classes that have a missing value
    targets: Floats | None = None  # of a regression


@dataclass(frozen=True, eq=False)
class Source:
    grid: Grid
    n_rows: int  # all data rows
    label: int
    features: list[int]
    labels: Levels
    categories: dict[int, Levels]
    selection: Selection
    weight: int | None = None
    needs_labels: bool = True  # rows to predict do not, and their `label` may be NO_COLUMN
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
        return self.label if self.labels.codes else NO_COLUMN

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

    def parts(self, columns: Sequence[int] | None = None) -> Iterator[Encoded]:
        """All rows, with these columns in their batches. Some parts may be empty, not all."""
        held, count = self.held[::-1] if columns is None else [], 0
        self.held.clear()
        released = (held.pop() for _ in range(len(held)))
        batches = released if held else self.grid.batches(columns or self.columns)
        parts = chain.from_iterable(map(self.encode, batches))
        with ThreadPoolExecutor(1) as pool:  # which prepares a part while the one before is in use
            following = pool.submit(next, parts, None)
            while part := following.result():
                following, count = pool.submit(next, parts, None), count + len(part.positions)
                yield part
        self.grid.file.check_unchanged()
        if not count:
            raise InputError("every row has a missing value. Leave columns out with --ignore")

    def encode(self, batch: Batch) -> Iterator[Encoded]:
        """In parts, since one-hot encoding may make the rows far wider."""
        labels = np.full(len(batch), MISSING)
        if self.class_column != NO_COLUMN:
            labels = self.labels.look_up(batch.text(self.label))
        numbers, wanted = self.numbers(batch), labels != UNWANTED
        codes = {j: levels.look_up(batch.text(j)) for j, levels in self.categories.items()}
        incomplete = self._incomplete(batch, wanted, numbers, {self.class_column: labels, **codes})
        weights, targets = (
            None if j is None else numbers[:, self.numeric.index(j)]
            for j in (self.weight, self.target)
        )
        if self.weight is not None and weights is not None:
            for row in np.flatnonzero(wanted & (weights < 0))[:1]:
                raise self._fault(batch, row, self.weight, ": a weight cannot be negative")
        numbers = np.ascontiguousarray(numbers[:, : len(self.features) - len(codes)])
        for part in limits.chunks(len(batch), len(self.feature_names)):
            rows = part.start + np.flatnonzero(wanted[part] & ~incomplete[part])
            X, dropped = self._assemble(numbers, codes, rows), int(incomplete[part].sum())
            own, values = (None if it is None else it[rows] for it in (weights, targets))
            yield Encoded(batch, rows, X, labels[rows], own, dropped, values)

    def numbers(self, batch: Batch) -> Floats:
        """The `numeric` columns, with NaN for what is missing."""
        if batch.matrix is not None and batch.columns.keys().isdisjoint(self.numeric):
            numbers = batch.matrix.take(self.numeric, axis=1)
        else:
            numbers = self._parse(batch)
        if marks := self.grid.layout.notation.missing_numbers:
            numbers[np.isin(numbers, marks)] = np.nan
        return numbers

    def _parse(self, batch: Batch) -> Floats:
        numbers, notation = np.empty((len(batch), len(self.numeric))), self.grid.layout.notation
        written = []
        for k, column in enumerate(map(batch.column, self.numeric)):
            if is_number_type(column.type):
                numbers[:, k] = column.to_numpy(zero_copy_only=False)
            if not is_number_type(column.type) or (
                pa.types.is_integer(column.type)
                and (abs(numbers[:, k]) >= FLOATS_HOLD_WHOLES_BELOW).any()
            ):
                written.append(k)
        if not written:
            return numbers
        cells = pa.concat_arrays([batch.text(self.numeric[k]) for k in written])
        values, words = notation.parse(cells)
        numbers[:, written] = values.reshape(len(written), -1).T
        for row, k in np.argwhere(words.reshape(len(written), -1).T)[:1] if words.any() else ():
            column = self.numeric[written[k]]
            if column == self.weight:
                raise self._fault(batch, row, column, ": a weight must be a number")
            if column == self.target:
                cause = ": a regression's target must be a number. Mend it, or see --label"
                raise self._fault(batch, row, column, cause)
            cause = (
                ": not a number, in a column that has numbers. Mend it, or give --missing if it "
                f"marks a gap, --decimal if it is a number, or --categorical {column} if it is text"
            )
            raise self._fault(batch, row, column, cause)
        for position in notation.rounded(cells, values):
            row, column = position % len(batch), self.numeric[written[position // len(batch)]]
            cause = ", which a float cannot hold. Subtract an offset from the column, or leave it"
            raise self._fault(batch, row, column, f"{cause} out with --ignore {column}")
        return numbers

    def _assemble(self, numbers: Floats, codes: dict[int, Ints], rows: Ints) -> Floats:
        if not codes:
            return numbers if len(rows) == len(numbers) else numbers[rows]
        X = np.zeros((len(rows), len(self.feature_names)))
        X[:, [self.offsets[j] for j in self.features if j not in codes]] = numbers[rows]
        for j, column in codes.items():
            known = np.flatnonzero(column[rows] >= 0)
            X[known, self.offsets[j] + column[rows[known]]] = 1
            own = slice(self.offsets[j], self.offsets[j] + len(self.categories[j].names))
            X[column[rows] == MISSING, own] = np.nan
        return X

    def _incomplete(
        self, batch: Batch, wanted: Mask, numbers: Floats, codes: dict[int, Ints]
    ) -> Mask:
        """The wanted rows that lack a value which they need, if they may be dropped."""
        gaps = {j: column == MISSING for j, column in codes.items() if j != NO_COLUMN}
        if not np.isfinite(numbers).all():
            for row, k in np.argwhere(np.isinf(numbers) & wanted[:, None])[:1]:
                cause = ": infinity, or too large. Mend it, or leave the column out with --ignore"
                raise self._fault(batch, row, self.numeric[k], f"{cause} {self.numeric[k]}")
            gaps |= zip(self.numeric, np.isnan(numbers).T, strict=True)
        spared = {*self.features} if self.selection.fill_missing else set()
        needed = gaps.keys() - spared - (set() if self.needs_labels else {self.label})
        incomplete: Mask = np.any([gaps[j] for j in needed], axis=0) & wanted
        for row in () if self.selection.drop_missing else np.flatnonzero(incomplete)[:1]:
            column = min(j for j in needed if gaps[j][row])
            cause = ": a missing value. Leave such rows out with --drop-missing"
            cause += ", or train with --fill-missing" * (column in self.features)
            raise self._fault(batch, row, column, cause)
        return incomplete

    def _fault(self, batch: Batch, row: int, column: int, cause: str) -> InputError:
        text = batch.text(column)[row].as_py().strip()
        content = f"has {text[:60]!r}" if text else "is empty"
        return InputError(f"{self.grid.place(batch.lines[row], column)} {content}{cause}")


@contextmanager
def naming(*paths: FilePath) -> Iterator[None]:
    """Put the file's name on whatever goes wrong while it is read."""
    name = " or ".join(map(name_of_input, paths))
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    except UnicodeEncodeError as error:
        text = error.object[error.start : error.end]
        raise InputError(f"{name}: its encoding has no {text!r}. Write another format") from None
    except UnicodeError as error:
        raise InputError(f"{name}: unreadable text ({error}). Give --encoding") from None
    except MemoryError:
        raise InputError(f"{name}: the data does not fit in the memory that is free") from None


@contextmanager
def reading(path: FilePath) -> Iterator[None]:
    """As `naming`, where nothing is written, so that an error of the system is the input's too."""
    with naming(path):
        try:
            yield
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
