"""Reading a data file, whole or in chunks."""

import re
import shlex
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.files.atomic import FilePath
from psvopt._base.text import listed
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import Batch
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.formats.tables.source import Source, open_source, reading

_ROWS_TO_JUDGE_BY = 1000
_NAME_OF_A_KEY = re.compile(r"(?i:(.*[\W_])?id|idx|index|row|no\.?|nr\.?|#)|.*[a-z]I[Dd]")
_NAME_OF_WEIGHTS = re.compile(r"(sample_)?weight(_\d+)?")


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
        return f"{self._describe_file()}\n{self._describe_columns()}"

    def _describe_file(self) -> str:
        layout, used = self.source.grid.layout, {self.source.label, *self.source.features}
        facts = [self.source.grid.title, _count(self.source.n_rows, "row"), *layout.notes]
        if layout.notation.decimal == ",":
            facts.append("decimal commas")
        facts += [
            f"{layout.mention(j)} left out ({why})"
            for j, why in layout.unused.items()
            if j not in used
        ]
        if self.dropped:
            facts.append(f"{_count(self.dropped, 'row')} dropped for missing values")
        return f"Format: {', '.join(facts)}."

    def _describe_columns(self) -> str:
        source, name = self.source, self.source.grid.layout.name
        classes = source.labels.classes.tolist()
        columns = self._list_columns(source.features)
        if source.categories:
            columns += f"; one-hot: {self._list_columns(sorted(source.categories))}"
        for j in self._row_counters():
            flag = f"--ignore {self._as_argument(j)}"
            columns += f"; {name(j)} seems to number the rows, so leave it out with {flag}"
        last = source.grid.layout.width - 1
        if source.weight is not None:
            columns += f"; weights: {name(source.weight)}"
        elif _NAME_OF_WEIGHTS.fullmatch(name(last)) and last in (source.label, *source.numeric):
            columns += f"; if {name(last)} holds the rows' weights, give --weight {name(last)}"
        return (
            f"Label: {self.label_name}; {_count(len(classes), 'class')} ({listed(classes)}); "
            f"{_count(len(self.feature_names), 'feature')} ({columns})."
        )

    def _row_counters(self) -> Iterator[int]:
        """The features that rise by 1 from row to row, or are distinct and named like a key."""
        source, layout = self.source, self.source.grid.layout
        sample = slice(None, None, 1 + len(self.X) // _ROWS_TO_JUDGE_BY)
        X, rows = self.X[sample], self.rows[sample]
        is_named = layout.names and source.grid.format != "libsvm"
        fewest = 4 if is_named else 10  # with fewer rows, a column may rise by chance
        for j, k in source.offsets.items():
            if j in source.categories or len(X) < 2 or X[0, k] % 1:
                continue
            is_key = _NAME_OF_A_KEY.fullmatch(layout.name(j)) and not (X[:, k] % 1).any()
            rises = len(X) >= fewest and not np.ptp(X[:, k] - rows)
            if rises or (is_key and len(set(X[:, k])) == len(X)):
                yield j

    def _as_argument(self, column: int) -> str:
        names = self.source.grid.layout.names
        is_usable = names and names.count(names[column]) == 1 and names[column][:1] not in "-"
        return shlex.quote(names[column]) if names and is_usable else str(column)

    def _list_columns(self, columns: list[int]) -> str:
        layout = self.source.grid.layout
        if layout.names or len(columns) == 1:
            return listed([layout.name(j) for j in columns], 8)
        if columns == list(range(columns[0], columns[-1] + 1)):
            return f"columns {columns[0]} to {columns[-1]}"
        return f"columns {listed(columns)}"


def read_table(path: FilePath, selection: Selection = AUTOMATIC) -> Table:
    """All the chosen rows. The path ``-`` is standard input."""
    return table_of(open_table(path, selection))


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


def _chunks(source: Source) -> Iterator[Table]:
    start = dropped = 0
    held = None  # one chunk is held back, so that the last can count every dropped row
    for batch in _ahead(source.grid.batches(source.columns)):
        for part in source.encode(batch):
            if len(part.positions):
                if held:
                    yield replace(held, dropped=dropped)
                y = source.labels.classes[part.codes]
                held = Table(part.X, y, start + part.positions, source, 0, part.weights)
            dropped += part.dropped
        start += len(batch)
    source.grid.file.check_unchanged()
    if not held:
        raise InputError("every row has a missing value. Leave columns out with --ignore")
    yield replace(held, dropped=dropped)


def _ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read the next batch on another thread while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        batch = next(batches, None)
        while batch is not None:
            following = pool.submit(next, batches, None)
            yield batch
            batch = following.result()


def _count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{plural * (number != 1)}"


def require_two_classes(table: Table) -> None:
    classes = tuple(np.unique(table.y).tolist())
    if len(classes) != 2:
        advice = ". Choose two with --classes" if len(classes) > 2 else ""
        raise InputError(f"two classes are needed, but the data has {describe(classes)}{advice}")
