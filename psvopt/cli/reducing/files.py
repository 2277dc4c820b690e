"""Data files as one source of rows, numbered on from file to file."""

import hashlib
import json
import operator
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

from psvopt._base.progress import Meter
from psvopt.cli.reducing.features import Features, numbered_rows, placed
from psvopt.data.chunks import ChangedError, Combine, Rows, folded, joined
from psvopt.errors import InputError, UnprovedError
from psvopt.formats.tables import limits
from psvopt.formats.tables.reading import open_table
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.table import Table, chunks_of, table_of
from psvopt.reduction.streams.sampling import PILOT_ROWS, Sample, pilot_of

_T = TypeVar("_T")
_HELD_IN_MEMORY = ("npz", "xlsx")
_SECONDS_TO_CONNECT = 10


@dataclass(eq=False)
class File:
    """What opening a file shows. Without `source` it is small, and can travel."""

    path: str
    selection: Selection
    source: Source | None
    n_rows: int
    n_chosen: int  # by their classes, until a whole reading also shows the missing values
    classes: list[Any]
    features: Features
    fingerprint: str = ""
    description: str = ""
    start: int = 0  # the number of its first row, and the features, among all files
    names: tuple[str, ...] = ()

    @classmethod
    def open(cls, path: str, selection: Selection, is_part: bool = False) -> "File":
        source = open_table(path, selection, is_part)
        counts, classes = (source.n_rows, source.labels.rows), source.labels.classes.tolist()
        return cls(path, selection, source, *counts, classes, Features.of(source))

    @classmethod
    def open_part(cls, path: str, selection: Selection, remember: bool, travels: bool) -> "File":
        """One of many. Only a file to `remember` is read once more, for its hash."""
        file = cls.open(path, selection, is_part=True)
        source, none = file.opened(), Rows.empty(len(file.features.names))
        first = next(file.tables(), Table(none.X, none.numbers, none.numbers, source, 0))
        is_heavy = source.grid.format in _HELD_IN_MEMORY and path != "-"
        return replace(
            file,
            source=None if travels or is_heavy else source,
            fingerprint=_fingerprint(source, selection) if remember else "",
            description=first.describe(),
        )

    def opened(self) -> Source:
        source = self.source or open_table(self.path, self.selection, is_part=True)
        if source.n_rows != self.n_rows or Features.of(source) != self.features:
            raise ChangedError
        return source

    def tables(self) -> Iterator[Table]:
        first, count = None, 0
        for chunk in chunks_of(self.opened()) if self.n_chosen else ():
            first, count = first or chunk, count + len(chunk.X)
            yield chunk
        if first:
            self.description = replace(first, dropped=chunk.dropped).describe()
            self.n_chosen = count

    def table(self) -> Table:
        table = table_of(self.opened())
        self.description, self.n_chosen = table.describe(), len(table.X)
        return table

    def rows_of(self, table: Table) -> Rows:
        return placed(numbered_rows(table), self.features.names, self.names).after(self.start)

    def chunks(self) -> Iterator[Rows]:
        return map(self.rows_of, self.tables())

    def pilot(self, most: int) -> Rows:
        """The file is read only as far as the first rows of its last class."""
        samples, unseen = list[Rows](), set(self.classes)
        for chunk in self.chunks():
            sample = pilot_of(chunk, most)
            if not samples or unseen.intersection(sample.classes()):
                samples.append(sample)
                unseen.difference_update(sample.classes())
            if not unseen:
                break
        return joined(samples)

    def describe(self) -> str:
        """A lone file is read to its end: a fault there matters more than any other news."""
        if not self.description:
            deque(self.tables(), 0)
        return self.description


@dataclass(eq=False)
class Files:
    """The rows have a column for each of the `names`, and the first has the number `first`."""

    files: list[File]
    names: tuple[str, ...]
    first: int
    is_distributed: bool
    meter: Meter
    passes: int = 0

    def __post_init__(self) -> None:
        self.end = self.first
        for file in self.files:
            file.start, file.names, self.end = self.end, self.names, self.end + file.n_rows
        self.with_rows = [file for file in self.files if file.n_chosen]

    @property
    def n_chosen(self) -> int:
        return sum(file.n_chosen for file in self.files)

    @property
    def size(self) -> int:
        return self.n_chosen * len(self.names)

    @cached_property
    def tables(self) -> list[Table]:
        limits.check_dense(self.n_chosen, len(self.names))
        return [file.table() for file in self.with_rows]

    def whole(self) -> Rows:
        rows = list(map(File.rows_of, self.with_rows, self.tables))
        self.meter.begin("reducing")
        return joined([Rows.empty(len(self.names)), *rows])

    def head(self) -> Iterator[Table]:
        """The first chunk, if it is at hand."""
        return islice(chain.from_iterable(it.tables() for it in self.files[:1] if it.source), 1)

    def pilot(self) -> Rows:
        draw = partial(File.pilot, most=PILOT_ROWS // max(len(self.files), 1))
        return joined([Rows.empty(len(self.names)), *self._each(draw, joined)])

    def sample(self) -> Sample:
        return Sample.joined(self.gather(partial(Sample.of, n_rows=self.n_chosen), Sample.joined))

    def gather(
        self, work: Callable[[Rows], _T], combine: Combine[_T], min_cells: int = 0
    ) -> list[_T]:
        self.passes += 1
        self.meter.begin(f"reading, pass {self.passes}")
        fold = partial(_folded, work, combine, min_cells)
        if self.is_distributed:
            return self._each(lambda file: combine(fold(file.chunks())), combine)
        return fold(self._metered())

    def _metered(self) -> Iterator[Rows]:
        for chunk in chain.from_iterable(map(File.chunks, self.files)):
            self.meter(int(chunk.numbers[-1]) - self.first, self.end - self.first)
            yield chunk

    def _each(self, work: Callable[[File], _T], combine: Combine[_T]) -> list[_T]:
        if not self.is_distributed:
            return list(map(work, self.with_rows))
        import dask

        from psvopt.reduction.streams.partitions import gathered, shared

        call, once = dask.delayed(operator.call, "psvopt-pass"), shared(work)
        return gathered([call(once, shared(file)) for file in self.with_rows], combine)


@contextmanager
def connected(address: str) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("--scheduler needs Dask: install psvopt with the extra `dask`") from None
    try:
        client = Client(address, timeout=_SECONDS_TO_CONNECT)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            yield
        except (KilledWorker, CancelledError) as error:
            raise UnprovedError(f"the cluster did not finish: {error}") from None


def open_parts(
    paths: Sequence[str], selection: Selection, remember: bool, on_dask: bool
) -> list[File]:
    look = partial(File.open_part, selection=selection, remember=remember, travels=on_dask)
    if not on_dask:
        return list(map(look, paths))
    import dask

    # A worker has its own working folder.
    tasks = [dask.delayed(look, "psvopt-open")(str(Path(path).absolute())) for path in paths]
    return list(dask.compute(*tasks))


def _folded(
    work: Callable[[Rows], _T], combine: Combine[_T], min_cells: int, chunks: Iterator[Rows]
) -> list[_T]:
    def batch(first: Rows) -> Rows:
        parts = [first]
        while sum(it.X.size for it in parts) < min_cells and (chunk := next(chunks, None)):
            parts.append(chunk)
        return joined(parts)

    return folded(map(work, map(batch, chunks)), combine)


def _fingerprint(source: Source, selection: Selection) -> str:
    """The same bytes with other classes chosen are other rows."""
    digest = hashlib.sha256(json.dumps(sorted(selection.classes or ())).encode())
    with source.grid.file.open() as stream:
        while block := stream.read(2**22):
            digest.update(block)
    return digest.hexdigest()
