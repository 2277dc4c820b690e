"""Writing chosen rows of a data file to a new one."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from psvopt._base.arrays import Floats, Ints, as_floats
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import creating, format_suffix
from psvopt._base.files.inputs import naming
from psvopt._base.files.outputs import require_writable
from psvopt._base.text import listed
from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold
from psvopt.formats.tables.converting import Output, convert
from psvopt.formats.tables.formats import SUFFIXES
from psvopt.formats.tables.formats.text import TextGrid
from psvopt.formats.tables.formats.xlsx import require_openpyxl
from psvopt.formats.tables.grid import Added, Batch, Row
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.table import Table, parts_of

# Keeping the input's format under one of these names would mislead whoever opens the file.
_UNWRITTEN = {".xls", ".ods", ".json", ".jsonl", ".mat", ".npy", ".feather", ".h5", ".zip", ".zst"}


def check_output(source_path: FilePath, path: FilePath) -> None:
    """Refuse, before any long work, an output file that cannot or must not be written."""
    require_writable(path, [source_path])
    if format_suffix(path) in _UNWRITTEN and format_suffix(path) != format_suffix(source_path):
        raise InputError(f"cannot write {path}: the extensions are {', '.join(SUFFIXES)}")
    if format_suffix(path) == ".xlsx":
        require_openpyxl()


def require_room_for_weights(source: Source, path: FilePath) -> None:
    """Refuse, before any long work, an output whose format has no place for weights."""
    if format_for(source, path) == "libsvm":
        raise InputError(
            f"cannot write {path}: the rows have weights, and LIBSVM has no place for them. "
            "Name a .csv, .tsv, .arff, .parquet, .npz or .xlsx file"
        )


def write_rows(
    source: Source,
    rows: ArrayLike,
    path: FilePath,
    extra: tuple[ArrayLike, ArrayLike] | None = None,
    weights: ArrayLike | None = None,
) -> str | None:
    """Write these data rows in the file's order, then the made-up rows ``extra = (X, y)``.

    `weights` has an entry for each of both. Returns what the user needs to read the file back.
    """
    check_output(source.grid.file.path, path)
    given = np.asarray(rows, np.int64)
    numbers, order = np.unique(given, return_index=True)
    if len(numbers) and not 0 <= numbers[0] <= numbers[-1] < source.n_rows:
        raise InputError(f"row numbers must lie between 0 and {source.n_rows - 1}")
    made_up = _made_up_rows(source, *extra) if extra is not None else None
    if weights is not None:
        weights = as_floats(weights, "weights")
        weights = np.concatenate([weights[order], weights[len(given) :]])
    return write_joined([(source, numbers)], path, weights, made_up)


def can_join(first: Source, other: Source, path: FilePath) -> bool:
    """Whether `write_joined` can put rows of both files, with all their columns, in one."""
    target = format_for(first, path)
    if first.grid.dialect() != other.grid.dialect() or first.weight != other.weight:
        return False
    if target == first.grid.format:
        return True
    # A conversion goes by what the columns hold. Two of the formats take only the features anyway.
    ours, theirs = (
        (it.grid.layout.names, it.label, it.features, it.numeric) for it in (first, other)
    )
    return ours == theirs and target not in ("libsvm", "npz")


def write_predictions(
    source: Source,
    path: FilePath,
    predict: Callable[[Table], Sequence[Any]],
    classes: list[Any] | None = None,
    scores: Sequence[str] = (),
) -> str:
    """Write the rows with the columns that `predict` gives, and return a remark.

    The first has positions among the `classes`, or else numbers. The others are the `scores`.
    """
    grid, target = source.grid, format_for(source, path)
    if target in ("libsvm", "npz") and target != grid.format:
        raise InputError(
            f"cannot write {path}: it would hold only features and labels. Name a .csv"
        )
    if target == "libsvm" and scores:
        raise InputError(f"cannot write {path}: LIBSVM has no place for scores. Name a .csv")
    names = tuple(_new_column(source, name).name for name in scores)
    added = _new_column(source, "prediction")._replace(classes=classes, scores=names)
    if target == "libsvm":
        added = added._replace(column=0)
    needed = range(grid.layout.width) if grid.format == "parquet" else source.columns

    def batches(columns: Sequence[int]) -> Iterator[tuple[Source, Batch]]:
        for part in parts_of(source, columns or needed):
            first, *others = map(pa.array, predict(part))
            if len(first):
                new = [pa.array(classes).take(first) if classes else first, *others]
                yield source, replace(part.cells, added=new)

    _write(Output([source], batches, added), path, as_copy=target == grid.format)
    place = f"the column {added.name!r}" if _has_names(source, target) else "the last column"
    if scores:
        place = f"the last columns ({listed(added.names)})"
    place = place if added.column else "place of the labels"
    return f"Wrote {path}, with the predictions in {place}."


def format_for(source: Source, path: FilePath) -> str:
    suffix, grid = format_suffix(path), source.grid
    same_name = suffix == format_suffix(grid.file.path)
    return grid.format if same_name else SUFFIXES.get(suffix, grid.format)


def _new_column(source: Source, *names: str) -> Added:
    """A further column, with the first of these names that is free."""
    taken = set(map(fold, source.grid.layout.names or ()))
    numbered = (f"{names[-1]}_{number}" for number in count(2))
    name = next(name for name in chain(names, numbered) if fold(name) not in taken)
    return Added(name, source.grid.layout.width)


def _write(output: Output, path: FilePath, as_copy: bool) -> None:
    files = [source.grid.file for source in output.sources]
    with naming(*(file.path for file in files)), creating(path) as stream:
        if as_copy:
            batches = (batch for _, batch in output.batches(()))
            output.source.grid.copy(batches, stream, output.added)
        else:
            convert(output, format_for(output.source, path), stream)
        for file in files:
            file.check_unchanged()


def write_joined(
    parts: list[tuple[Source, Ints]],
    path: FilePath,
    weights: Floats | None = None,
    made_up: Batch | None = None,
) -> str | None:
    """Write the rows with these sorted numbers of each file, below the top of the first."""
    first = parts[0][0]
    grid, target = first.grid, format_for(first, path)
    if weights is not None and len(weights) != sum(len(it) for _, it in parts) + len(made_up or ()):
        raise InputError("there must be one weight for each row that is written")
    added = _weight_column(first, weights, path)

    def batches(columns: Sequence[int]) -> Iterator[tuple[Source, Batch]]:
        picked = ((it, batch) for it, rows in parts for batch in it.grid.pick(rows, columns))
        end = 0
        for source, batch in chain(picked, [(first, made_up)] if made_up else []):
            start, end = end, end + len(batch)
            if added:
                own = source.vector(batch, added.column) if weights is None else weights[start:end]
                batch = replace(batch, added=[pa.array(own)])
            yield source, batch

    as_copy = target == grid.format and (isinstance(grid, TextGrid) or not made_up)
    if as_copy and weights is None:
        added = None
    as_copy = as_copy and (not added or grid.can_hold(added))
    if added and target == "npz" and not as_copy:
        taken = set(map(fold, first.feature_names))
        added = added._replace(name="sample_weight" if "weight" in taken else "weight")
    output = Output([source for source, _ in parts], batches, added)
    _write(output, path, as_copy)
    if target == "libsvm" != grid.format and first.labels.classes.dtype.kind == "U":
        pairs = (f"{number} = {name}" for number, name in enumerate(first.labels.classes, 1))
        return f"LIBSVM labels are numbers: {', '.join(pairs)}."
    if not added:
        return None
    flags = shlex.join(_flags_to_read(output, added, target, as_copy))
    return f"The rows have weights: read the file with {flags}."


def _flags_to_read(output: Output, added: Added, target: str, as_copy: bool) -> list[str]:
    source, layout = output.source, output.source.grid.layout
    if target == "npz" and not as_copy:
        return ["--weight", added.name]
    columns = [*range(max(layout.width, added.column + 1))] if as_copy else output.columns
    names = [layout.name(source.label), added.name]
    if not _has_names(source, target):
        names = [str(columns.index(j)) for j in (source.label, added.column)]
    last = [j for j in columns if j != added.column and j not in layout.unused][-1:]
    return ["--label", names[0]] * ([source.label] != last) + ["--weight", names[1]]


def _has_names(source: Source, target: str) -> bool:
    return bool(source.grid.layout.names) or target in ("arff", "parquet", "npz")


def _weight_column(source: Source, weights: Floats | None, path: FilePath) -> Added | None:
    if source.weight is None and (weights is None or (weights == 1).all()):
        return None
    require_room_for_weights(source, path)
    if source.weight is None:
        return _new_column(source, "weight", "sample_weight")
    return Added(source.grid.layout.name(source.weight), source.weight)


def _made_up_rows(source: Source, X: ArrayLike, y: ArrayLike) -> Batch | None:
    """New rows. Columns that are neither a feature, the label nor the weight stay empty."""
    points, labels, layout = as_floats(X, "X"), np.asarray(y), source.grid.layout
    if not len(labels):
        return None
    if source.categories:
        raise InputError(
            f"made-up rows cannot be written, since {layout.mention(min(source.categories))} is "
            "text and they lie between its categories. Use numeric --features, or another method"
        )
    if points.shape != (len(labels), len(source.features)):
        raise InputError(f"made-up rows need a label and {len(source.features)} features each")
    rows, grid = list[Row](), source.grid
    for point, label in zip(points.tolist(), labels.tolist(), strict=True):
        numbers = (repr(value).replace(".", layout.notation.decimal) for value in point)
        cells = dict(zip(source.features, numbers, strict=True))
        cells[source.label] = source.labels.spelling(label)
        row = [cells.get(j, "1" * (j == source.weight)) for j in range(layout.width)]
        text = (
            grid.format_row([*map(str.strip, row)]) + grid.ending
            if isinstance(grid, TextGrid)
            else ""
        )
        rows.append(Row(len(rows), row, text))
    return Batch.of(rows, layout.width, range(layout.width))
