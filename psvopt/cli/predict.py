"""``psvopt predict``."""

import argparse
import json
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.files.outputs import require_writable
from psvopt._base.progress import Meter, showing_progress
from psvopt._base.text import listed, printable
from psvopt._base.threads import thread_count
from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.cli.trained import recorded_in
from psvopt.errors import InputError
from psvopt.formats.model_files import is_model_file, read_model
from psvopt.formats.tables.grid import NO_COLUMN
from psvopt.formats.tables.matching import open_matching
from psvopt.formats.tables.source import Encoded, Source, reading
from psvopt.formats.tables.summary import counted, describe_file, list_columns
from psvopt.formats.tables.writing import check_output, write_with_classes
from psvopt.proofs.margins.models import Model
from psvopt.svm.prediction import scores, winners


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="the file that `psvopt train` or SVM.save wrote")
    add("data", metavar="DATA", help="a data file with or without labels, or - for standard input")
    add("-o", "--output", metavar="FILE", help="write the rows with a column of predictions")
    add("--jobs", type=int, metavar="N", help="the number of threads (default: all cores)")
    add("--json", action="store_true", help="print the result as JSON")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    if is_model_file(args.data) and not is_model_file(args.model):
        raise InputError(f"{args.model} is no model file. The model comes first, then the data")
    if args.output is not None:
        check_output(args.data, args.output)
        require_writable(args.output, [args.model])
    model, selection = read_model(args.model), selection_from(args)
    schema, flags = recorded_in(model, args.model)
    missing = selection.missing or flags.get("missing")
    selection = replace(selection, missing=missing, precomputed=model.kernel.name == "precomputed")
    with showing_progress("reading") as meter:
        source, doubts = open_matching(args.data, selection, schema, model.classes.tolist())
        meter.begin("predicting")
        scoring = Scoring(source, model, thread_count(args.jobs), meter)
        written = scoring.run(args.output)
    for doubt in doubts:
        warnings.warn(printable(doubt), stacklevel=1)
    if args.json:
        print(json.dumps(scoring.fields() | {"notes": [*doubts, *written]}))
    else:
        hint = [] if args.output else ["Write the predictions to a file with -o FILE."]
        print(*map(printable, [*scoring.lines(), *written, *hint]), sep="\n")
    return 0


class Scoring:
    """Predicts the rows of a file part by part, and counts."""

    def __init__(self, source: Source, model: Model, threads: int, meter: Meter) -> None:
        self.source, self.model, self.threads, self.meter = source, model, threads, meter
        self.classes = model.classes.tolist()
        self.counts = np.zeros(len(self.classes), np.int64)  # of each predicted class
        self.dropped = self.labelled = 0
        self.weight = self.right = 0.0  # of the labelled rows, and of those rightly predicted

    def run(self, output: str | None = None) -> list[str]:
        """Returns what to say about the output."""
        if output is not None:
            return [write_with_classes(self.source, output, self.classes, self._classify)]
        with reading(self.source.grid.file.path):
            for part in self.source.parts():
                self._classify(part)
        return []

    def fields(self) -> dict[str, Any]:
        fields = {
            "rows": int(self.counts.sum()),
            "dropped": self.dropped,
            "labelled": self.labelled,
            "classes": self.classes,
            "counts": self.counts.tolist(),
            "data": "\n".join(self.lines()[:2]),
        }
        return fields | ({"accuracy": self.right / self.weight} if self.weight else {})

    def lines(self) -> list[str]:
        source, layout = self.source, self.source.grid.layout
        label = "none" if source.label == NO_COLUMN else layout.name(source.label)
        shares = [f"{n:,} as {name}" for name, n in zip(self.classes, self.counts, strict=True)]
        lines = [
            describe_file(source, self.dropped),
            f"Label: {label}; features from {list_columns(layout, source.features)}.",
            f"Predicted {counted(int(self.counts.sum()), 'row')}: {listed(shares)}.",
        ]
        if self.weight:
            rows = counted(self.labelled, "labelled row")
            how = "" if source.weight is None else ", by weight"
            lines.append(f"Accuracy: {self.right / self.weight:.2%} of {rows}{how}.")
        return lines

    def _classify(self, part: Encoded) -> Ints:
        """The positions of the rows' classes."""
        codes = part.codes  # if there are no rows
        if len(codes):
            codes = winners(self.model, scores(self.model, part.X, self.threads))
        weights = np.ones(len(codes)) if part.weights is None else part.weights
        self.counts += np.bincount(codes, minlength=len(self.classes))
        self.dropped += part.dropped
        self.labelled += int(np.sum(part.codes >= 0))
        self.right += float(weights[codes == part.codes].sum())
        self.weight += float(weights[part.codes >= 0].sum())
        self.meter(int(self.counts.sum()), self.source.n_rows)
        return codes
