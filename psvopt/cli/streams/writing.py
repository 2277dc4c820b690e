"""Writing the rows that are kept of several files."""

import csv
import tempfile
from pathlib import Path

import numpy as np

from psvopt.cli.streams.many import ReducedFiles
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.formats.tables.writing import can_join, write_joined
from psvopt.reduction.streams.stream import Stream

_ONLY_FEATURES = "It has only the encoded features and the label."


def write_kept(reduced: ReducedFiles, path: str, are_at_hand: bool) -> list[str]:
    """Whole rows, if the files of all of them `are_at_hand` and alike. Returns any remarks."""
    if not len(reduced.stream.kept):
        raise InputError(f"{path} cannot be written: no row has been chosen so far")
    if are_at_hand and _write_whole_rows(reduced, path):
        return []
    label = [*reduced.added, *reduced.repeated][0].features.label
    return [_ONLY_FEATURES, *filter(None, [_write_features(reduced.stream, label, path)])]


def _write_whole_rows(reduced: ReducedFiles, path: str) -> bool:
    indices = reduced.stream.indices
    if len(indices) < len(reduced.stream.kept):  # some are made up
        return False
    parts = []
    by_file = np.split(indices, np.searchsorted(indices, reduced.starts[1:]))
    for part, start, rows in zip(reduced.added, reduced.starts, by_file, strict=True):
        if len(rows):
            parts.append((part.opened(), rows - start))
            if not can_join(parts[0][0], parts[-1][0], path):
                return False
    write_joined(parts, path)
    return True


def _write_features(stream: Stream, label: str | None, path: str) -> str | None:
    """In the format of the extension or else as CSV, with a header if the label has a name."""
    kept = stream.kept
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
    with tempfile.TemporaryDirectory(prefix="psvopt-") as folder:
        draft = Path(folder) / "kept.csv"
        with draft.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if label is not None:
                writer.writerow([*(stream.features or ()), label])
            writer.writerows([*x, y] for x, y in zip(kept.X.tolist(), kept.y.tolist(), strict=True))
        source = tables.read_table(draft, selection).source
        return tables.write_rows(source, np.arange(len(kept)), path)
