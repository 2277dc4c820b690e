"""Reading a data file with the features, the categories and the classes of a trained model."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.categories import UNSEEN, Categories
from psvopt.formats.tables.columns import find_column, fold, split_lists
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import NO_COLUMN, Grid
from psvopt.formats.tables.labels import MISSING, UNWANTED, Labels, tidy
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.schema import Schema
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.source import Source, reading, settle
from psvopt.formats.tables.summary import counted
from psvopt.formats.tables.survey import Tally, survey


def open_matching(
    path: FilePath, selection: Selection, schema: Schema, classes: list[Any]
) -> tuple[Source, list[str]]:
    """A source whose rows need no label, and warnings of the values that the model never saw.

    Its classes begin with the model's, in their order.
    """
    with reading(path):
        hints = selection.features or schema.feature_columns  # by which a header is known
        grid = open_grid(InputFile(path), replace(selection, features=hints))
        if grid.format == "libsvm" and not schema.is_libsvm:  # it has the encoded features
            schema = Schema.of_numbers(schema.n_features)
        label, features = schema.locate(grid, selection)
        if label == NO_COLUMN and schema.names and not schema.names[schema.label]:
            label = _unnamed_label(grid, features, classes)
        weight = _weight_column(grid, selection, [label, *features])
        known = {j: names for j, names in zip(features, schema.categories, strict=True) if names}
        settle(grid, {label, weight, *features} - known.keys(), selection)
        found = survey(grid, label, list(known), set(known))
        labels = _labels(grid, label, found.labels, classes, selection)
    categories = {j: Categories(it, _codes(grid, found.texts[j], it)) for j, it in known.items()}
    warnings = [
        _unseen(grid, j, found.texts[j], [c for c, code in it.codes.items() if code == UNSEEN])
        for j, it in categories.items()
    ]
    new = [cell for cell, code in labels.codes.items() if code >= len(classes)]
    warnings.append(_unseen(grid, label, found.labels, new, "count as wrongly predicted"))
    source = Source(
        grid, found.rows, label, features, labels, categories, selection.drop_missing, weight, False
    )
    return source, [*filter(None, warnings)]


def _weight_column(grid: Grid, selection: Selection, taken: list[int]) -> int | None:
    if selection.weight is None:
        return None
    weight = find_column(grid.layout, selection.weight, "--weight")
    if weight in taken:
        raise InputError(f"{grid.layout.mention(weight)} is in use, so it cannot hold the weights")
    return weight


def _unnamed_label(grid: Grid, features: list[int], classes: list[Any]) -> int:
    """The last of the other columns whose first rows hold nothing but the model's classes."""
    others, known = sorted({*range(grid.layout.width)} - {*features}), _Known(classes, Notation())
    for batch in islice(grid.batches(others), 1):
        for j in reversed(others):
            cells = {*map(str, batch.column(j).drop_null().to_pylist())} - {""}
            if cells and all(known.position(cell) is not None for cell in cells):
                return j
    return NO_COLUMN


class _Known:
    """The model's categories or classes. A file may spell them a little differently."""

    def __init__(self, values: Sequence[Any], notation: Notation) -> None:
        self._notation = notation
        texts = [*enumerate(map(str, values))][::-1]
        self._exact = {text: k for k, text in texts}
        self._folded = {fold(text): k for k, text in texts}
        self._numbers: dict[Decimal | None, int] = {Notation().number(it): k for k, it in texts}
        self._numbers.pop(None, None)

    def position(self, cell: str) -> int | None:
        found = (
            self._exact.get(cell),
            self._exact.get(tidy(cell)),
            self._numbers.get(self._notation.number(cell)),
            self._folded.get(fold(tidy(cell))),
        )
        return next((position for position in found if position is not None), None)


def _codes(grid: Grid, tally: Tally, values: Sequence[Any]) -> dict[str, int]:
    notation = grid.layout.notation
    known, codes = _Known(values, notation), {}
    for cell in tally.counts:
        is_missing = notation.is_missing(cell) and tidy(cell) not in values
        position = MISSING if is_missing else known.position(cell)
        codes[cell] = UNSEEN if position is None else position
    return codes


def _labels(
    grid: Grid, column: int, tally: Tally, classes: list[Any], selection: Selection
) -> Labels:
    unseen = [cell for cell, code in _codes(grid, tally, classes).items() if code == UNSEEN]
    values = [*classes, *dict.fromkeys(map(tidy, unseen))]
    codes = _codes(grid, tally, values)
    if selection.classes:
        if column == NO_COLUMN:
            raise InputError("--classes needs a label, and the file has none. See --label")
        known = _Known(values, Notation())
        chosen = {known.position(name) for name in split_lists(selection.classes, codes)}
        codes = {cell: code if code in chosen else UNWANTED for cell, code in codes.items()}
    rows = sum(count for cell, count in tally.counts.items() if codes[cell] >= 0)
    if selection.classes and not rows:
        raise InputError(f"--classes {listed(selection.classes)}: no row has such a class")
    return Labels(np.array(values), codes, rows)


def _unseen(
    grid: Grid,
    column: int,
    tally: Tally,
    cells: list[str],
    outcome: str = "have 0 in all of its features",
) -> str | None:
    if not cells:
        return None
    rows = counted(sum(map(tally.counts.__getitem__, cells)), "row")
    return (
        f"{grid.layout.mention(column)} has {listed([repr(tidy(c)) for c in cells], 5)}, which the "
        f"model never saw, in {rows} from {grid.unit} {tally.lines[cells[0]]}. Such rows {outcome}"
    )
