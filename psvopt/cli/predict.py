"""``psvopt predict``."""

import argparse
import json
import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Mask
from psvopt._base.blas import one_blas_thread
from psvopt._base.files.inputs import reading
from psvopt._base.files.outputs import require_writable
from psvopt._base.progress import Meter, showing_progress
from psvopt._base.text import counted, listed, printable
from psvopt._base.threads import thread_count
from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.cli.trained import for_model, recorded_in
from psvopt.errors import InputError
from psvopt.formats.model_files import is_model_file, read_model
from psvopt.formats.tables.grid import NO_COLUMN
from psvopt.formats.tables.matching import open_matching
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.summary import describe_file, list_columns
from psvopt.formats.tables.table import Table, parts_of
from psvopt.formats.tables.writing import check_output, write_predictions
from psvopt.proofs.margins.models import Model
from psvopt.svm.prediction import decisions, scores, winners
from psvopt.svm.probabilities import log_probabilities


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="the file that `psvopt train` or SVM.save wrote")
    add("data", metavar="DATA", help="a data file with or without labels, or - for standard input")
    add("-o", "--output", metavar="FILE", help="write the rows with a column of predictions")
    add("--scores", action="store_true", help="also write the scores, and any probabilities")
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
    if args.scores and model.loss.task == "regress":
        raise InputError("--scores does not fit a regression, whose prediction is its score")
    if args.scores and args.output is None:
        raise InputError("--scores adds columns to a file, so it needs -o FILE")
    missing = selection.missing or flags.get("missing")
    selection = for_model(model, replace(selection, missing=missing))
    with showing_progress("reading") as meter, one_blas_thread():  # the parser needs the cores
        source, doubts = open_matching(args.data, selection, schema, model.classes.tolist())
        meter.begin("predicting")
        scoring = Scoring(source, model, thread_count(args.jobs), meter, args.scores)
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

    def __init__(
        self, source: Source, model: Model, threads: int, meter: Meter, with_scores: bool = False
    ) -> None:
        self.source, self.model, self.threads, self.meter = source, model, threads, meter
        self.task, self.with_scores = model.loss.task, with_scores
        self.classes = [-1, 1] if self.task == "outliers" else model.classes.tolist()
        self.counts = np.zeros(len(self.classes), np.int64)  # of each predicted class
        self.rows = self.dropped = self.labelled = 0
        self.sums: Any = Counter()  # over the labelled rows, by weight
        self._origin: float | None = None  # a target, so that an offset spoils no sum of squares

    def run(self, output: str | None = None) -> list[str]:
        """Returns what to say about the output."""
        if output is not None:
            names = self._score_names() if self.with_scores else []
            return [write_predictions(self.source, output, self._predict, self.classes, names)]
        with reading(self.source.grid.file.path):
            for part in parts_of(self.source):
                self._predict(part)
        return []

    def measures(self) -> dict[str, Any]:
        """How well the labels were predicted, if there were any."""
        if not self.sums["weight"]:
            return {}
        means = {name: total / self.sums["weight"] for name, total in self.sums.items()}
        if self.task == "classify":
            return {name: means[name] for name in ("accuracy", "log_loss") if name in means}
        variance = means["square"] - means["target"] ** 2
        r2 = 1 - means["mse"] / variance if variance > 0 else None
        return {"r2": r2, "rmse": means["mse"] ** 0.5, "mae": means["mae"]}

    def fields(self) -> dict[str, Any]:
        fields = {"rows": self.rows, "dropped": self.dropped, "labelled": self.labelled}
        classes = {"classes": self.classes, "counts": self.counts.tolist()} if self.classes else {}
        return fields | classes | {"data": "\n".join(self.lines()[:2])} | self.measures()

    def lines(self) -> list[str]:
        source, layout, found = self.source, self.source.grid.layout, self.measures()
        label = "none" if source.label == NO_COLUMN else layout.name(source.label)
        names = ["outliers (-1)", "inliers (1)"] if self.task == "outliers" else self.classes
        shares = [f"{n:,} as {name}" for name, n in zip(names, self.counts, strict=True)]
        lines = [
            describe_file(source, self.dropped),
            f"Label: {label}; features from {list_columns(layout, source.features)}.",
            f"Predicted {counted(self.rows, 'row')}{f': {listed(shares)}' * bool(shares)}.",
        ]
        rows = counted(self.labelled, "labelled row") + ", by weight" * (source.weight is not None)
        if "accuracy" in found:
            loss = f"; log loss: {found['log_loss']:.4g}" if "log_loss" in found else ""
            lines.append(f"Accuracy: {found['accuracy']:.2%} of {rows}{loss}.")
        elif found:
            share = "" if found["r2"] is None else f"; R squared: {found['r2']:.4f}"
            lines.append(f"Mean absolute error: {found['mae']:.6g} in {rows}{share}.")
        return lines

    def _score_names(self) -> list[str]:
        names = [f"score_{it}" for it in self.classes] if len(self.classes) > 2 else ["score"]
        is_calibrated = self.model.sigmoids is not None
        return names + [f"probability_{it}" for it in self.classes if is_calibrated]

    def _predict(self, part: Table) -> list[Any]:
        """The columns to write. The first has the predictions, or their classes' positions."""
        model, count = self.model, len(part.rows)
        self.rows, self.dropped = self.rows + count, part.dropped
        if not count:
            return [[]]
        found = scores(model, part.X, self.threads)
        self.meter(self.rows, self.source.n_rows)
        if self.task == "regress":
            if part.targets is not None and (known := ~np.isnan(part.targets)).any():
                self._origin = part.targets[known][0] if self._origin is None else self._origin
                errors, own = found[:, 0] - part.targets, part.targets - self._origin
                self._add(part, known, mae=abs(errors), mse=errors**2, target=own, square=own**2)
            return [found[:, 0]]
        codes = winners(model, found)
        self.counts += np.bincount(codes, minlength=len(self.classes))
        columns, terms = [decisions(model, found)], {"accuracy": codes == part.codes}
        if model.sigmoids is not None:
            logs = log_probabilities(model, found)
            columns.append(np.exp(logs))
            if len(self.source.labels.names) == len(self.classes):  # a new class has no probability
                terms["log_loss"] = -logs[np.arange(count), part.codes]
        if self.task == "classify":
            self._add(part, part.codes >= 0, **terms)
        return [codes, *np.column_stack(columns).T] if self.with_scores else [codes]

    def _add(self, part: Table, known: Mask, **terms: Any) -> None:
        weights = (np.ones(len(known)) if part.weights is None else part.weights)[known]
        self.labelled += len(weights)
        self.sums.update({name: float(weights @ it[known]) for name, it in terms.items()})
        self.sums.update(weight=float(weights.sum()))
