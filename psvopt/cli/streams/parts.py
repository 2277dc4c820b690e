"""One data file as a part of a reduction in parts."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, TypeVar

import numpy as np

from psvopt.cli.streams.features import Features, placed
from psvopt.formats.tables.reading import Table, chunks_of, open_table
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.source import Source
from psvopt.reduction import forecast
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.candidates import SAMPLE_ROWS, candidates, sample_of
from psvopt.reduction.streams.passes import in_turn
from psvopt.reduction.streams.rows import ChangedError, Rows, joined

_HELD_IN_MEMORY = ("npz", "xlsx")
_MOST_CELLS_WHOLE = 2**23
_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class FilePart:
    """What a first look at a file shows. Without `source` it is small, and can travel."""

    path: str
    selection: Selection
    n_rows: int
    features: Features
    sample: Rows
    fingerprint: str
    description: str
    source: Source | None

    def opened(self) -> Source:
        source = self.source or open_table(self.path, self.selection, is_part=True)
        if source.n_rows != self.n_rows or Features.of(source) != self.features:
            raise ChangedError
        return source

    def chunks(self, start: int, names: tuple[str, ...]) -> Iterator[Rows]:
        """The chosen rows, numbered from `start`, with a column for each of the `names`."""
        source = self.opened()
        for chunk in chunks_of(source) if source.labels.rows else ():
            yield placed(numbered_rows(chunk), self.features.names, names).after(start)

    def read(
        self,
        start: int,
        names: tuple[str, ...],
        work: Callable[[Rows], _T],
        combine: Callable[[Sequence[_T]], _T],
    ) -> _T:
        """`work` on each chunk, combined. A file with no chosen row counts as one empty chunk."""
        nothing = Rows.of(np.zeros((0, len(names))), [])
        return in_turn(map(work, chain([nothing], self.chunks(start, names))), combine)

    def candidates(
        self, pilot: Rows, start: int, names: tuple[str, ...], settings: Settings
    ) -> tuple[Rows, int]:
        """What is kept of this file and the pilot, and how many rows were chosen."""
        sizes = []

        def counted(rows: Rows) -> Rows:
            sizes.append(len(rows))
            return rows

        return candidates(map(counted, self.chunks(start, names)), pilot, settings), sum(sizes)


def look_at(path: str, selection: Selection, most: int, remember: bool, travels: bool) -> FilePart:
    """`most` limits the sample. Only a file to `remember` is read once more, for its hash."""
    source = open_table(path, selection, is_part=True)
    mark = _fingerprint(source, selection) if remember else ""
    sample, features = sample_with_every_class(source, most), Features.of(source)
    description = Table(sample.X, sample.y, sample.numbers, source, 0).describe()
    part = FilePart(path, selection, source.n_rows, features, sample, mark, description, source)
    is_heavy = source.grid.format in _HELD_IN_MEMORY and path != "-"
    return replace(part, source=None) if travels or is_heavy else part


def sample_with_every_class(source: Source, most: int = SAMPLE_ROWS) -> Rows:
    """The file is read only as far as the first rows of its last class."""
    samples = [Rows.of(np.zeros((0, len(source.feature_names))), [])]
    unseen: set[Any] = set(source.labels.classes.tolist())
    for chunk in chunks_of(source) if unseen else ():
        sample = sample_of(numbered_rows(chunk), most)
        if unseen.intersection(sample.classes()):
            samples.append(sample)
            unseen.difference_update(sample.classes())
        if not unseen:
            break
    return joined(samples)


def forecast_from_first_chunk(source: Source, count: int, settings: Settings) -> None:
    """`count` is the number of rows in all. The sample for a pilot is too small to judge by."""
    if forecast.is_wide(count, len(source.feature_names)):
        for chunk in islice(chunks_of(source), 1):
            forecast.warn_if_most_stay(chunk.X, chunk.y, count, settings)


def is_large(n_rows: int, width: int) -> bool:
    """Whether it pays to read the rows several times, and not to hold them."""
    return n_rows * width > _MOST_CELLS_WHOLE


def numbered_rows(chunk: Table) -> Rows:
    return Rows(chunk.X, chunk.y, chunk.rows, chunk.weights)


def _fingerprint(source: Source, selection: Selection) -> str:
    """The same bytes with other classes chosen are other rows."""
    digest = hashlib.sha256(json.dumps(sorted(selection.classes or ())).encode())
    with source.grid.file.open() as stream:
        while block := stream.read(2**22):
            digest.update(block)
    return digest.hexdigest()
