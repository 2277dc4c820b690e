"""What the picture of a reduction shows, and that of rows that clash."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes

from psvopt._base.arrays import Ints
from psvopt.data.class_pairs import class_pair
from psvopt.data.samples import Samples, as_labels, as_rows
from psvopt.errors import InputError, UnprovedError
from psvopt.interfaces.plots.canvas import Canvas
from psvopt.interfaces.plots.views import Border, view_of
from psvopt.proofs.margins.dual import Dual
from psvopt.reduction.names import PROVED_METHODS
from psvopt.reduction.result import Reduction, Subject
from psvopt.solving.caller import Deadline
from psvopt.svm.training import Trainer

_MAX_ROWS = 20_000  # beyond these, training would take far longer than drawing
_MAX_CELLS = 2_000_000
_TIME_LIMIT = 20.0
_ON_THE_MARGIN = 1 + 1e-5


def draw_reduction(axes: Axes, reduction: Reduction, subject: Subject) -> None:
    samples, kept = subject.samples, _kept(reduction, subject.samples)
    border = _border_of(reduction, subject, kept)
    view = view_of(samples.X, border.normal if border else None, subject.names)
    canvas, count = Canvas(axes, view, samples), len(reduction.indices)
    points, chosen = canvas.place(samples.X, samples.codes), canvas.place(kept.X, kept.codes)
    canvas.frame(points, samples.codes, chosen[border.support] if border else chosen[:0])
    is_dropped = np.ones(len(points), bool)
    is_dropped[reduction.indices] = False
    has_band = reduction.method == "aggregate"
    if border and has_band:
        is_merged = is_dropped & border.is_inside(samples)
        is_dropped &= ~is_merged
        canvas.rows(points[is_merged], samples.codes[is_merged], "merged", pale=True, marker="^")
    canvas.rows(points[is_dropped], samples.codes[is_dropped], "dropped", pale=True)
    canvas.rows(chosen[:count], kept.codes[:count], "kept")
    canvas.rows(chosen[count:], kept.codes[count:], "centroids", marker="X")
    canvas.hulls(points, samples.codes, "convex hull", linewidth=0.8)
    if border:
        canvas.rings(chosen[border.support], "support vectors")
        canvas.border(border, has_band)
    canvas.finish(f"{reduction.method} keeps {count:,} of {reduction.n_rows:,} rows")


def draw_clash(axes: Axes, rows: Ints, subject: Subject, numbers: Ints) -> None:
    """`numbers` are what the user calls the `rows` that clash."""
    samples = subject.samples
    canvas = Canvas(axes, view_of(samples.X, None, subject.names), samples)
    points = canvas.place(samples.X, samples.codes)
    canvas.frame(points, samples.codes, points[rows])
    canvas.rows(points, samples.codes, "rows", pale=True)
    canvas.hulls(points, samples.codes, "convex hull", linewidth=0.8)
    canvas.rows(points[rows], samples.codes[rows], "rows that clash")
    canvas.hulls(points[rows], samples.codes[rows], "their hulls, which meet", linewidth=2)
    canvas.numbers(points[rows], numbers)
    canvas.finish(f"Not separable: {len(rows):,} rows clash")


def _kept(reduction: Reduction, samples: Samples) -> Samples:
    """The kept rows, and then the made-up ones."""
    X, codes = samples.X[reduction.indices], samples.codes[reduction.indices]
    if reduction.n_synthetic:
        labels = as_labels(reduction.y)[len(X) :].tolist()
        codes = np.append(codes, [samples.classes.index(label) for label in labels])
        X = as_rows(reduction.X)
    return Samples(X, codes, samples.classes)


def _border_of(reduction: Reduction, subject: Subject, kept: Samples) -> Border | None:
    """The SVM that the picture shows: that of the kept rows of two classes."""
    if subject.kernel is None or len(np.unique(kept.codes)) < 2:
        return None
    pair = class_pair(kept, _nearest_classes(kept))
    if len(pair.X) > _MAX_ROWS or pair.X.size > _MAX_CELLS:
        return None
    kernel, is_hard = subject.kernel, reduction.lossless or reduction.method in PROVED_METHODS
    if is_hard and kernel.name not in ("linear", "poly"):
        return None
    penalties = None if is_hard else subject.C * reduction.weights[pair.numbers]
    trainer = replace(Trainer.suited_to(kernel, pair.X), deadline=Deadline.after(_TIME_LIMIT))
    try:
        machine = trainer.train(pair.X, Dual(pair.signs, penalties))
    except (UnprovedError, InputError):
        return None
    is_support = pair.signs * machine.scores(pair.X) <= _ON_THE_MARGIN
    is_support[machine.support] = True
    normal = machine.normal if kernel.name == "linear" else None
    return Border(pair.labels, machine.scores, normal, pair.numbers[is_support])


def _nearest_classes(kept: Samples) -> tuple[int, int]:
    means = {code: kept.X[kept.codes == code].mean(axis=0) for code in np.unique(kept.codes)}
    return min(combinations(means, 2), key=lambda two: abs(means[two[0]] - means[two[1]]).sum())
