"""One large file, cut down to the rows that `reduce` needs to see."""

from collections.abc import Callable, Iterator

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.cli.streams.parts import (
    forecast_from_first_chunk,
    numbered_rows,
    sample_with_every_class,
)
from psvopt.formats.tables.reading import Table, chunks_of, open_table, table_of
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.source import Source
from psvopt.reduction import forecast
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Progress
from psvopt.reduction.streams.rows import Options, Rows, joined
from psvopt.reduction.streams.screened import can_screen, candidates, survivors

_MOST_CELLS_WHOLE = 2**23


def read_candidates(
    path: str, selection: Selection, options: Options, progress: Progress
) -> tuple[Table, int]:
    """Rows on which `reduce` has the same outcome as on all chosen rows, and how many those are."""
    source = open_table(path, selection)
    is_small = source.labels.rows * len(source.feature_names) <= _MOST_CELLS_WHOLE
    if is_small or not can_screen(options):
        table = table_of(source)
        forecast.warn_if_most_stay(
            table.X, table.y, len(table.X), options["method"], options["kernel"]
        )
        return table, len(table.X)
    sample = sample_with_every_class(source)
    if len(sample.classes()) < 2:
        return _read(source, lambda chunks: _picked(chunks, sample.numbers), progress)
    forecast_from_first_chunk(source, source.labels.rows, options)
    try:
        screen = survivors([sample], options)
        return _read(source, lambda chunks: candidates(chunks, screen, options), progress)
    except NotSeparableError as error:
        # The rest is still read: a fault in the file matters more, and the rows are to be counted.
        clash = error.rows
        return _read(source, lambda chunks: _picked(chunks, clash), progress)


def _read(
    source: Source, choose: Callable[[Iterator[Rows]], Rows], progress: Progress
) -> tuple[Table, int]:
    count = dropped = 0

    def chunks() -> Iterator[Rows]:
        nonlocal count, dropped
        for chunk in chunks_of(source):
            count, dropped = count + len(chunk.X), chunk.dropped
            progress(count, source.labels.rows)
            yield numbered_rows(chunk)

    rows = choose(chunks())
    return Table(rows.X, rows.y, rows.numbers, source, dropped), count


def _picked(chunks: Iterator[Rows], numbers: Ints) -> Rows:
    return joined(chunk[np.isin(chunk.numbers, numbers)] for chunk in chunks)
