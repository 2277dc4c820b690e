"""One data file, reduced whole or, if it is large and the method allows, a chunk at a time."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import TypeVar

from psvopt.cli.progress import Meter
from psvopt.cli.streams.parts import (
    forecast_from_first_chunk,
    is_large,
    numbered_rows,
    sample_with_every_class,
)
from psvopt.formats.tables.reading import Table, chunks_of, table_of
from psvopt.formats.tables.source import Source
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.candidates import candidates, drops_in_parts, survivors
from psvopt.reduction.streams.passes import aggregate_in_passes, can_take_passes, in_turn
from psvopt.reduction.streams.rows import Rows, reduce_rows
from psvopt.reduction.streams.samples import Sample
from psvopt.reduction.streams.stream import Stream

_T = TypeVar("_T")


class DataFile:
    """What is known of a file grows as it is read."""

    def __init__(self, source: Source, meter: Meter) -> None:
        self.source, self.meter, self.passes = source, meter, 0
        self._seen: tuple[Table, int] | None = None

    @cached_property
    def whole(self) -> Table:
        table = table_of(self.source)
        self._seen = table, len(table.X)
        return table

    def described(self) -> tuple[str, int]:
        """What was understood, and the number of chosen rows. Both need one whole reading."""
        if self._seen is None:
            deque(self.chunks(), 0)
        assert self._seen is not None
        return self._seen[0].describe(), self._seen[1]

    def chunks(self) -> Iterator[Rows]:
        self.passes += 1
        self.meter.begin(f"reading, pass {self.passes}")
        first, count = None, 0
        for chunk in chunks_of(self.source):
            first, count = first or chunk, count + len(chunk.X)
            self.meter(count, self.source.labels.rows)
            yield numbered_rows(chunk)
        assert first is not None
        self._seen = replace(first, dropped=chunk.dropped), count

    def read(self, work: Callable[[Rows], _T], combine: Callable[[Sequence[_T]], _T]) -> _T:
        return in_turn(map(work, self.chunks()), combine)

    def takes_chunks(self, settings: Settings) -> bool:
        is_able = drops_in_parts(settings) or can_take_passes(settings)
        return is_able and is_large(self.source.labels.rows, len(self.source.feature_names))

    def aggregated(self, settings: Settings) -> tuple[Reduction, Stream]:
        sample = self.read(partial(Sample.of, n_rows=self.source.labels.rows), Sample.joined)
        summary = aggregate_in_passes(self.read, sample, settings).summary
        reduction, kept = summary.reduction, summary.kept()
        return reduction, Stream.of_kept(
            reduction, kept, reduction.undecided, settings, sample.n_rows
        )

    def candidates(self, settings: Settings) -> tuple[Reduction, Rows]:
        """The reduction of the rows that no chunk could drop, and those rows."""
        sample = sample_with_every_class(self.source)
        forecast_from_first_chunk(self.source, self.source.labels.rows, settings)
        rows = candidates(self.chunks(), survivors([sample], settings), settings)
        return reduce_rows(rows, settings), rows
