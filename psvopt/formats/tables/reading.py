"""Opening a data file to train on: which columns have which role, and what the text ones hold."""

from dataclasses import replace

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile, reading
from psvopt.errors import InputError
from psvopt.formats.tables import limits
from psvopt.formats.tables.columns import check_roles, find_column, find_columns, find_weight
from psvopt.formats.tables.formats import open_grid
from psvopt.formats.tables.grid import NO_COLUMN, Grid
from psvopt.formats.tables.labels import find_categories, find_labels
from psvopt.formats.tables.scanning import scan
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.table import Table, table_of


def read_table(path: FilePath, selection: Selection = AUTOMATIC, sparse_ok: bool = False) -> Table:
    """All the chosen rows. The path ``-`` is standard input."""
    return table_of(_open(path, selection, False, limits.MAX_HELD_BYTES), sparse_ok)


def open_table(path: FilePath, selection: Selection = AUTOMATIC, is_part: bool = False) -> Source:
    """A file that can be read many times. A part of the data may lack some chosen classes."""
    return _open(path, selection, is_part, 0 if is_part else limits.SMALL_BYTES)


def _open(path: FilePath, selection: Selection, is_part: bool, room: int) -> Source:
    with reading(path):
        grid = open_grid(InputFile(path), selection, room=room)
        source, layout = _choose_columns(grid, selection), grid.layout
        limits.check_features(len(source.features), "the table")
        asked = {*layout.nominal, *find_columns(layout, selection.categorical, "--categorical")}
        source, labels, texts = scan(source, asked, room)
        if source.class_column != NO_COLUMN:
            source = replace(source, labels=find_labels(labels, selection, is_part))
        categories = {j: find_categories(tally, j in asked) for j, tally in texts.items()}
        source = replace(source, categories=categories)
        limits.check_features(len(source.feature_names), "one-hot encoding")
    return source


def _choose_columns(grid: Grid, selection: Selection) -> Source:
    """Outliers have no label unless one is named."""
    layout, default = grid.layout, grid.default_features()
    weight = find_weight(layout, selection)
    used = [j for j in range(layout.width) if j not in layout.unused and j != weight]
    has_label = selection.task != "outliers" or layout.label >= 0
    if len(used) < 1 + has_label and not selection.features:
        raise InputError(
            "there is only one column, and a label and a feature are needed. If the columns were "
            "not told apart, give --delimiter or --format"
        )
    label = used[-1] if used and layout.label < 0 else max(layout.label, 0)
    if selection.label is not None:
        label = find_column(layout, selection.label, "--label")
    elif not has_label:
        label = NO_COLUMN
    features = find_columns(layout, selection.features or (), "--features")
    check_roles(layout, selection, label, features, weight)
    ignored = {label, *find_columns(layout, selection.ignore, "--ignore")}
    features = [j for j in features or default or used if j not in ignored]
    if not features:
        raise InputError("no feature is left after --ignore")
    return Source(grid, selection, label, features, weight)
