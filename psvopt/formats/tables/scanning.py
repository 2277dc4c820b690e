"""The first look at all rows: which labels there are, and which columns are text."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.text import TextGrid
from psvopt.formats.tables.grid import NO_COLUMN, Batch, Grid


class Tally:
    """The distinct cells of a column: how often each occurs, and on which line first."""

    def __init__(self, grid: Grid, column: int) -> None:
        self.grid, self.column = grid, column
        self.counts, self.lines = Counter[str](), dict[str, int]()
        self.last_line = 0

    def add(self, batch: Batch) -> None:
        encoded = batch.text(self.column).dictionary_encode()
        codes = np.asarray(encoded.indices)
        # Codes are handed out in order of appearance, so their running maximum finds the firsts.
        firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(encoded.dictionary)))
        cells, counts = encoded.dictionary.to_pylist(), np.bincount(codes).tolist()
        for cell, count, line in zip(cells, counts, batch.lines[firsts].tolist(), strict=True):
            self.counts[cell] += count
            self.lines.setdefault(cell, line)
        self.last_line = int(batch.lines[-1])

    def rows(self, cells: Iterable[str]) -> int:
        return sum(self.counts[cell] for cell in cells)

    def place(self, cell: str) -> str:
        return self.grid.place(self.lines[cell], self.column)


def scan(
    grid: Grid, batches: Iterable[Batch], label: int, columns: list[int], categorical: set[int]
) -> tuple[int, Tally, dict[int, Tally]]:
    """The number of rows, the labels, and the columns that are `categorical` or have no number."""
    rows, labels, texts = 0, Tally(grid, label), {j: Tally(grid, j) for j in columns}
    for batch in batches:
        rows += len(batch)
        if label != NO_COLUMN:
            labels.add(batch)
        if len(labels.counts) > limits.MAX_CLASSES:
            raise InputError(
                f"the label, {grid.layout.mention(label)}, looks continuous: it has more values "
                f"than the limit of {limits.MAX_CLASSES:,} classes. Name the right one with --label"
            )
        for j in texts.keys() - categorical:
            if grid.layout.notation.is_number(pc.unique(batch.text(j))).any():
                del texts[j]
        for j, tally in texts.items():
            tally.add(batch)
            cause = f"one-hot encoding {grid.layout.mention(j)} (see --ignore)"
            limits.check_features(len(tally.counts), cause)
    if not rows:
        raise InputError("there are no data rows")
    if isinstance(grid, TextGrid) and grid.text.is_detected and grid.text.encoding == "cp1252":
        for tally in (labels, *texts.values()):
            _refuse_mojibake(grid, tally)
    return rows, labels, texts


def _refuse_mojibake(grid: TextGrid, tally: Tally) -> None:
    """One stray byte makes UTF-8 pass for Windows-1252, and a class would then have two names."""
    for cell in tally.counts:
        if not cell.isascii() and (meant := _as_utf8(cell)):
            stray = next((number for number, line in grid.text.lines() if not _as_utf8(line)), 1)
            raise InputError(
                f"line {stray} is not UTF-8, but {tally.place(cell)} has {meant!r} in UTF-8. "
                f"Mend line {stray}, or if {cell!r} is meant, give --encoding cp1252"
            )


def _as_utf8(text: str) -> str | None:
    other = text.encode("cp1252").decode(errors="replace")
    return None if "\N{REPLACEMENT CHARACTER}" in other else other
