"""``psvopt train``."""

import argparse
import json
import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from psvopt._base.arrays import Floats
from psvopt._base.files.outputs import require_writable
from psvopt._base.progress import Meter, showing_progress
from psvopt._base.text import printable
from psvopt._base.threads import thread_count
from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.cli.method_options import add_svm_options, given_among
from psvopt.cli.predict import Scoring
from psvopt.cli.trained import record_of
from psvopt.errors import InputError, UnprovedError
from psvopt.formats.model_files import write_model
from psvopt.formats.tables.matching import Schema, open_matching
from psvopt.formats.tables.reading import Table, read_table
from psvopt.formats.tables.summary import counted
from psvopt.interfaces.estimators.svm import SVM
from psvopt.interfaces.estimators.svm_cv import SVMCV
from psvopt.proofs.margins.models import Model, Scaling
from psvopt.reduction.separability import NotSeparableError

_OPTIONS = ("kernel", "gamma", "degree", "coef0", "class_weight", "tol", "time_limit", "backend")
_MAX_RANGE_RATIO = 1000  # between features; beyond it, narrow ones hardly count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a data file, or - for standard input")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    add("--scale", action="store_true", help="give each feature the mean 0 and the variance 1")
    add("--cv", type=int, metavar="K", help="choose C by K folds, or with -C only score it")
    add("--Cs", type=float, nargs="+", metavar="C", help="for --cv (default: ten, 0.001 to 1000)")
    add("--test", metavar="FILE", help="report the accuracy on this file")
    add("--backend", metavar="B", help="solve the QPs with this solver (default: our trainer)")
    add("--tol", type=float, metavar="X", help="the relative gap (default: 1e-8; kernels 1e-4)")
    add("--time-limit", type=float, metavar="SECONDS", help="give up after so long")
    add("--jobs", type=int, metavar="N", help="the number of threads (default: all cores)")
    add("--json", action="store_true", help="print the result as JSON")
    add_to_svm = add_svm_options(parser, "linear (default), poly, rbf or precomputed")
    add_to_svm("--class-weight", choices=("balanced",), help="weigh each class alike")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    svm, selection, threads = _estimator(args), selection_from(args), thread_count(args.jobs)
    require_writable(args.output, [args.data, *filter(None, [args.test])])
    with showing_progress("reading") as meter:
        table = read_table(args.data, selection, sparse_ok=not args.scale)
        data, schema, classes = table.describe(), Schema.of(table.source), _classes(args, table)
        test, doubts = None, list[str]()
        if args.test is not None:  # a fault in it shows before the training
            test, doubts = open_matching(
                args.test, replace(selection, weight=None), schema, classes
            )
        meter.begin("training")
        try:
            scaling = _fit(svm, table, args.scale, meter)
        except NotSeparableError as error:
            clash = error._renumbered(table.rows)._restated(advice="give a finite -C")
            raise UnprovedError(f"the data is not separable: {clash}") from None
        names, record = _feature_names(table), record_of(schema, selection)
        model = replace(svm._model(), scaling=scaling, feature_names=names, table=record)
        write_model(model, args.output)
        fields, lines = _outcome(svm, model, table)
        if test:
            meter.begin("testing")
            scoring = Scoring(test, model, threads, meter)
            scoring.run()
            fields |= {"test": scoring.fields(), "test_accuracy": scoring.fields().get("accuracy")}
            lines += [f"{args.test}:", *scoring.lines()]
    for doubt in [*(f"{args.test}: {it}" for it in doubts), *_advice(args, svm, table)]:
        warnings.warn(printable(doubt), stacklevel=1)
    if args.json:
        print(json.dumps(fields | {"data": data}))
    else:
        lines = [*data.split("\n"), *lines, f"Wrote the model to {args.output}."]
        print(*map(printable, lines), sep="\n")
    return 0


def _estimator(args: argparse.Namespace) -> SVM:
    if args.Cs and (args.cv is None or args.C is not None):
        raise InputError("--Cs lists what --cv chooses from, so it needs --cv and no -C")
    if args.cv is not None and (args.cv < 2 or math.inf == args.C):
        raise InputError("--cv needs at least 2 folds, and a finite C")
    if args.scale and args.kernel == "precomputed":
        raise InputError("--scale would spoil a precomputed kernel")
    if args.data == args.test == "-":
        raise InputError("standard input can be read only once")
    if not all(0 < C < math.inf for C in args.Cs or ()) or not (args.C is None or args.C > 0):
        raise InputError("C must be a positive number; -C inf is the hard margin")
    options = given_among(args, _OPTIONS) | {"n_jobs": args.jobs}
    if args.cv is not None:
        svm: SVM = SVMCV([args.C] if args.C else args.Cs or 10, cv=args.cv, **options)
    else:
        svm = SVM(None if math.inf == args.C else args.C or 1.0, **options)
    svm._checked_kernel()
    return svm


def _classes(args: argparse.Namespace, table: Table) -> list[Any]:
    """Those that the model will have."""
    sizes = np.bincount(table.codes if table.weights is None else table.codes[table.weights > 0])
    classes, counts = table.source.labels.classes[np.flatnonzero(sizes)].tolist(), sizes[sizes > 0]
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no row with a weight above 0"
        raise InputError(f"{args.data} has {found}, and two classes are needed. See --label")
    if min(counts) < (args.cv or 0):
        raise InputError(
            f"--cv {args.cv} needs as many rows of each class, but {classes[np.argmin(counts)]!r} "
            f"has {min(counts)}. Take fewer folds, or leave the class out with --classes"
        )
    return classes


def _fit(svm: SVM, table: Table, scale: bool, meter: Meter) -> Scaling | None:
    """Returns the scaling of all rows. A fold has its own, so that its test rows stay unseen."""

    def scaling_of(X: Floats, weights: Floats | None) -> Scaling:
        with np.errstate(all="ignore"):
            scaler = StandardScaler().fit(X, sample_weight=weights)
        for k in np.flatnonzero(~np.isfinite(scaler.var_))[:1]:
            raise InputError(f"the feature {table.feature_names[k]} is too large for --scale")
        return Scaling(scaler.mean_, scaler.scale_)

    X, scaling = table.X, scaling_of(table.X, table.weights) if scale else None
    if isinstance(svm, SVMCV):
        svm._fit(X, table.y, table.weights, meter, scaler=scaling_of if scale else None)
        return scaling
    if scaling:  # in place, and just as the model will
        np.divide(np.subtract(X, scaling.center, out=X), scaling.scale, out=X)
    svm._fit(X, table.y, table.weights, meter)
    return scaling


def _feature_names(table: Table) -> tuple[str, ...] | None:
    """Those of a frame that the loaded model can take as it is."""
    source, names = table.source, table.feature_names
    is_frame = source.grid.layout.names and source.grid.format not in ("libsvm", "npz")
    return (
        tuple(names) if is_frame and not source.categories and len({*names}) == len(names) else None
    )


def _outcome(svm: SVM, model: Model, table: Table) -> tuple[dict[str, Any], list[str]]:
    objective, gap, lines = float(model.objectives.sum()), float(model.gaps.max()), []
    pairs = zip(model.pairs, model.objectives.tolist(), model.gaps.tolist(), strict=True)
    fields = {
        "objective": objective,
        "gap": gap,
        "rows": len(table.y),
        "features": model.n_features,
        "classes": model.classes.tolist(),
        "kernel": model.kernel.name,
        "C": model.C,
        "support_vectors": len(model.support),
        "pairs": [
            {"classes": model.classes[[*pair]].tolist(), "objective": value, "gap": own}
            for pair, value, own in pairs
        ],
    }
    if isinstance(svm, SVMCV):
        means = dict(zip(svm.Cs_.tolist(), svm.scores_.mean(axis=0).tolist(), strict=True))
        scores = [None if math.isnan(mean) else mean for mean in means.values()]
        fields |= {"cv_accuracy": means[svm.C_], "cv": {"Cs": [*means], "accuracies": scores}}
        lines.append(f"Accuracy in {len(svm.scores_)} folds:")
        for C, score in zip(means, scores, strict=True):
            shown = "no optimum was proved" if score is None else f"{score:.2%}"
            lines.append(
                f"  C = {C:<8.4g} {shown}{'  (chosen)' * (svm.C_ == C and len(means) > 1)}"
            )
    margin = "a hard margin" if model.C is None else f"C = {model.C:g}"
    scope = f", over {len(model.pairs)} pairs of classes" * (len(model.pairs) > 1)
    vectors = counted(len(model.support), "support vector")
    return fields, [
        *lines,
        f"Trained on {counted(len(table.y), 'scaled row' if model.scaling else 'row')} with the "
        f"{model.kernel.name} kernel and {margin}: {vectors}.",
        f"Optimal: the objective is {objective:.10g} and the checked gap {gap:.1e}{scope}.",
    ]


def _advice(args: argparse.Namespace, svm: SVM, table: Table) -> list[str]:
    if args.scale or svm.kernel != "rbf" or not isinstance(table.X, np.ndarray):
        return []
    ranges = np.ptp(table.X, axis=0)
    if not ranges.any() or ranges.max() < _MAX_RANGE_RATIO * ranges[ranges > 0].min():
        return []
    widest = table.feature_names[ranges.argmax()]
    ratio = f"over {_MAX_RANGE_RATIO:,} times"
    return [f"the feature {widest} has {ratio} the range of another. See --scale"]
