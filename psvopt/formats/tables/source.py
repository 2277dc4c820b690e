"""A data file once it is understood, and the numbers that its rows stand for."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
import pyarrow as pa

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile, name_of_input
from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.categories import Categories, find_categories
from psvopt.formats.tables.columns import choose_columns, find_columns
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import NO_COLUMN, Batch, Grid
from psvopt.formats.tables.labels import MISSING, UNWANTED, Labels, find_labels
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.survey import survey


@dataclass(frozen=True)
class Encoded:
    """The usable rows of a part of a batch."""

    X: Floats
    codes: Ints  # positions among the classes
    positions: Ints  # in the batch
    dropped: int  # rows of chosen classes that have a missing value
    weights: Floats | None


@dataclass(frozen=True, eq=False)
class Source:
    grid: Grid
    n_rows: int  # all data rows
    label: int
    features: list[int]
    labels: Labels
    categories: dict[int, Categories]
    drop_missing: bool
    weight: int | None = None
    needs_labels: bool = True  # rows to predict do not, and their `label` may be NO_COLUMN

    @cached_property
    def feature_names(self) -> list[str]:
        name, text = self.grid.layout.name, self.categories
        return [
            feature
            for j in self.features
            for feature in ([f"{name(j)}={c}" for c in text[j].names] if j in text else [name(j)])
        ]

    @cached_property
    def numeric(self) -> list[int]:
        """The columns that hold numbers: features, and then the weight."""
        return [
            j for j in (*self.features, self.weight) if j is not None and j not in self.categories
        ]

    @cached_property
    def columns(self) -> list[int]:
        """All that are read."""
        return [j for j in (self.label, *self.categories, *self.numeric) if j != NO_COLUMN]

    @cached_property
    def offsets(self) -> dict[int, int]:
        """Where the features of each column begin."""
        text = self.categories
        widths = [len(text[j].names) if j in text else 1 for j in self.features]
        return dict(zip(self.features, accumulate(widths, initial=0), strict=False))

    def encode(self, batch: Batch) -> Iterator[Encoded]:
        labels = np.full(len(batch), MISSING)
        if self.label != NO_COLUMN:
            labels = _look_up(batch.text(self.label), self.labels.codes)
        numbers = self.numbers(batch)
        codes = {j: _look_up(batch.text(j), text.codes) for j, text in self.categories.items()}
        wanted = labels != UNWANTED
        needed = {self.label: labels, **codes} if self.needs_labels else codes
        incomplete = self._incomplete(batch, wanted, numbers, needed)
        numbers, weights = self._split_off_weights(batch, wanted, numbers)
        step = limits.chunk_rows(len(self.feature_names))
        for start in range(0, len(batch), step):
            part = slice(start, start + step)
            rows = start + np.flatnonzero(wanted[part] & ~incomplete[part])
            X = self._assemble(numbers, codes, rows)
            own = None if weights is None else weights[rows]
            yield Encoded(X, labels[rows], rows, int(incomplete[part].sum()), own)

    def numbers(self, batch: Batch) -> Floats:
        """The `numeric` columns, with NaN for what is missing."""
        numbers = self._parse(batch)
        if marks := self.grid.layout.notation.missing_numbers:
            numbers[np.isin(numbers, marks)] = np.nan
        return numbers

    def _parse(self, batch: Batch) -> Floats:
        if batch.matrix is not None and not batch.columns.keys() & set(self.numeric):
            return batch.matrix.take(self.numeric, axis=1)
        numbers = np.empty((len(batch), len(self.numeric)))
        written = []
        for k, j in enumerate(self.numeric):
            if batch.holds_numbers(j):
                numbers[:, k] = batch.column(j).to_numpy(zero_copy_only=False)
            else:
                written.append(k)
        if written:
            cells = pa.concat_arrays([batch.text(self.numeric[k]) for k in written])
            values, words = self.grid.layout.notation.parse(cells)
            numbers[:, written] = values.reshape(len(written), -1).T
            if words.any():
                row, k = np.argwhere(words.reshape(len(written), -1).T)[0]
                raise self._stray_word(batch, row, self.numeric[written[k]])
        self._require_unrounded(batch, numbers)
        return numbers

    def _require_unrounded(self, batch: Batch, numbers: Floats) -> None:
        is_large = abs(numbers) >= FLOATS_HOLD_WHOLES_BELOW
        for k in np.flatnonzero(is_large.any(axis=0)) if is_large.any() else ():
            column, notation = self.numeric[k], self.grid.layout.notation
            if pa.types.is_floating(batch.column(column).type):
                continue
            if (row := notation.first_rounded(batch.text(column), numbers[:, k])) is not None:
                raise InputError(
                    f"{self._cell(batch, row, column)}, which a float cannot hold. Subtract an "
                    f"offset from the column, or leave it out with --ignore {column}"
                )

    def _split_off_weights(
        self, batch: Batch, wanted: Mask, numbers: Floats
    ) -> tuple[Floats, Floats | None]:
        if self.weight is None:
            return numbers, None
        for row in np.flatnonzero(wanted & (numbers[:, -1] < 0))[:1].tolist():
            raise InputError(f"{self._cell(batch, row, self.weight)}: a weight cannot be negative")
        return numbers[:, :-1].copy(), numbers[:, -1]

    def _assemble(self, numbers: Floats, codes: dict[int, Ints], rows: Ints) -> Floats:
        if not codes:
            return numbers if len(rows) == len(numbers) else numbers[rows]
        X = np.zeros((len(rows), len(self.feature_names)))
        X[:, [self.offsets[j] for j in self.features if j not in codes]] = numbers[rows]
        for j, column in codes.items():
            known = np.flatnonzero(column[rows] >= 0)
            X[known, self.offsets[j] + column[rows[known]]] = 1
        return X

    def _cell(self, batch: Batch, row: int, column: int) -> str:
        text = batch.text(column)[row].as_py().strip()
        place = self.grid.place(batch.lines[row], column)
        return f"{place} has {text[:60]!r}" if text else f"{place} is empty"

    def _incomplete(
        self, batch: Batch, wanted: Mask, numbers: Floats, codes: dict[int, Ints]
    ) -> Mask:
        """The wanted rows that have a missing value, if they may be dropped."""
        incomplete = np.zeros(len(batch), bool)
        for column in codes.values():
            incomplete |= column == MISSING
        if not np.isfinite(numbers).all():
            for row, k in np.argwhere(np.isinf(numbers) & wanted[:, None])[:1]:
                raise InputError(
                    f"{self._cell(batch, row, self.numeric[k])}: infinity, or too large. "
                    f"Mend it, or leave the column out with --ignore {self.numeric[k]}"
                )
            incomplete |= np.isnan(numbers).any(axis=1)
        incomplete &= wanted
        if incomplete.any() and not self.drop_missing:
            row = int(np.argmax(incomplete))
            gaps = [j for j, column in codes.items() if column[row] == MISSING]
            gaps += [self.numeric[k] for k in np.flatnonzero(np.isnan(numbers[row]))]
            raise InputError(
                f"{self._cell(batch, row, min(gaps))}: a missing value. "
                "Leave such rows out with --drop-missing"
            )
        return incomplete

    def _stray_word(self, batch: Batch, row: int, column: int) -> InputError:
        if column == self.weight:
            return InputError(f"{self._cell(batch, row, column)}: a weight must be a number")
        return InputError(
            f"{self._cell(batch, row, column)}: not a number, in a column that has numbers. "
            "Mend it, or give --missing if it marks a gap, --decimal if it is a number, or "
            f"--categorical {column} if the column is text"
        )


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


def open_source(path: FilePath, selection: Selection, is_part: bool = False) -> Source:
    grid = open_grid(InputFile(path), selection)
    layout = grid.layout
    label, features, weight = choose_columns(layout, selection)
    limits.check_features(len(features), "the table")
    categorical = {*layout.nominal, *find_columns(layout, selection.categorical, "--categorical")}
    settle(grid, {label, weight, *features} - categorical, selection)
    found = survey(grid, label, features, categorical)
    labels = find_labels(grid, label, found.labels, selection, is_part)
    categories = {
        j: find_categories(grid, j, tally, j in categorical) for j, tally in found.texts.items()
    }
    source = Source(
        grid, found.rows, label, features, labels, categories, selection.drop_missing, weight
    )
    limits.check_features(len(source.feature_names), "one-hot encoding")
    return source


def settle(grid: Grid, numeric: Iterable[int | None], selection: Selection) -> None:
    """Finish the layout, given the columns that may hold numbers."""
    grid.settle(sorted(j for j in numeric if j is not None and j != NO_COLUMN), selection)
    if selection.missing is not None:
        grid.layout.notation = replace(grid.layout.notation, missing=tuple(selection.missing))


def _look_up(cells: pa.Array, codes: dict[str, int]) -> Ints:
    encoded = cells.dictionary_encode()
    try:
        known = np.array([codes[cell] for cell in encoded.dictionary.to_pylist()])
    except KeyError:
        raise InputError("the file changed while it was in use") from None
    return known[np.asarray(encoded.indices)]
