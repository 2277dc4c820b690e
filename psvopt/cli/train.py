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
from psvopt._base.text import counted, listed, printable
from psvopt._base.threads import thread_count
from psvopt.cli.data_options import add_data_options, selection_from
from psvopt.cli.method_options import add_svm_options, given_among
from psvopt.cli.predict import Scoring
from psvopt.cli.trained import record_of
from psvopt.errors import InputError, UnprovedError
from psvopt.formats.model_files import write_model
from psvopt.formats.tables.labels import matcher
from psvopt.formats.tables.matching import Schema, open_matching
from psvopt.formats.tables.notation import Notation
from psvopt.formats.tables.reading import read_table
from psvopt.formats.tables.table import Table
from psvopt.interfaces.estimators.base_svm import BaseSVM
from psvopt.interfaces.estimators.one_class_svm import OneClassSVM
from psvopt.interfaces.estimators.svm import SVM
from psvopt.interfaces.estimators.svm_cv import SVMCV
from psvopt.interfaces.estimators.svr import SVR
from psvopt.proofs.margins.losses import TASKS
from psvopt.proofs.margins.models import Model, Scaling
from psvopt.reduction.separability import NotSeparableError

_OPTIONS = ("kernel", "gamma", "degree", "coef0", "tol", "time_limit")
_SEARCH = ("cv", "Cs", "gammas")
_OWN_OPTIONS = {
    "classify": ("C", "probability", "multi_class", "backend", "class_weight", *_SEARCH),
    "regress": ("C", "epsilon", "quantile"),
    "outliers": ("nu",),
}
_MAX_RANGE_RATIO = 1000  # between features; beyond it, narrow ones hardly count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a data file, or - for standard input")
    add("-o", "--output", required=True, metavar="MODEL", help="the model file to write")
    add("--task", choices=TASKS, help="predict a class (default) or a number, or find outliers")
    add("--fill-missing", action="store_true", help="fill gaps with the median or commonest value")
    add("--scale", action="store_true", help="give each feature the mean 0 and the variance 1")
    add("--cv", type=int, metavar="K", help="choose C by K folds, or with -C only score it")
    add("--Cs", type=float, nargs="+", metavar="C", help="for --cv (default: ten, 0.001 to 1000)")
    add("--gammas", type=float, nargs="+", metavar="G", help="for --cv to choose gamma from")
    add("--test", metavar="FILE", help="report the accuracy or the errors on this file")
    add("--backend", metavar="B", help="solve the QPs with this solver (default: our trainer)")
    add("--tol", type=float, metavar="X", help="the relative gap (default: 1e-8; kernels 1e-4)")
    add("--time-limit", type=float, metavar="SECONDS", help="give up after so long")
    add("--jobs", type=int, metavar="N", help="the number of threads (default: all cores)")
    add("--json", action="store_true", help="print the result as JSON")
    own = add_svm_options(parser, "linear (to classify), rbf (otherwise), poly or precomputed")
    weights = "multiply C for these classes; or balanced, to weigh each class alike"
    own("--class-weight", action="append", metavar="CLASS=WEIGHT ...", help=weights)
    own("--multi-class", choices=("ovo", "ovr"), help="train pairs (default), or against the rest")
    own("--probability", action="store_true", default=None, help="calibrate probabilities")
    own("--epsilon", type=float, metavar="E", help="regress: errors that are free (default: 0.1)")
    own("--quantile", type=float, metavar="Q", help="regress: the one to predict (default: 0.5)")
    own("--nu", type=float, metavar="NU", help="outliers: their share of the rows (default: 0.5)")
    add_data_options(parser)


def run(args: argparse.Namespace) -> int:
    svm, selection, threads = _estimator(args), selection_from(args), thread_count(args.jobs)
    require_writable(args.output, [args.data, *filter(None, [args.test])])
    with showing_progress("reading") as meter:
        table = read_table(args.data, selection, sparse_ok=not (args.scale or args.fill_missing))
        data, schema, classes = table.describe(), Schema.of(table.source), list[Any]()
        if isinstance(svm, SVM):
            classes, svm.class_weight = _classes(args, table)
        test, doubts = None, list[str]()
        if args.test is not None:  # a fault in it shows before the training
            test, doubts = open_matching(
                args.test, replace(selection, weight=None), schema, classes
            )
        fill = _fill(table) if args.fill_missing else None
        if fill is not None:
            np.copyto(table.X, fill, where=(gaps := np.isnan(table.X)))
            data += f"\nFilled gaps in {counted(int(gaps.any(axis=1).sum()), 'row')}."
        meter.begin("training")
        try:
            scaling = _fit(svm, table, args.scale, meter)
        except NotSeparableError as error:
            clash = error._restated(rows=table.rows[error.rows])._restated(
                _advice="give a finite -C"
            )
            raise UnprovedError(f"the data is not separable: {clash}") from None
        names, record = _feature_names(table), record_of(schema, selection)
        model = replace(svm._model(), scaling=scaling, fill=fill, feature_names=names, table=record)
        write_model(model, args.output)
        fields, lines = _outcome(model, table)
        if isinstance(svm, SVMCV):
            found, above = _search(svm, args.gammas)
            fields, lines = fields | found, above + lines
        if test:
            meter.begin("testing")
            scoring = Scoring(test, model, threads, meter)
            scoring.run()
            fields |= {"test": scoring.fields()} | ({"test_accuracy": None} if classes else {})
            fields |= {f"test_{name}": value for name, value in scoring.measures().items()}
            lines += [f"{args.test}:", *scoring.lines()]
    for doubt in [*(f"{args.test}: {it}" for it in doubts), *_advice(args, svm, table)]:
        warnings.warn(printable(doubt), stacklevel=1)
    if args.json:
        print(json.dumps(fields | {"data": data}))
    else:
        lines = [*data.split("\n"), *lines, f"Wrote the model to {args.output}."]
        print(*map(printable, lines), sep="\n")
    return 0


def _estimator(args: argparse.Namespace) -> BaseSVM:
    task = args.task or "classify"
    for other, names in _OWN_OPTIONS.items():
        for name in sorted(given_among(args, names).keys() - _OWN_OPTIONS[task]):
            flag = f"--{name.replace('_', '-')}"
            raise InputError(f"{flag} is for --task {other}, but the task is {task}")
    if args.Cs and (args.cv is None or args.C is not None):
        raise InputError("--Cs lists what --cv chooses from, so it needs --cv and no -C")
    if args.gammas and (args.cv is None or args.gamma is not None):
        raise InputError("--gammas lists what --cv chooses from, so it needs --cv and no --gamma")
    if args.gammas and args.kernel in (None, "linear", "precomputed"):
        raise InputError("--gammas needs a kernel that has a gamma, such as --kernel rbf")
    if args.cv is not None and (args.cv < 2 or math.inf == args.C):
        raise InputError("--cv needs at least 2 folds, and a finite C")
    if args.kernel == "precomputed" and (args.scale or args.fill_missing):
        raise InputError("--scale or --fill-missing would spoil a precomputed kernel")
    if args.data == args.test == "-":
        raise InputError("standard input can be read only once")
    if not all(0 < C < math.inf for C in args.Cs or ()) or not (args.C is None or args.C > 0):
        raise InputError("C must be a positive number; -C inf is the hard margin")
    options = given_among(args, [*_OPTIONS, *_OWN_OPTIONS[task]]) | {"n_jobs": args.jobs}
    svm: BaseSVM
    if task != "classify":
        svm = (SVR if task == "regress" else OneClassSVM)(**options)
    elif args.cv is not None:
        svm = SVMCV(options.pop("Cs", [options.pop("C")] if args.C else 10), **options)
    else:
        svm = SVM(options.pop("C", 1.0), **options)
    svm._checked_kernel()
    return svm


def _classes(args: argparse.Namespace, table: Table) -> tuple[list[Any], Any]:
    """Those that the model will have, and their weights."""
    labels, sizes = table.source.labels.classes, np.zeros(len(table.source.labels.names), int)
    np.add.at(sizes, table.codes if table.weights is None else table.codes[table.weights > 0], 1)
    weights = _class_weight(args.class_weight, labels[np.unique(table.codes)].tolist())
    if isinstance(weights, dict):
        sizes *= [weights.get(label, 1) > 0 for label in labels.tolist()]
    classes, counts = labels[sizes > 0].tolist(), sizes[sizes > 0]
    if len(classes) < 2:
        found = f"only the class {classes[0]!r}" if classes else "no row with a weight above 0"
        raise InputError(f"{args.data} has {found}, and two classes are needed. See --label")
    if min(counts) < (args.cv or 0):
        raise InputError(
            f"--cv {args.cv} needs as many rows of each class, but {classes[np.argmin(counts)]!r} "
            f"has {min(counts)}. Take fewer folds, or leave the class out with --classes"
        )
    return classes, weights


def _class_weight(given: list[str] | None, classes: list[Any]) -> Any:
    if given in (None, ["balanced"]):
        return given and "balanced"
    weights, match = {}, matcher(classes, Notation())
    for entry in given or ():
        name, _, number = entry.rpartition("=")
        weight = Notation().number(number)
        if not name or weight is None or not 0 <= float(weight) < math.inf:
            form = "balanced alone, or CLASS=WEIGHT with a number from 0"
            raise InputError(f"--class-weight takes {form}, not {entry!r}")
        if (label := match(name)) is None:
            raise InputError(f"--class-weight {entry}: no such class. There are {listed(classes)}")
        if label in weights:
            raise InputError(f"--class-weight names the class {label!r} twice")
        weights[label] = float(weight)
    return weights


def _fill(table: Table) -> Floats:
    """Of the rows that have any weight, each column's median or its commonest category."""
    source, fill = table.source, np.zeros(table.X.shape[1])
    rows = slice(None) if table.weights is None else table.weights > 0
    for j, k in source.offsets.items():
        if not (known := ~np.isnan(column := table.X[rows, k])).any():
            where = source.grid.layout.mention(j)
            raise InputError(f"{where} has no value to fill its gaps with. See --ignore")
        if j in source.categories:
            counts = np.nansum(table.X[rows, k : k + len(source.categories[j].names)], axis=0)
            fill[k + counts.argmax()] = 1
        else:
            fill[k] = np.median(column[known])
    return fill


def _fit(svm: BaseSVM, table: Table, scale: bool, meter: Meter) -> Scaling | None:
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


def _outcome(model: Model, table: Table) -> tuple[dict[str, Any], list[str]]:
    objective, gap = float(model.objectives.sum()), float(model.gaps.max())
    loss, machines = model.loss, zip(model.objectives.tolist(), model.gaps.tolist(), strict=True)
    own = {name: getattr(loss, name) for name in _OWN_OPTIONS[loss.task] if hasattr(loss, name)}
    fields = {
        "task": loss.task,
        "objective": objective,
        "gap": gap,
        "rows": len(table.rows),
        "features": model.n_features,
        "classes": model.classes.tolist(),
        "kernel": model.kernel.name,
        "gamma": None if isinstance(model.kernel.gamma, str) else model.kernel.gamma,
        "C": model.C,
        **own,
        "support_vectors": len(model.support),
        "pairs": [
            {"classes": loss.classes_of(model.classes, k), "objective": value, "gap": width}
            for k, (value, width) in enumerate(machines)
        ],
    }
    settings = [] if model.C is None else [f"C = {model.C:g}"]
    settings += [f"{name} = {value:g}" for name, value in own.items() if name != "multi_class"]
    kinds = "pairs of classes" if model.is_pairwise else "classes, each against the rest"
    scope = f", over {len(model.gaps)} {kinds}" * (len(model.gaps) > 1)
    rows = counted(len(table.rows), "scaled row" if model.scaling else "row")
    margin, vectors = ", ".join(settings), counted(len(model.support), "support vector")
    return fields, [
        f"Trained on {rows} with the {model.kernel.name} kernel and {margin or 'a hard margin'}: "
        f"{vectors}.",
        f"Optimal: the objective is {objective:.10g} and the checked gap {gap:.1e}{scope}.",
    ]


def _search(svm: SVMCV, gammas: list[float] | None) -> tuple[dict[str, Any], list[str]]:
    """The accuracies are those of the chosen gamma, and the grid has a row for each gamma."""
    Cs = svm.Cs_.tolist()
    means = svm.scores_.mean(axis=0).reshape(-1, len(Cs))
    grid = [[None if math.isnan(it) else it for it in row] for row in means.tolist()]
    best = gammas.index(svm.gamma_ or 0.0) if gammas else 0
    lines = [f"Accuracy in {len(svm.scores_)} folds:"]
    for i, k in np.ndindex(means.shape):
        shown = "no optimum was proved" if grid[i][k] is None else f"{grid[i][k]:.2%}"
        mark = "  (chosen)" * (i == best and Cs[k] == svm.C_ and means.size > 1)
        gamma = f"gamma = {gammas[i]:<8.4g} " if gammas else ""
        lines.append(f"  {gamma}C = {Cs[k]:<8.4g} {shown}{mark}")
    search = {"Cs": Cs, "accuracies": grid[best]}
    search |= {"gammas": gammas, "grid": grid} if gammas else {}
    return {"cv_accuracy": grid[best][Cs.index(svm.C_)], "cv": search}, lines


def _advice(args: argparse.Namespace, svm: BaseSVM, table: Table) -> list[str]:
    if args.scale or svm.kernel != "rbf" or not isinstance(table.X, np.ndarray):
        return []
    ranges = np.ptp(table.X, axis=0)
    if not ranges.any() or ranges.max() < _MAX_RANGE_RATIO * ranges[ranges > 0].min():
        return []
    widest = table.feature_names[ranges.argmax()]
    ratio = f"over {_MAX_RANGE_RATIO:,} times"
    return [f"the feature {widest} has {ratio} the range of another. See --scale"]
