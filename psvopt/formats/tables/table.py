"""The rows of a source as features, classes and weights: whole, or in chunks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import repeat, takewhile
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, Matrix, as_matrix, dense, first_non_finite
from psvopt._base.files.inputs import reading
from psvopt._base.threads import ahead
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import NO_COLUMN, Batch
from psvopt.formats.tables.labels import MISSING, UNWANTED
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.summary import describe_columns, describe_file

_MAX_DENSITY = 0.1


@dataclass(frozen=True, eq=False)
class Table:
    """The chosen rows of a data file, or a chunk of them."""

    X: Floats
    codes: Ints  # each row's position among the source's classes
    rows: Ints  # each row's number among all the data rows of the file, from 0
    source: Source
    dropped: int  # rows left out for a missing value; in a stream, up to this chunk
    weights: Floats | None = None  # if a column holds them
    targets: Floats | None = None  # of a regression
    cells: Any = None  # a Batch of the same rows, if they are to be written

    @cached_property
    def y(self) -> Any:
        if self.source.selection.task != "classify":
            return self.targets
        return self.source.labels.classes[self.codes]

    @property
    def feature_names(self) -> list[str]:
        return self.source.feature_names

    def position_of(self, row: int) -> int:
        """Where a data row of the file lies among the chosen rows."""
        count = self.source.n_rows
        if not 0 <= row < count:
            raise InputError(f"there is no row {row}: data rows are numbered from 0 to {count - 1}")
        (found,) = np.nonzero(self.rows == row)
        if not len(found):
            raise InputError(f"row {row} was left out, for its class or for a missing value")
        return int(found[0])

    def require_two_classes(self) -> None:
        classes = tuple(np.unique(self.y).tolist())
        if len(classes) != 2:
            advice = ". Choose two with --classes" if len(classes) > 2 else ""
            found = describe(classes)
            raise InputError(f"two classes are needed, but the data has {found}{advice}")

    def describe(self) -> str:
        """What was understood, in two lines."""
        columns = describe_columns(self.source, self.X, self.rows)
        return f"{describe_file(self.source, self.dropped)}\n{columns}"


def table_of(source: Source, sparse_ok: bool = False) -> Table:
    """With `sparse_ok`, the `X` of a wide LIBSVM file that is mostly zeros is sparse."""
    width = len(source.feature_names)
    with reading(source.grid.file.path):
        if sparse_ok and width > limits.MAX_STREAMED_FEATURES and source.grid.format == "libsvm":
            parts = list(parts_of(source, as_sparse=True))
            X = as_matrix(sparse.vstack([part.X for part in parts]), "X")
            return _joined(parts, X.toarray() if X.nnz > _MAX_DENSITY * X.shape[0] * width else X)
        limits.check_dense(source.labels.rows, width)
        X, parts, end = np.empty((source.labels.rows, width)), [], 0
        for part in parts_of(source):
            X[end : (end := end + len(part.X))] = part.X
            parts.append(replace(part, X=X))
        return _joined(parts, X[:end])


def chunks_of(source: Source) -> Iterator[Table]:
    """The rows of `table_of`, some megabytes at a time.

    No chunk is empty, and all have the same features and the same type of label.
    """
    with reading(source.grid.file.path):
        if len(source.feature_names) > limits.MAX_STREAMED_FEATURES:
            limits.check_dense(source.labels.rows, len(source.feature_names))
        waiting = None  # one chunk is held back, so that the last can count every dropped row
        for part in parts_of(source):
            if len(part.rows):
                yield from [waiting] if waiting else []
                waiting = part
        assert waiting
        yield replace(waiting, dropped=part.dropped)


def parts_of(
    source: Source, columns: Sequence[int] = (), as_sparse: bool = False
) -> Iterator[Table]:
    """All rows, with `cells` if `columns` are named for them. Some parts may be empty, not all."""
    held, count = [] if columns else source.held[::-1], 0
    source.held.clear()
    released = (held.pop() for _ in range(len(held)))
    batches = released if held else source.grid.batches(columns or source.columns)
    parts = encode(source, batches, bool(columns), as_sparse)
    for part in takewhile(bool, ahead(partial(next, parts), repeat(None), threads=1)):
        count += len(part.rows)
        yield part
    source.grid.file.check_unchanged()
    if not count:
        raise InputError("every row has a missing value. Leave columns out with --ignore")


def encode(
    source: Source, batches: Iterable[Batch], with_cells: bool, as_sparse: bool = False
) -> Iterator[Table]:
    """Each batch in parts, since its rows may be far wider once they are dense and one-hot."""
    numeric = [j for j in source.features if j not in source.categories]
    width = 1 if as_sparse and not source.categories else len(source.feature_names)
    start = dropped = 0
    for batch in batches:
        labels = np.full(len(batch), MISSING)
        if source.class_column != NO_COLUMN:
            labels = source.labels.look_up(batch.text(source.label))
        codes = {j: levels.look_up(batch.text(j)) for j, levels in source.categories.items()}
        numbers, wanted = source.numbers(batch, numeric), labels != UNWANTED
        others = {j: source.vector(batch, j) for j in source.numeric[len(numeric) :]}
        doubtful, texts = _not_finite(numbers, numeric), codes | {source.class_column: labels}
        lacking = _incomplete(source, batch, wanted, doubtful | others, texts)
        for part in limits.chunks(len(batch), width):
            rows = part.start + np.flatnonzero(wanted[part] & ~lacking[part])
            dropped += int(lacking[part].sum())
            X = numbers if len(rows) == len(batch) else numbers[rows]
            X = _with_one_hot(source, X, codes, rows) if codes else X
            X = sparse.csr_array(X) if as_sparse else dense(X)
            own = [None if j is None else others[j][rows] for j in (source.weight, source.target)]
            cells = batch.take(rows) if with_cells else None
            yield Table(X, labels[rows], start + rows, source, dropped, own[0], own[1], cells)
        start += len(batch)


def _not_finite(numbers: Matrix, columns: list[int]) -> dict[int, Floats]:
    """The columns that may have a gap or an infinity."""
    if first_non_finite(numbers) is None:
        return {}
    with np.errstate(all="ignore"):
        found = np.flatnonzero(~np.isfinite(numbers.sum(axis=0)))
    return dict(zip(np.take(columns, found).tolist(), dense(numbers[:, found]).T, strict=True))


def _incomplete(
    source: Source, batch: Batch, wanted: Mask, numbers: dict[int, Floats], codes: dict[int, Ints]
) -> Mask:
    """The wanted rows that lack a value which they need, if they may be dropped."""
    gaps = {j: column == MISSING for j, column in codes.items() if j != NO_COLUMN}
    for j, column in numbers.items():
        for row in np.flatnonzero(np.isinf(column) & wanted)[:1]:
            cause = ": infinity, or too large. Mend it, or leave the column out with --ignore"
            raise source.fault(batch, row, j, f"{cause} {j}")
        for row in np.flatnonzero((column < 0) & wanted)[:1] if j == source.weight else ():
            raise source.fault(batch, row, j, ": a weight cannot be negative")
        gaps[j] = np.isnan(column)
    spared = {*source.features} if source.selection.fill_missing else set()
    needed = gaps.keys() - spared - (set() if source.needs_labels else {source.label})
    incomplete: Mask = np.any([gaps[j] for j in needed], axis=0) & wanted
    for row in () if source.selection.drop_missing else np.flatnonzero(incomplete)[:1]:
        j = min(j for j in needed if gaps[j][row])
        cause = ": a missing value. Leave such rows out with --drop-missing"
        cause += ", or train with --fill-missing" * (j in source.features)
        raise source.fault(batch, row, j, cause)
    return incomplete


def _with_one_hot(source: Source, numbers: Matrix, codes: dict[int, Ints], rows: Ints) -> Floats:
    X, offsets = np.zeros((len(rows), len(source.feature_names))), source.offsets
    X[:, [offsets[j] for j in source.features if j not in codes]] = dense(numbers)
    for j, column in codes.items():
        known = np.flatnonzero(column[rows] >= 0)
        X[known, offsets[j] + column[rows[known]]] = 1
        own = slice(offsets[j], offsets[j] + len(source.categories[j].names))
        X[column[rows] == MISSING, own] = np.nan
    return X


def _joined(parts: list[Table], X: Floats) -> Table:
    columns = {
        name: np.hstack([getattr(it, name) for it in parts])
        for name in ("codes", "rows", "weights", "targets")
        if getattr(parts[0], name) is not None
    }
    return replace(parts[-1], X=X, **columns)  # type: ignore[arg-type]
