"""The first look at all rows: their labels, their text columns, and rows that are no data."""

import re
from collections import Counter
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.text import TextGrid
from psvopt.formats.tables.grid import NO_COLUMN, Batch, Grid

_TOTAL = re.compile(r"(?i)(.* )?(sub)?totals?\b.*|(sum(me|a)?|gesamt|totale|mean|average):?")
_MIN_ROWS_OF_A_SUM = 5  # with fewer, one may be the sum of the others by chance
_ROUNDING = 1e-3  # of a total as a spreadsheet shows it


class Tally:
    """The distinct cells of a column: how often each occurs, and on which line first."""

    def __init__(self, grid: Grid, column: int) -> None:
        self.grid, self.column = grid, column
        self.counts, self.lines = Counter[str](), dict[str, int]()
        self.last_line = self.total = 0  # of the table

    def add(self, batch: Batch) -> None:
        encoded = batch.text(self.column).dictionary_encode()
        codes = np.asarray(encoded.indices)
        # Codes are handed out in order of appearance, so their running maximum finds the firsts.
        firsts = np.searchsorted(np.maximum.accumulate(codes), np.arange(len(encoded.dictionary)))
        cells, counts = encoded.dictionary.to_pylist(), np.bincount(codes).tolist()
        for cell, count, line in zip(cells, counts, batch.lines[firsts].tolist(), strict=True):
            self.counts[cell] += count
            self.lines.setdefault(cell, line)

    def rows(self, cells: Iterable[str]) -> int:
        return sum(self.counts[cell] for cell in cells)

    def place(self, cell: str) -> str:
        return self.grid.place(self.lines[cell], self.column)


def scan(
    grid: Grid, batches: Iterable[Batch], label: int, columns: list[int], categorical: set[int]
) -> tuple[int, Tally, dict[int, Tally]]:
    """The number of rows, the labels, and the columns that are `categorical` or have no number."""
    labels, texts = Tally(grid, label), {j: Tally(grid, j) for j in columns}
    for batch in batches:
        labels.total, labels.last_line = labels.total + len(batch), int(batch.lines[-1])
        if label != NO_COLUMN:
            labels.add(batch)
        if len(labels.counts) > limits.MAX_CLASSES:
            raise InputError(
                f"the label, {grid.layout.mention(label)}, looks continuous: it has more values "
                f"than the limit of {limits.MAX_CLASSES:,} classes. Name the right one with --label"
                ", or train with --task regress"
            )
        for j in texts.keys() - categorical:
            if grid.layout.notation.is_number(pc.unique(batch.text(j))).any():
                del texts[j]
        for j, tally in texts.items():
            tally.add(batch)
            cause = f"one-hot encoding {grid.layout.mention(j)} (see --ignore)"
            limits.check_features(len(tally.counts), cause)
    if not labels.total:
        raise InputError("there are no data rows")
    if isinstance(grid, TextGrid) and grid.text.is_detected and grid.text.encoding == "cp1252":
        for tally in (labels, *texts.values()):
            _refuse_mojibake(grid, tally)
    return labels.total, labels, texts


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


def refuse_units_and_totals(
    labels: Tally, columns: list[int], texts: dict[int, Tally], drop_missing: bool
) -> None:
    """Such a row has no class, or stands at an end of the table with a class of its own."""
    numeric = [j for j in columns if j not in texts]
    common = {cell.strip() for it in texts.values() for cell, n in it.counts.items() if n > 1}
    grid, notation, first = labels.grid, labels.grid.layout.notation, labels.grid.sample[0].line
    gaps = {line for cell, line in labels.lines.items() if notation.is_missing(cell)}
    lone = {line for cell, line in labels.lines.items() if labels.counts[cell] == 1}
    ends = {first, labels.last_line}
    suspects = (lone & ends if labels.counts else ends) - gaps | (set() if drop_missing else gaps)
    if not numeric or not suspects:
        return
    sums, rows = np.zeros(len(numeric)), {}
    for batch in grid.batches(range(grid.layout.width)):
        numbers = np.array([notation.parse(batch.column(j))[0] for j in numeric])
        with np.errstate(all="ignore"):
            sums += np.nansum(numbers, axis=1)
        for k in np.flatnonzero(np.isin(batch.lines, list(suspects))).tolist():
            cells = [batch.text(j)[k].as_py().strip() for j in range(grid.layout.width)]
            rows[batch.lines[k]] = cells, numbers[:, k]
    for line, (cells, own) in rows.items():
        filled, words = np.isfinite(own), [cell for cell in cells if not notation.is_missing(cell)]
        is_sum = own[filled].any() and np.allclose(own[filled], sums[filled] / 2, _ROUNDING, 0)
        is_named = line != first and any(map(_TOTAL.fullmatch, {*cells} - common))
        is_totals = is_named or (is_sum and labels.total >= _MIN_ROWS_OF_A_SUM)
        is_units = line == first and np.isnan(own).all() and any(cells[j] in words for j in numeric)
        if is_totals or is_units:
            way = "leave it out with --drop-missing" if line in gaps else "give --labels-as-is"
            may_stay = bool(is_sum or not (labels.counts or is_units))
            raise InputError(
                f"{grid.unit} {line} looks like a row of {'units' if is_units else 'totals'} "
                f"({', '.join(words)[:60]}). Delete it{f', or {way}' * may_stay}"
            )
