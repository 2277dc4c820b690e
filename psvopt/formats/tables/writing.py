"""Writing chosen rows of a data file to a new one."""

import numpy as np
from numpy.typing import ArrayLike

from psvopt._base.arrays import Ints, as_floats
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import creating, format_suffix
from psvopt._base.files.outputs import require_writable
from psvopt.errors import InputError
from psvopt.formats.tables.converting import WRITERS, Output
from psvopt.formats.tables.formats import SUFFIXES
from psvopt.formats.tables.formats.text import TextGrid
from psvopt.formats.tables.formats.workbook import require_openpyxl
from psvopt.formats.tables.source import Source, naming

# Keeping the input's format under one of these names would mislead whoever opens the file.
_UNWRITTEN = {".xls", ".ods", ".json", ".jsonl", ".mat", ".npy", ".feather", ".h5", ".zip", ".zst"}


def check_output(source_path: FilePath, path: FilePath) -> None:
    """Refuse, before any long work, an output file that cannot or must not be written."""
    require_writable(path, [source_path])
    if format_suffix(path) in _UNWRITTEN and format_suffix(path) != format_suffix(source_path):
        raise InputError(f"cannot write {path}: the extensions are {', '.join(SUFFIXES)}")
    if format_suffix(path) == ".xlsx":
        require_openpyxl()


def write_rows(
    source: Source,
    rows: ArrayLike,
    path: FilePath,
    extra: tuple[ArrayLike, ArrayLike] | None = None,
) -> str | None:
    """Write these data rows in the file's order, then the made-up rows ``extra = (X, y)``.

    Returns a sentence for the user if the format made it necessary to number the classes.
    """
    grid = source.grid
    check_output(grid.file.path, path)
    numbers = np.unique(np.asarray(rows, np.int64))
    if len(numbers) and not 0 <= numbers[0] <= numbers[-1] < source.n_rows:
        raise InputError(f"row numbers must lie between 0 and {source.n_rows - 1}")
    made_up = _made_up_rows(source, *extra) if extra is not None else []
    target = _write(Output([(source, numbers)], made_up), path)
    if target == "libsvm" != grid.format and source.labels.classes.dtype.kind == "U":
        pairs = (f"{number} = {name}" for number, name in enumerate(source.labels.classes, 1))
        return f"LIBSVM labels are numbers: {', '.join(pairs)}."
    return None


def can_join(first: Source, other: Source, path: FilePath) -> bool:
    """Whether `write_joined` can put rows of both files, with all their columns, in one."""
    target = _format_for(first, path)
    if not first.grid.is_like(other.grid):
        return False
    if target == first.grid.format:
        return True
    # A conversion goes by what the columns hold. Two of the formats take only the features anyway.
    ours, theirs = (
        (it.grid.layout.names, it.label, it.features, it.numeric) for it in (first, other)
    )
    return ours == theirs and target not in ("libsvm", "npz")


def write_joined(parts: list[tuple[Source, Ints]], path: FilePath) -> None:
    """Write the rows with these sorted numbers of each file, below the top of the first."""
    _write(Output(parts, []), path)


def _format_for(source: Source, path: FilePath) -> str:
    suffix, grid = format_suffix(path), source.grid
    same_name = suffix == format_suffix(grid.file.path)
    return grid.format if same_name else SUFFIXES.get(suffix, grid.format)


def _write(output: Output, path: FilePath) -> str:
    """Returns the format."""
    grid, target = output.source.grid, _format_for(output.source, path)
    originals = (batch for _, batch in output.batches())
    with naming(*(source.grid.file.path for source, _ in output.parts)), creating(path) as stream:
        if target == grid.format and isinstance(grid, TextGrid):
            grid.copy(originals, stream, output.extra)
        elif target == grid.format and not output.extra:
            grid.copy(originals, stream)
        else:
            WRITERS[target](output, stream)
        for source, _ in output.parts:
            source.grid.file.check_unchanged()
    return target


def _made_up_rows(source: Source, X: ArrayLike, y: ArrayLike) -> list[list[str]]:
    """The cells of new rows. Columns that are neither a feature nor the label stay empty."""
    points, labels, layout = as_floats(X, "X"), np.asarray(y), source.grid.layout
    if not len(labels):
        return []
    if source.categories:
        raise InputError(
            f"made-up rows cannot be written, since {layout.mention(min(source.categories))} is "
            "text and they lie between its categories. Use numeric --features, or another method"
        )
    if points.shape != (len(labels), len(source.features)):
        raise InputError(f"made-up rows need a label and {len(source.features)} features each")
    rows = []
    for point, label in zip(points.tolist(), labels.tolist(), strict=True):
        numbers = (repr(value).replace(".", layout.notation.decimal) for value in point)
        cells = dict(zip(source.features, numbers, strict=True))
        cells[source.label] = source.labels.spelling(label)
        rows.append([cells.get(j, "") for j in range(layout.width)])
    return rows
