"""What was understood of a data file, in words."""

import re
import shlex
from collections.abc import Iterator

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.text import counted, listed
from psvopt.formats.tables.grid import NO_COLUMN, Layout
from psvopt.formats.tables.limits import SAMPLE_ROWS
from psvopt.formats.tables.source import Source

_NAME_OF_A_KEY = re.compile(r"(?i:(.*[\W_])?id|idx|index|row|no\.?|nr\.?|#)|.*[a-z]I[Dd]")
_NAME_OF_WEIGHTS = re.compile(r"(sample_)?weight(_\d+)?")


def describe_file(source: Source, dropped: int) -> str:
    layout, used = source.grid.layout, {source.label, *source.columns}
    titles = [f"{counted(layout.titles, 'title line')} skipped"] * bool(layout.titles)
    facts = [source.grid.title, counted(source.n_rows, "row"), *titles, *layout.notes]
    if layout.notation.decimal == ",":
        facts.append("decimal commas")
    unused = ((j, why) for j, why in layout.unused.items() if j not in used)
    facts += [f"{layout.mention(j)} left out ({why})" for j, why in unused]
    if dropped:
        facts.append(f"{counted(dropped, 'row')} dropped for missing values")
    return f"Format: {', '.join(facts)}."


def describe_columns(source: Source, X: Floats, rows: Ints) -> str:
    """`X` holds the data rows with these numbers."""
    layout, classes = source.grid.layout, source.labels.classes.tolist()
    name, last = layout.name, layout.width - 1
    facts = [list_columns(layout, source.features)]
    if source.categories:
        facts.append(f"one-hot: {list_columns(layout, sorted(source.categories))}")
    for j in _row_counters(source, X, rows):
        flag = f"--ignore {_as_argument(layout, j)}"
        facts.append(f"{name(j)} seems to number the rows, so leave it out with {flag}")
    if source.weight is not None:
        facts.append(f"weights: {name(source.weight)}")
    elif _NAME_OF_WEIGHTS.fullmatch(name(last)) and last in (source.label, *source.numeric):
        facts.append(f"if {name(last)} holds the rows' weights, give --weight {name(last)}")
    label = "none" if source.label == NO_COLUMN else name(source.label)
    kinds = f"; {counted(len(classes), 'class')} ({listed(classes)})" * bool(classes)
    features = counted(len(source.feature_names), "feature")
    return f"Label: {label}{kinds}; {features} ({'; '.join(facts)})."


def list_columns(layout: Layout, columns: list[int]) -> str:
    if layout.names or len(columns) == 1:
        return listed([layout.name(j) for j in columns], 8)
    if columns == list(range(columns[0], columns[-1] + 1)):
        return f"columns {columns[0]} to {columns[-1]}"
    return f"columns {listed(columns)}"


def _row_counters(source: Source, X: Floats, rows: Ints) -> Iterator[int]:
    """The features that rise by 1 from row to row, or are distinct and named like a key."""
    layout, step = source.grid.layout, 1 + len(rows) // SAMPLE_ROWS
    if source.grid.format == "libsvm" or len(rows) < 2:
        return
    X, rows = X[::step], rows[::step]
    min_rows = 4 if layout.names else 10  # with fewer rows, a column may rise by chance
    for j, k in source.offsets.items():
        if j not in source.categories and not (X[:, k] % 1).any():
            rises = len(rows) >= min_rows and not np.ptp(X[:, k] - rows)
            if rises or (_NAME_OF_A_KEY.fullmatch(layout.name(j)) and len({*X[:, k]}) == len(rows)):
                yield j


def _as_argument(layout: Layout, column: int) -> str:
    name = layout.name(column)
    is_usable = (layout.names or []).count(name) == 1 and not name.startswith("-")
    return shlex.quote(name) if is_usable else str(column)
