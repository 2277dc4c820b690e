"""Reading a data file, whole or in chunks."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints
from psvopt._base.files.atomic import FilePath
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import Batch
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.formats.tables.source import Encoded, Source, open_source, reading
from psvopt.formats.tables.summary import describe_columns, describe_file

_MOST_DENSITY = 0.1


@dataclass(frozen=True, eq=False)
class Table:
    """The chosen rows of a data file, or a chunk of them."""

    X: Floats
    y: NDArray[Any]
    rows: Ints  # each row's number among all the data rows of the file, from 0
    source: Source
    dropped: int  # rows left out for a missing value; in a stream, up to this chunk
    weights: Floats | None = None  # if a column holds them

    @property
    def feature_names(self) -> list[str]:
        return self.source.feature_names

    @property
    def label_name(self) -> str:
        return self.source.grid.layout.name(self.source.label)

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


def read_table(path: FilePath, selection: Selection = AUTOMATIC) -> Table:
    """All the chosen rows. The path ``-`` is standard input."""
    return table_of(open_table(path, selection))


def read_compactly(path: FilePath, selection: Selection = AUTOMATIC) -> Table:
    """As `read_table`, but the `X` of a wide LIBSVM file that is mostly zeros is sparse."""
    source = open_table(path, selection)
    if source.grid.format != "libsvm" or len(source.feature_names) <= limits.MAX_STREAMED_FEATURES:
        return table_of(source)
    with reading(path):
        parts = [replace(chunk, X=sparse.csr_array(chunk.X)) for chunk in _chunks(source)]
    X = sparse.vstack([part.X for part in parts], format="csr")
    y, rows = np.concatenate([it.y for it in parts]), np.concatenate([it.rows for it in parts])
    weighed = [it.weights for it in parts if it.weights is not None]
    weights = np.concatenate(weighed) if weighed else None
    is_dense = X.nnz > _MOST_DENSITY * X.shape[0] * X.shape[1]
    return replace(parts[-1], X=X.toarray() if is_dense else X, y=y, rows=rows, weights=weights)


def table_of(source: Source) -> Table:
    with reading(source.grid.file.path):
        most, width = source.labels.rows, len(source.feature_names)
        limits.check_dense(most, width)
        X, rows = np.empty((most, width)), np.empty(most, np.int64)
        y = np.empty(most, source.labels.classes.dtype)
        weights, end = None if source.weight is None else np.empty(most), 0
        for chunk in _chunks(source):
            start, end = end, end + len(chunk.rows)
            X[start:end], y[start:end], rows[start:end] = chunk.X, chunk.y, chunk.rows
            if weights is not None:
                weights[start:end] = chunk.weights
        weights = None if weights is None else weights[:end]
        return Table(X[:end], y[:end], rows[:end], source, chunk.dropped, weights)


def read_chunks(path: FilePath, selection: Selection = AUTOMATIC) -> Iterator[Table]:
    """The rows of `read_table`, some megabytes at a time.

    No chunk is empty, and all have the same features and the same type of label.
    """
    yield from chunks_of(open_table(path, selection))


def open_table(path: FilePath, selection: Selection = AUTOMATIC, is_part: bool = False) -> Source:
    """A file that can be read many times. A part of the data may lack some chosen classes."""
    with reading(path):
        return open_source(path, selection, is_part)


def chunks_of(source: Source) -> Iterator[Table]:
    with reading(source.grid.file.path):
        if len(source.feature_names) > limits.MAX_STREAMED_FEATURES:
            limits.check_dense(source.labels.rows, len(source.feature_names))
        yield from _chunks(source)


def parts_of(source: Source, columns: Sequence[int]) -> Iterator[tuple[Batch, Encoded]]:
    """Each part of the rows, and the batch that it lies in. Some parts may be empty, not all."""
    count = 0
    for batch in _ahead(source.grid.batches(columns)):
        for part in source.encode(batch):
            count += len(part.positions)
            yield batch, part
    source.grid.file.check_unchanged()
    if not count:
        raise InputError("every row has a missing value. Leave columns out with --ignore")


def _chunks(source: Source) -> Iterator[Table]:
    start = end = dropped = 0
    held = last = None  # one chunk is held back, so that the last can count every dropped row
    for batch, part in parts_of(source, source.columns):
        if batch is not last:
            start, end, last = end, end + len(batch), batch
        if len(part.positions):
            if held:
                yield replace(held, dropped=dropped)
            y = source.labels.classes[part.codes]
            held = Table(part.X, y, start + part.positions, source, 0, part.weights)
        dropped += part.dropped
    assert held
    yield replace(held, dropped=dropped)


def _ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read the next batch on another thread while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        batch = next(batches, None)
        while batch is not None:
            following = pool.submit(next, batches, None)
            yield batch
            batch = following.result()


def require_two_classes(table: Table) -> None:
    classes = tuple(np.unique(table.y).tolist())
    if len(classes) != 2:
        advice = ". Choose two with --classes" if len(classes) > 2 else ""
        raise InputError(f"two classes are needed, but the data has {describe(classes)}{advice}")
