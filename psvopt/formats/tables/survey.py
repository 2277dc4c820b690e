"""The first pass over a file: which labels there are, and which columns are text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.grid import NO_COLUMN, Batch, Grid

_PEEK_ROWS = 64


@dataclass
class Tally:
    """The distinct cells of a column: how often each occurs, and on which line first."""

    counts: dict[str, int] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)

    def add(self, batch: Batch, column: int) -> None:
        encoded = batch.text(column).dictionary_encode()
        codes = np.asarray(encoded.indices)
        # Codes are handed out in order of appearance, so their running maximum finds the firsts.
        firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(encoded.dictionary)))
        cells, counts = encoded.dictionary.to_pylist(), np.bincount(codes).tolist()
        for cell, count, line in zip(cells, counts, batch.lines[firsts].tolist(), strict=True):
            self.counts[cell] = self.counts.get(cell, 0) + count
            self.lines.setdefault(cell, line)


@dataclass(frozen=True)
class Survey:
    rows: int
    labels: Tally
    texts: dict[int, Tally]  # the feature columns in which there is no number


def survey(grid: Grid, label: int, features: Sequence[int], categorical: set[int]) -> Survey:
    undecided = [j for j in features if j not in categorical and j not in grid.layout.numeric]
    texts = {j: Tally() for j in _without_early_numbers(grid, undecided)}
    texts |= {j: Tally() for j in features if j in categorical}
    rows, labels = 0, Tally()
    for batch in grid.batches([j for j in (label, *texts) if j != NO_COLUMN]):
        rows += len(batch)
        if label != NO_COLUMN:
            labels.add(batch, label)
        _check_label_count(grid, label, labels)
        for j in list(texts):
            if j not in categorical and _has_number(grid, batch, j):
                del texts[j]
                continue
            texts[j].add(batch, j)
            cause = f"one-hot encoding {grid.layout.mention(j)} (see --ignore)"
            limits.check_features(len(texts[j].counts), cause)
    if not rows:
        raise InputError("there are no data rows")
    for column, tally in {label: labels, **texts}.items():
        grid.check_spelling(column, tally.lines)
    return Survey(rows, labels, texts)


def _without_early_numbers(grid: Grid, columns: list[int]) -> list[int]:
    """Most columns show a number at once, which spares the pass from reading them."""
    batch = next(grid.batches(columns), None) if columns else None
    if batch is None:
        return []
    columns = [j for j in columns if not batch.holds_numbers(j)]
    if not columns:
        return []
    cells = pa.concat_arrays([batch.text(j)[:_PEEK_ROWS] for j in columns])
    numeric = grid.layout.notation.is_number(cells).reshape(len(columns), -1).any(axis=1)
    return [columns[k] for k in np.flatnonzero(~numeric)]


def _has_number(grid: Grid, batch: Batch, column: int) -> bool:
    return bool(grid.layout.notation.is_number(pc.unique(batch.text(column))).any())


def _check_label_count(grid: Grid, label: int, labels: Tally) -> None:
    if len(labels.counts) > limits.MAX_CLASSES:
        raise InputError(
            f"the label, {grid.layout.mention(label)}, looks continuous: it has more values than "
            f"the limit of {limits.MAX_CLASSES:,} classes. Name the right column with --label"
        )
