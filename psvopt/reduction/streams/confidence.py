"""A confidence ellipsoid for the optimum of more rows. A poor one costs rows or a proof, no more.

The objective bends only where rows cross their margins. So its curvature is the second moment of
the rows near the margin, and its slope is a sum over the rows inside, which varies from one sample
to the next as any sum does. Together they give the optimum's standard error, as for a quantile.
"""

from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, middle
from psvopt.data.class_pairs import ClassPair
from psvopt.proofs.streams.ellipsoids import Ellipsoid

MIN_BAND = 2000  # rows that are held however narrow the ellipsoid could be
_ROWS_A_FEATURE = 20
_WINDOW_SHARE = 0.1
_MIN_WIDTH = 1e-15  # where all rows of the window lie exactly on the margin
_MIN_EIGENVALUE = 1e-12  # relative: no row has shown the directions below it
_SAFETY = 1.3  # the standard error is itself an estimate
_FURTHER_ERRORS = 3
_FAR = 3  # times the usual squared length of a whitened row
_MAX_LEVERAGE = 0.03
_ROUNDS = 4
_TRENDS = 2.5
_HORIZON = 1e6  # times the rows so far
_MIN_DEVIATION = 0.1  # of the scores
_BENDING = 0.5
_FOR_GROWTH = 1.5  # as many rows are worth holding, to let the model grow without bound


@dataclass(frozen=True)
class _Window:
    """The rows nearest to a model's margin. `axes` whiten them, with a 1 after each."""

    model: Floats
    excess: Floats  # of every row's margin over 1
    weight: float
    width: float
    axes: Floats

    @classmethod
    def of(cls, pair: ClassPair, weights: Floats, is_real: Mask, model: Floats) -> "_Window":
        excess = pair.signs * (pair.X @ model[:-1] + model[-1]) - 1
        rows = np.flatnonzero(is_real) if is_real.any() else np.arange(len(excess))
        count = min(len(rows), max(_ROWS_A_FEATURE * len(model), int(_WINDOW_SHARE * len(rows))))
        near = rows[np.argpartition(abs(excess[rows]), count - 1)[:count]]
        origin = middle(pair.X[near])
        Z, shares = _with_ones(pair.X[near] - origin), weights[near] / weights[near].sum()
        # As if one row of the window were drawn from all, so that no direction of theirs is missed.
        prior = _moments(_with_ones(pair.X - origin), weights / weights.sum() / count)
        # A far-out row on the margin pins the model only until it slips off, so it counts for less.
        most = max(_MAX_LEVERAGE, _FAR * len(model) / count)
        for _ in range(_ROUNDS):
            axes = _whitening(_moments(Z, shares) + prior)
            leverages = shares * np.square(Z @ axes).sum(axis=1)
            shares *= most / np.maximum(leverages / np.maximum(1 - leverages, 1e-9), most)
        axes[-1] -= origin @ axes[:-1]
        width = max(2 * abs(excess[near]).max(), _MIN_WIDTH)
        return cls(model, excess, float(weights[near].sum()), float(width), axes)


def ellipsoid_around(
    pair: ClassPair, weights: Floats, is_real: Mask, model: Floats, C: float, row_weight: float
) -> Ellipsoid:
    """Where the optimum will stay if more such rows come. `row_weight` is that of a single row."""
    window = _Window.of(pair, weights, is_real, model)
    X, signs, is_inside = pair.X[is_real], pair.signs[is_real], window.excess < 0
    inside = max(weights[is_inside].sum(), len(model) * row_weight)
    # Many rows may lie exactly on the margin, and the optimum still jump. Hence the mean depth.
    depth = weights @ np.maximum(-window.excess, 0) / inside
    sensitivity = max(window.width / window.weight, depth / inside)  # to a slope of one row
    error = sensitivity * np.sqrt(inside * row_weight)
    radius = _SAFETY * (np.sqrt(len(model)) + _FURTHER_ERRORS) * error
    excess, reach = Ellipsoid(model, window.axes).clearances(X, signs)
    radius = max(radius, np.sort(abs(excess) / reach)[:MIN_BAND].max(initial=0))
    # Far-out rows inside the margin shake the slope more than the window lets one expect.
    is_far = is_inside[is_real] & (reach**2 > _FAR * len(model))
    far = X[is_far] @ window.axes[:-1] + window.axes[-1]
    noise = radius**2 * (np.eye(len(model)) + _moments(far, weights[is_real][is_far] / inside))
    trend = _trend(window, float(C / sensitivity), pair.X)
    along = np.linalg.solve(window.axes, model)
    across = trend - along * (along @ trend) / (along @ along) if along.any() else trend
    both = Ellipsoid(model, window.axes @ _root(noise, trend))
    # Where the classes are nearly separable, the model keeps growing, and only its aim settles.
    outside = Ellipsoid(model, window.axes @ _root(noise, across), outside_only=True)
    merged_inside = weights[is_inside & ~is_real].sum() / row_weight  # their like would be held
    cost = _count_held(outside, X, signs) + merged_inside
    return outside if cost < _FOR_GROWTH * _count_held(both, X, signs) else both


def _trend(window: _Window, curvature: float, X: Floats) -> Floats:
    """Along the axes: the model's steady move, as more rows outweigh the term ``|w|^2 / 2``."""
    normal, axes = window.model[:-1], window.axes[:-1]
    if np.std(X @ normal) < _MIN_DEVIATION:  # it has hardly begun, and may still change sides
        return np.asarray(normal @ axes / curvature)
    # The weight of a tiny feature would grow on and on, but no stream is that long.
    left, lengths, right = np.linalg.svd(axes, full_matrices=False)
    return np.asarray((normal @ left * lengths / (curvature + lengths**2 / _HORIZON)) @ right)


def _root(noise: Floats, trend: Floats) -> Floats:
    """The axes for both. The trend is a tangent, so its path may bend to any side."""
    bends = (_BENDING * np.linalg.norm(trend)) ** 2 * np.eye(len(trend))
    values, vectors = np.linalg.eigh(noise + bends + _TRENDS**2 * np.outer(trend, trend))
    return np.asarray(vectors * np.sqrt(np.maximum(values, _MIN_EIGENVALUE * values[-1])))


def _count_held(ellipsoid: Ellipsoid, X: Floats, signs: Ints) -> int:
    excess, reach = ellipsoid.clearances(X, signs)
    return int(np.count_nonzero(abs(excess) <= reach))


def _with_ones(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])


def _moments(Z: Floats, weights: Floats) -> Floats:
    return np.asarray((Z.T * weights) @ Z)


def _whitening(moments: Floats) -> Floats:
    units = np.sqrt(np.where(moments.diagonal() > 0, moments.diagonal(), 1))
    values, vectors = np.linalg.eigh(moments / units / units[:, None])
    return np.asarray(vectors / np.sqrt(np.maximum(values, _MIN_EIGENVALUE)) / units[:, None])
