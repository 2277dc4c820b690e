"""Several files as one data set, after the rows that a saved stream already holds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from psvopt.cli.streams.classes import absent_classes, require_unlike
from psvopt.cli.streams.features import common_names, placed
from psvopt.cli.streams.parts import FilePart, forecast_from_first_chunk, is_large, look_at
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.selection import Selection
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams import cluster
from psvopt.reduction.streams.backlog import with_backlog
from psvopt.reduction.streams.candidates import SAMPLE_ROWS, drops_in_parts, survivors
from psvopt.reduction.streams.forgetting import Forgotten
from psvopt.reduction.streams.passes import aggregate_in_passes, can_take_passes, in_turn
from psvopt.reduction.streams.rows import Rows, all_classes, joined, kept_by, reduce_rows
from psvopt.reduction.streams.samples import Sample
from psvopt.reduction.streams.spread import Spread
from psvopt.reduction.streams.stream import ORDER_FREE_METHODS, Stream, needs_spread

_T = TypeVar("_T")


@dataclass(frozen=True)
class Job:
    selection: Selection
    settings: Settings
    goes_on: bool  # further files may follow on another day
    on_dask: bool


@dataclass(frozen=True)
class ReducedFiles:
    stream: Stream
    added: list[FilePart]
    repeated: list[FilePart]  # left out, since the stream already has them
    starts: list[int]  # the number of each added file's first row


def reduce_files(parts: list[FilePart], job: Job, earlier: Stream | None) -> ReducedFiles:
    named = {part.path: part.features.names for part in parts}
    if earlier and earlier.features:
        named = {"the state": earlier.features, **named}
    names = common_names(named, parts[0].features)
    earlier = _widened(earlier, names) if earlier else _empty(names, job.settings)
    repeated = [part for part in parts if part.fingerprint in earlier.files]
    added = [part for part in parts if part not in repeated]
    starts = list(accumulate((part.n_rows for part in added), initial=earlier.n_rows))[:-1]
    files = _Files(added, starts, names, job)
    stream = _declared(earlier.followed_by(files.sampled(earlier.n_rows)), job)
    if not earlier.n_rows and parts[0].source:
        forecast_from_first_chunk(parts[0].source, stream.n_rows, job.settings)
    return ReducedFiles(files.join(earlier, stream), added, repeated, starts)


@dataclass(frozen=True)
class _Files:
    parts: list[FilePart]
    starts: list[int]
    names: tuple[str, ...]
    job: Job

    def sampled(self, first: int) -> Stream:
        """The files as a stream that holds only their samples, which show every class."""
        empty = _empty(self.names, self.job.settings)
        samples = [
            placed(part.sample, part.features.names, self.names).after(start - first)
            for part, start in zip(self.parts, self.starts, strict=True)
        ]
        return replace(
            empty,
            held=joined([empty.held, *samples]),
            n_rows=sum(part.n_rows for part in self.parts),
            classes=all_classes(sample.classes() for sample in samples),
            files=tuple(part.fingerprint for part in self.parts if part.fingerprint),
        )

    def join(self, earlier: Stream, sampled: Stream) -> Stream:
        """The stream with all rows in place of the samples, reduced."""
        is_exact = self.job.settings.method in ORDER_FREE_METHODS
        has_all_classes = len(sampled.classes) > 1 and not sampled.awaited
        is_many = self.job.on_dask or is_large(sampled.n_rows - earlier.n_rows, len(self.names))
        if can_take_passes(self.job.settings) and has_all_classes and is_many and self.parts:
            stream, count = self._in_passes(earlier, sampled)
        elif drops_in_parts(self.job.settings) and has_all_classes:
            stream, count = self._with_pilot(earlier, sampled)
        elif is_exact and self.job.goes_on:
            stream, count = self._in_turn(sampled)
        else:
            stream, count = self._at_once(earlier, sampled)
        left_out = sum(part.n_rows for part in self.parts) - count
        return replace(stream, n_left_out=earlier.n_left_out + left_out)

    def _in_passes(self, earlier: Stream, sampled: Stream) -> tuple[Stream, int]:
        sample = self._read(
            partial(Sample.of, n_rows=sampled.n_rows - earlier.n_rows), Sample.joined
        )
        if self.job.goes_on:
            return with_backlog(
                replace(sampled, held=earlier.held), self._read, sample
            ), sample.n_rows
        summary = aggregate_in_passes(self._read, sample, self.job.settings).summary
        reduction = summary.reduction
        return sampled.ended_by(reduction, summary.kept(), reduction.undecided), sample.n_rows

    def _read(self, work: Callable[[Rows], _T], combine: Callable[[Sequence[_T]], _T]) -> _T:
        places = zip(self.parts, self.starts, strict=True)
        readers = [partial(part.read, start, self.names) for part, start in places]
        if not self.job.on_dask:
            return in_turn((read(work, combine) for read in readers), combine)
        import dask

        steps = cluster.shared(work), cluster.shared(combine)
        tasks = [dask.delayed(read, "psvopt-pass")(*steps) for read in readers]
        return combine(cluster.gathered(tasks, combine))

    def _with_pilot(self, earlier: Stream, sampled: Stream) -> tuple[Stream, int]:
        settings = self.job.settings
        held, count = survivors([sampled.held], settings), 0
        if self.job.on_dask and self.parts:
            merge = partial(_survivors, cluster.for_tasks(settings))
            held, count = merge(cluster.gathered(self._tasks(cluster.shared(held)), merge))
        else:
            for part, start in zip(self.parts, self.starts, strict=True):
                held, chosen = part.candidates(held, start, self.names, settings)
                count += chosen
        closed = sampled.closed or len(held) < len(earlier.held) + count
        return replace(sampled, held=held, closed=closed).reduced(), count

    def _tasks(self, pilot: object) -> list[object]:
        import dask

        common: dict[str, Any] = {
            "names": self.names,
            "settings": cluster.for_tasks(self.job.settings),
        }
        return [
            dask.delayed(partial(part.candidates, **common), "psvopt-candidates")(pilot, start)
            for part, start in zip(self.parts, self.starts, strict=True)
        ]

    def _in_turn(self, sampled: Stream) -> tuple[Stream, int]:
        """For a stream that waits for a class, against which no pilot can be made."""
        stream, count = sampled, 0  # with the samples, no class of the files comes late
        for chunk in self._chunks():
            stream = replace(stream, held=joined([stream.held, chunk])).reduced()
            count += len(chunk)
        return stream if count else stream.reduced(), count

    def _at_once(self, earlier: Stream, sampled: Stream) -> tuple[Stream, int]:
        limits.check_dense(sum(part.n_rows for part in self.parts), len(self.names))
        rows, settings = joined([earlier.held[:0], *self._chunks()]), self.job.settings
        if not self.job.goes_on:
            reduction = reduce_rows(rows, settings)
            kept, undecided = kept_by(reduction, rows.numbers), rows.numbers[reduction.undecided]
            return sampled.ended_by(reduction, kept, undecided), len(rows)
        spread = earlier.spread + Spread.of(rows.X) if needs_spread(settings) else earlier.spread
        forgotten = earlier.forgotten and earlier.forgotten + Forgotten.nothing_of(rows)
        held = joined([earlier.held, rows.weighted()])
        stream = replace(sampled, held=held, spread=spread, forgotten=forgotten)
        return stream.reduced() if len(rows) else earlier, len(rows)

    def _chunks(self) -> Iterator[Rows]:
        for part, start in zip(self.parts, self.starts, strict=True):
            yield from part.chunks(start, self.names)


def look_at_all(paths: Sequence[str], job: Job) -> list[FilePart]:
    most = SAMPLE_ROWS // len(paths)
    look = partial(
        look_at, selection=job.selection, most=most, remember=job.goes_on, travels=job.on_dask
    )
    if not job.on_dask:
        return list(map(look, paths))
    import dask

    # A worker has its own working folder.
    tasks = [dask.delayed(look, "psvopt-sample")(str(Path(path).absolute())) for path in paths]
    return list(dask.compute(*tasks))


def _survivors(settings: Settings, parts: Sequence[tuple[Rows, int]]) -> tuple[Rows, int]:
    return survivors([rows for rows, _ in parts], settings), sum(count for _, count in parts)


def _declared(stream: Stream, job: Job) -> Stream:
    if not job.selection.labels_as_is:
        require_unlike(stream.classes)
    absent = absent_classes(job.selection.classes or (), stream.classes)
    if absent and not job.goes_on:
        raise InputError(f"--classes {absent[0]}: no file has such a class")
    if absent:
        stream = stream.declaring((*stream.classes, *stream.awaited, *absent))
    stream.require_declared()
    return replace(stream, settings=job.settings)


def _empty(names: tuple[str, ...], settings: Settings) -> Stream:
    rows = Rows.of(np.zeros((0, len(names))), [])
    return Stream.of_rows(rows, settings, names)


def _widened(stream: Stream, names: tuple[str, ...]) -> Stream:
    if not stream.features:
        return stream
    held, kept = (placed(rows, stream.features, names) for rows in (stream.held, stream.kept))
    forgotten = stream.forgotten and replace(
        stream.forgotten,
        origin=np.pad(stream.forgotten.origin, (0, len(names) - len(stream.features))),
        centroids=placed(stream.forgotten.centroids, stream.features, names),
    )
    return replace(stream, held=held, kept=kept, features=names, forgotten=forgotten)
