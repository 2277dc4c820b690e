"""What the picture of a reduction shows, and that of rows that clash."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from psvopt._base.arrays import Ints
from psvopt.data.samples import Samples, as_labels, as_rows
from psvopt.interfaces.plots.border import border_of
from psvopt.interfaces.plots.canvas import Canvas
from psvopt.interfaces.plots.views import view_of
from psvopt.reduction.result import Reduction, Subject


def draw_reduction(axes: Axes, reduction: Reduction, subject: Subject) -> None:
    samples, kept = subject.samples, _kept(reduction, subject.samples)
    border = border_of(reduction, subject, kept)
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


def draw_clash(
    axes: Axes, rows: Ints, samples: Samples, names: Sequence[str] | None, numbers: Ints
) -> None:
    """`numbers` are what the user calls the `rows` that clash."""
    canvas = Canvas(axes, view_of(samples.X, None, names), samples)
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
