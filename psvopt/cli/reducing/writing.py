"""Writing the kept rows: as they are in their files, or else as features and a label."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from psvopt._base.files.spreadsheets import write_csv
from psvopt.cli.reducing.files import Files
from psvopt.data.chunks import Rows
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.writing import can_join, format_for, write_joined
from psvopt.reduction.streams.stream import Stream

_ONLY_FEATURES = "It has only the encoded features and the label."
_NO_WEIGHTS = "The rows' weights are left out, since LIBSVM has no place for them."


def write_kept(stream: Stream, files: Files | None, label: str | None, path: str) -> list[str]:
    """Whole rows, if their `files` are at hand and alike. Returns the lines for the report."""
    if not len(stream.kept):
        raise InputError(f"{path} cannot be written: no row has been chosen so far")
    lines = _write_whole_rows(stream, files, path) if files else []
    return lines or _write_features(stream, label, path)


def _write_whole_rows(stream: Stream, files: Files, path: str) -> list[str]:
    indices, parts = stream.kept.indices, []
    count = len(indices)
    if len(files.files) == 1:
        source = files.files[0].opened()
        if source.categories and count < len(stream.kept):  # a centroid lies between categories
            return []
        kept, remarks = _as_fits(stream, source, path)
        extra = (kept.X[count:], kept.y[count:]) if count < len(kept) else None
        return _lines(path, *remarks, tables.write_rows(source, indices, path, extra, kept.weights))
    if count < len(stream.kept):
        return []
    for file in files.files:
        rows = indices[(file.start <= indices) & (indices < file.start + file.n_rows)]
        if len(rows):
            parts.append((file.opened(), rows - file.start))
            if not can_join(parts[0][0], parts[-1][0], path):
                return []
    kept, remarks = _as_fits(stream, parts[0][0], path)
    return _lines(path, *remarks, write_joined(parts, path, kept.weights))


def _write_features(stream: Stream, label: str | None, path: str) -> list[str]:
    """In the format of the extension or else as CSV, with a header if the label has a name."""
    selection = tables.Selection(
        format="csv",
        header=label is not None,
        skip_lines=0,
        delimiter=",",
        decimal=".",
        encoding="utf-8",
        missing=[""],
        labels_as_is=True,
    )
    header = [] if label is None else [[*(stream.features or ()), label]]
    cells = zip(stream.kept.X.tolist(), stream.kept.y.tolist(), strict=True)
    with tempfile.TemporaryDirectory(prefix="psvopt-") as folder:
        draft = Path(folder) / "kept.csv"
        with draft.open("wb") as file:
            write_csv(file, [*header, *([*x, y] for x, y in cells)])
        source = tables.read_table(draft, selection).source
        kept, remarks = _as_fits(stream, source, path)
        remark = tables.write_rows(source, np.arange(len(kept)), path, None, kept.weights)
    return _lines(path, _ONLY_FEATURES, *remarks, remark)


def _as_fits(stream: Stream, source: Source, path: str) -> tuple[Rows, list[str]]:
    """The rows of aggregate are useless without their weights. Other methods can do without."""
    kept, is_vital = stream.kept, stream.settings.method == "aggregate" or source.weight is not None
    if is_vital:
        return replace(kept, weights=kept.every_weight), []
    if kept.weights is None or format_for(source, path) != "libsvm":
        return kept, []
    return replace(kept, weights=None), [_NO_WEIGHTS]


def _lines(path: str, *remarks: str | None) -> list[str]:
    return [f"Wrote the kept rows to {path}.", *filter(None, remarks)]
