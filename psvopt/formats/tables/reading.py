"""Reading a data file, whole or in chunks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.columns import choose_columns, class_column, find_columns
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import NO_COLUMN, Batch, Grid
from psvopt.formats.tables.labels import Levels, find_categories, find_labels
from psvopt.formats.tables.scanning import refuse_units_and_totals, scan
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.formats.tables.source import Source, reading
from psvopt.formats.tables.summary import describe_columns, describe_file

_MAX_DENSITY = 0.1
# The parsed cells are held from the scan to their use, so that the file is parsed once.
_MAX_HELD_BYTES, _MAX_HELD_BYTES_OF_A_STREAM = 2**30, 2**25
_MAX_HELD_RATIO = 8  # to the file's size: a file that unpacks to more may yet prove too large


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

    def describe(self) -> str:
        """What was understood, in two lines."""
        columns = describe_columns(self.source, self.X, self.rows)
        return f"{describe_file(self.source, self.dropped)}\n{columns}"


def read_table(path: FilePath, selection: Selection = AUTOMATIC, sparse_ok: bool = False) -> Table:
    """All the chosen rows. The path ``-`` is standard input.

    With `sparse_ok`, the `X` of a wide LIBSVM file that is mostly zeros is sparse.
    """
    with reading(path):
        source = _open(path, selection, False, _MAX_HELD_BYTES)
    is_wide = len(source.feature_names) > limits.MAX_STREAMED_FEATURES
    if not (sparse_ok and is_wide and source.grid.format == "libsvm"):
        return table_of(source)
    with reading(path):
        chunks = [replace(chunk, X=sparse.csr_array(chunk.X)) for chunk in _chunks(source)]
    X = sparse.vstack([chunk.X for chunk in chunks], format="csr")
    return _joined(chunks, X.toarray() if X.nnz > _MAX_DENSITY * X.shape[0] * X.shape[1] else X)


def open_table(path: FilePath, selection: Selection = AUTOMATIC, is_part: bool = False) -> Source:
    """A file that can be read many times. A part of the data may lack some chosen classes."""
    with reading(path):
        return _open(path, selection, is_part, 0 if is_part else _MAX_HELD_BYTES_OF_A_STREAM)


def table_of(source: Source) -> Table:
    with reading(source.grid.file.path):
        limits.check_dense(source.labels.rows, len(source.feature_names))
        X, chunks, end = np.empty((source.labels.rows, len(source.feature_names))), [], 0
        for chunk in _chunks(source):
            X[end : (end := end + len(chunk.X))] = chunk.X
            chunks.append(replace(chunk, X=X))
        return _joined(chunks, X[:end])


def chunks_of(source: Source) -> Iterator[Table]:
    """The rows of `table_of`, some megabytes at a time.

    No chunk is empty, and all have the same features and the same type of label.
    """
    with reading(source.grid.file.path):
        if len(source.feature_names) > limits.MAX_STREAMED_FEATURES:
            limits.check_dense(source.labels.rows, len(source.feature_names))
        yield from _chunks(source)


def require_two_classes(table: Table) -> None:
    classes = tuple(np.unique(table.y).tolist())
    if len(classes) != 2:
        advice = ". Choose two with --classes" if len(classes) > 2 else ""
        raise InputError(f"two classes are needed, but the data has {describe(classes)}{advice}")


def _open(path: FilePath, selection: Selection, is_part: bool, room: int) -> Source:
    grid = open_grid(InputFile(path), selection)
    layout, (label, features, weight) = grid.layout, choose_columns(grid, selection)
    limits.check_features(len(features), "the table")
    categorical = {*layout.nominal, *find_columns(layout, selection.categorical, "--categorical")}
    by_class = class_column(label, selection)
    used = features + [label] * (selection.task == "regress") + ([] if weight is None else [weight])
    numeric = {*used} - categorical
    grid.infer_types(NO_COLUMN if label in categorical else by_class, numeric, selection)
    first, texts = [by_class] * (by_class >= 0), [j for j in features if j not in layout.floats]
    held = _hold(grid, [*first, *used], room)
    batches = held or grid.batches([*first, *texts] or used[:1])
    rows, labels, tallies = scan(grid, batches, by_class, texts, categorical)
    if grid.sample and not selection.classes and not selection.labels_as_is:
        refuse_units_and_totals(labels, used, tallies, selection.drop_missing)
    classes = find_labels(labels, selection, is_part) if first else Levels([], {}, rows)
    categories = {j: find_categories(tally, j in categorical) for j, tally in tallies.items()}
    source = Source(grid, rows, label, features, classes, categories, selection, weight, held=held)
    limits.check_features(len(source.feature_names), "one-hot encoding")
    return source


def _hold(grid: Grid, columns: list[int], room: int) -> list[Batch]:
    """All rows of these columns, or none if they would take more than `room` bytes."""
    if 2 * grid.file.size > room or grid.format == "npz":  # which is in memory as it is
        return []
    held, room = [], min(room, _MAX_HELD_RATIO * grid.file.size + _MAX_HELD_BYTES_OF_A_STREAM)
    for batch in grid.batches(columns):
        held.append(replace(batch, records=None))
        room -= sum(it.nbytes for it in (batch.matrix, *batch.columns.values()) if it is not None)
        if room < 0:
            return []
    return held


def _chunks(source: Source) -> Iterator[Table]:
    start = end = dropped = 0
    waiting = last = None  # one chunk is held back, so that the last can count every dropped row
    for part in source.parts():
        if part.batch is not last:
            start, end, last = end, end + len(part.batch), part.batch
        if len(part.positions):
            if waiting:
                yield replace(waiting, dropped=dropped)
            rows = start + part.positions
            waiting = Table(part.X, part.codes, rows, source, 0, part.weights, part.targets)
        dropped += part.dropped
    assert waiting
    yield replace(waiting, dropped=dropped)


def _joined(chunks: list[Table], X: Floats) -> Table:
    columns = {
        name: np.hstack([getattr(it, name) for it in chunks])
        for name in ("codes", "rows", "weights", "targets")
        if getattr(chunks[0], name) is not None
    }
    return replace(chunks[-1], X=X, **columns)  # type: ignore[arg-type]
