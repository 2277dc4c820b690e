"""Reading a data file with the features, the categories and the classes of a trained model."""

from collections.abc import Callable
from itertools import islice
from typing import Any

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.columns import check_roles, find_weight, fold, split_lists
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import NO_COLUMN, Grid
from psvopt.formats.tables.labels import Levels, tidy
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.scanning import Tally, scan
from psvopt.formats.tables.schema import Schema
from psvopt.formats.tables.selection import Selection
from psvopt.formats.tables.source import Source, infer_types, reading
from psvopt.formats.tables.summary import counted


def open_matching(
    path: FilePath, selection: Selection, schema: Schema, classes: list[Any]
) -> tuple[Source, list[str]]:
    """A source whose rows need no label, and warnings of the values that the model never saw.

    Its classes begin with the model's, in their order.
    """
    with reading(path):
        expected = () if schema.is_libsvm else schema.feature_columns
        grid = open_grid(InputFile(path), selection, expected)
        if grid.format == "libsvm" and not schema.is_libsvm:  # it has the encoded features
            schema = Schema.of_numbers(schema.n_features)
        label, features = schema.locate(grid, selection)
        if label == NO_COLUMN and schema.names and not schema.names[schema.label]:
            label = _unnamed_label(grid, features, classes)
        weight = find_weight(grid.layout, selection)
        check_roles(grid.layout, label, features, weight)
        known = {j: names for j, names in zip(features, schema.categories, strict=True) if names}
        numeric = {j for j in (*features, weight) if j is not None and j not in known}
        infer_types(grid, label, numeric, selection)
        batches = grid.batches([j for j in (label, *known) if j != NO_COLUMN])
        rows, tally, texts = scan(grid, batches, label, list(known), set(known))
        labels, new = _labels(tally, classes, selection)
    categories, warnings = {}, []
    for j, names in known.items():
        values, unseen = _values(texts[j], names)
        categories[j] = Levels.of(texts[j], values, names)
        warnings += _unseen(texts[j], unseen, "have 0 in all of its features")
    source = Source(
        grid, rows, label, features, labels, categories, selection.drop_missing, weight, False
    )
    return source, warnings + _unseen(tally, new, "count as wrongly predicted")


def _unnamed_label(grid: Grid, features: list[int], classes: list[Any]) -> int:
    """The last of the other columns whose first rows hold nothing but the model's classes."""
    others, match = sorted({*range(grid.layout.width)} - {*features}), _matcher(classes, Notation())
    for batch in islice(grid.batches(others), 1):
        for j in reversed(others):
            cells = {*map(str, batch.column(j).drop_null().to_pylist())} - {""}
            if cells and None not in map(match, cells):
                return j
    return NO_COLUMN


def _matcher(names: list[Any], notation: Notation) -> Callable[[str], Any]:
    """Finds a cell among a model's categories or classes, though it be spelt a little otherwise."""
    texts = {str(name): name for name in reversed(names)}
    folded = {fold(text): name for text, name in texts.items()}
    numbers = {Notation().number(text): name for text, name in texts.items()} | {None: None}

    def match(cell: str) -> Any:
        exact = texts.get(cell), texts.get(tidy(cell)), numbers.get(notation.number(cell))
        return next((it for it in exact if it is not None), folded.get(fold(tidy(cell))))

    return match


def _values(tally: Tally, names: list[Any]) -> tuple[dict[str, Any], list[str]]:
    """What each cell that is not missing stands for, and the cells that are none of the names."""
    notation = tally.grid.layout.notation
    match = _matcher(names, notation)
    found = {c: match(c) for c in tally.counts if not notation.is_missing(c) or tidy(c) in names}
    values = {cell: tidy(cell) if name is None else name for cell, name in found.items()}
    return values, [cell for cell, name in found.items() if name is None]


def _labels(tally: Tally, classes: list[Any], selection: Selection) -> tuple[Levels, list[str]]:
    """And the cells of the chosen classes that the model lacks."""
    values, unseen = _values(tally, classes)
    names = [*classes, *dict.fromkeys(map(tidy, unseen))]
    if not selection.classes:
        return Levels.of(tally, values, names), unseen
    if tally.column == NO_COLUMN:
        raise InputError("--classes needs a label, and the file has none. See --label")
    chosen = set(map(_matcher(names, Notation()), split_lists(selection.classes, tally.counts)))
    values = {c: values[c] if values.get(c) in chosen - {None} else None for c in tally.counts}
    if not (labels := Levels.of(tally, values, names)).rows:
        raise InputError(f"--classes {listed(selection.classes)}: no row has such a class")
    return labels, [cell for cell in unseen if values[cell] is not None]


def _unseen(tally: Tally, cells: list[str], outcome: str) -> list[str]:
    if not cells:
        return []
    grid, names = tally.grid, listed([repr(tidy(cell)) for cell in cells], 5)
    rows = f"{counted(tally.rows(cells), 'row')} from {grid.unit} {tally.lines[cells[0]]}"
    column = grid.layout.mention(tally.column)
    return [f"{column} has {names}, which the model never saw, in {rows}. Such rows {outcome}"]
