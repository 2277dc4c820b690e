"""The first look at all rows: their labels, their text columns, and rows that are no data."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.formats.text import TextGrid
from psvopt.formats.tables.grid import NO_COLUMN, Batch
from psvopt.formats.tables.labels import Levels, Tally
from psvopt.formats.tables.source import Source

_TOTAL = re.compile(r"(?i)(.* )?(sub)?totals?\b.*|(sum(me|a)?|gesamt|totale|mean|average):?")
_MIN_ROWS_OF_A_SUM = 5  # with fewer, one may be the sum of the others by chance
_ROUNDING = 1e-3  # of a total as a spreadsheet shows it


def scan(
    source: Source, categorical: set[int], room: int = 0
) -> tuple[Source, Tally, dict[int, Tally]]:
    """The source with its rows counted, its labels, and the features that are text.

    Those are the `categorical` ones, and any with no number. Cells are held in `room` bytes.
    """
    grid, label, selection = source.grid, source.class_column, source.selection
    numeric = {*source.numeric} - categorical
    grid.infer_types(NO_COLUMN if label in categorical else label, numeric, selection)
    layout, labels = grid.layout, Tally(grid, label)
    layout.allows_gaps = selection.drop_missing or selection.fill_missing
    unfilled = {source.target, source.weight} if selection.fill_missing else set()
    layout.floats = frozenset(numeric & layout.numeric - unfilled)
    texts = {j: Tally(grid, j) for j in source.features if j not in layout.floats}
    are_rows_chosen = selection.classes or selection.labels_as_is or not source.needs_labels
    may_have_totals = grid.sample and not are_rows_chosen
    # With no classes to show that the last row is data, any of its cells may call it a total.
    everything = [*range(layout.width)]
    columns = everything if may_have_totals and label == NO_COLUMN else source.columns
    held, rows, last_line = grid.hold(columns, room), 0, 0
    tallied = [j for j in (label, *texts) if j != NO_COLUMN]
    for batch in held or grid.batches(tallied or columns[:1]):
        rows, last_line = rows + len(batch), int(batch.lines[-1])
        if label != NO_COLUMN:
            labels.add(batch)
        if len(labels.counts) > limits.MAX_CLASSES:
            raise InputError(
                f"the label, {layout.mention(label)}, looks continuous: it has more values "
                f"than the limit of {limits.MAX_CLASSES:,} classes. Name the right one with --label"
                ", or train with --task regress"
            )
        for j in texts.keys() - categorical:
            if layout.notation.is_number(pc.unique(batch.text(j))).any():
                del texts[j]
        for j, tally in texts.items():
            tally.add(batch)
            cause = f"one-hot encoding {layout.mention(j)} (see --ignore)"
            limits.check_features(len(tally.counts), cause)
    if not rows:
        raise InputError("there are no data rows")
    if isinstance(grid, TextGrid) and grid.text.is_detected and grid.text.encoding == "cp1252":
        for tally in (labels, *texts.values()):
            _refuse_mojibake(grid, tally)
    source = replace(source, n_rows=rows, labels=Levels([], {}, rows), held=held)
    if may_have_totals:
        whole = held if held and len(columns) == len(everything) else grid.batches(everything)
        _refuse_units_and_totals(source, whole, labels, texts, last_line)
    return source, labels, texts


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


def _refuse_units_and_totals(
    source: Source, batches: Iterable[Batch], labels: Tally, texts: dict[int, Tally], last_line: int
) -> None:
    """Such a row has no class, or stands at an end of the table with a class of its own."""
    grid, notation, first = source.grid, source.grid.layout.notation, source.grid.sample[0].line
    numeric = [j for j in source.numeric if j not in texts]
    common = {cell.strip() for it in texts.values() for cell, n in it.counts.items() if n > 1}
    gaps = {line for cell, line in labels.lines.items() if notation.is_missing(cell)}
    lone = {line for cell, line in labels.lines.items() if labels.counts[cell] == 1}
    ends = {first, last_line} & lone if labels.counts else {first, last_line}
    suspects = ends - gaps if source.selection.drop_missing else ends | gaps
    if not numeric or not suspects:
        return
    sums, rows = np.zeros(len(numeric)), {}
    for batch in batches:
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
        is_totals = is_named or (is_sum and source.n_rows >= _MIN_ROWS_OF_A_SUM)
        is_units = line == first and np.isnan(own).all() and any(cells[j] in words for j in numeric)
        if is_totals or is_units:
            way = "leave it out with --drop-missing" if line in gaps else "give --labels-as-is"
            may_stay = bool(is_sum or not (labels.counts or is_units))
            raise InputError(
                f"{grid.unit} {line} looks like a row of {'units' if is_units else 'totals'} "
                f"({', '.join(words)[:60]}). Delete it{f', or {way}' * may_stay}"
            )
