"""Rows that people add to a table and that are no data: its units, and its totals."""

import re

import numpy as np

from psvopt.errors import InputError
from psvopt.formats.tables.scanning import Tally

_TOTAL = re.compile(r"(?i)(.* )?(sub)?totals?\b.*|(sum(me|a)?|gesamt|totale|mean|average):?")
_MIN_ROWS = 5  # with fewer, one may be the sum of the others by chance
_ROUNDING = 1e-3  # of a total as a spreadsheet shows it


def refuse_units_and_totals(labels: Tally, numeric: list[int], drop_missing: bool) -> None:
    """Such a row has no label, or stands at an end of the table with a label of its own."""
    grid, notation, first = labels.grid, labels.grid.layout.notation, labels.grid.sample[0].line
    gaps = {line for cell, line in labels.lines.items() if notation.is_missing(cell)}
    lone = {line for cell, line in labels.lines.items() if labels.counts[cell] == 1}
    suspects = (lone & {first, labels.last_line}) - gaps | (set() if drop_missing else gaps)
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
        is_named = line != first and any(map(_TOTAL.fullmatch, cells))
        is_totals = is_named or (is_sum and labels.counts.total() >= _MIN_ROWS)
        is_units = line == first and np.isnan(own).all() and any(cells[j] in words for j in numeric)
        if is_totals or is_units:
            way = "leave it out with --drop-missing" if line in gaps else "give --labels-as-is"
            raise InputError(
                f"{grid.unit} {line} looks like a row of {'units' if is_units else 'totals'} "
                f"({', '.join(words)[:60]}). Delete it{f', or {way}' * bool(is_sum)}"
            )
