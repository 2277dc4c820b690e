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
from psvopt.reduction.settings import Progress, Settings
from psvopt.reduction.streams.candidates import candidates, drops_in_parts, survivors
from psvopt.reduction.streams.rows import Rows, joined

_MOST_CELLS_WHOLE = 2**23


def read_candidates(
    path: str, selection: Selection, settings: Settings, progress: Progress
) -> tuple[Table, int]:
    """Rows on which `reduce` has the same outcome as on all chosen rows, and how many those are."""
    source = open_table(path, selection)
    is_small = source.labels.rows * len(source.feature_names) <= _MOST_CELLS_WHOLE
    if is_small or not drops_in_parts(settings):
        table = table_of(source)
        forecast.warn_if_most_stay(table.X, table.y, len(table.X), settings)
        return table, len(table.X)
    sample = sample_with_every_class(source)
    if len(sample.classes()) < 2:
        return _read(source, lambda chunks: _picked(chunks, sample.numbers), progress)
    forecast_from_first_chunk(source, source.labels.rows, settings)
    try:
        pilot = survivors([sample], settings)
        return _read(source, lambda chunks: candidates(chunks, pilot, settings), progress)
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
