"""The scores and votes of one-against-one classifiers, laid out as in scikit-learn's `SVC`."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.proofs.margins.models import Model, orientation

_MAX_ROUGH_NORM = 1000  # of the coefficients, which magnify single precision's rounding
_ROWS_TO_SCORE = 500


def scores(model: Model, X: Matrix, threads: int = 1, rough: bool = False) -> Floats:
    """A column for each pair: positive for its first class, but for the second of only two.

    If `rough`, three digits of a margin are enough.
    """
    X = model.scaled(X)
    if model.normals is not None and model.kernel.name == "linear":
        return np.asarray(X @ model.normals.T + model.intercepts)
    if model.normals is not None:
        machines = map(model.machine, range(len(model.normals)))
        return orientation(model.classes) * np.column_stack([it.scores(X) for it in machines])
    found, pairs = np.tile(model.intercepts, (X.shape[0], 1)), np.array(model.pairs)
    rough = rough and bool(np.square(model.coefficients).sum() < _MAX_ROUGH_NORM**2)
    # A vector's values are worked out once, for all the pairs that its class is in.
    for code in range(len(model.classes) if len(pairs) > 1 else 1):
        own = model.of_class(code) if len(pairs) > 1 else slice(None)
        coefficients = model.coefficients[:, own].T
        if model.kernel.name == "precomputed":
            sums = X[:, model.support[own]] @ coefficients
        else:
            sums = model.kernel.sums(X, model.vectors[own], coefficients, rough, threads)
        found[:, (pairs == code).any(axis=1)] += sums
    return found


def votes(scores: Floats, n_classes: int) -> Floats:
    """For each class, its wins, plus less than a third of a win by which ties are broken.

    `scores` has a column for each pair, which is positive for the pair's first class.
    """
    wins, sums = np.zeros((2, len(scores), n_classes))
    for column, (first, second) in zip(scores.T, combinations(range(n_classes), 2), strict=True):
        wins[:, first] += column >= 0
        wins[:, second] += column < 0
        sums[:, first] += column
        sums[:, second] -= column
    return wins + sums / (3 * (abs(sums) + 1))


def winners(scores: Floats, n_classes: int) -> Ints:
    """Each row's class. The one score of two classes is positive for the second."""
    if n_classes == 2:
        return (scores[:, 0] > 0).astype(np.int64)
    return np.asarray(votes(scores, n_classes).argmax(axis=1))


def predicted(model: Model, X: Matrix, threads: int = 1, rough: bool = False) -> NDArray[Any]:
    return model.classes[winners(scores(model, X, threads, rough), len(model.classes))]


def constant_pairs(model: Model, X: Matrix) -> list[list[Any]]:
    """The labels of the pairs whose normal is negligible, and tells no support vectors apart.

    At the optimum, half of its squared length is the multipliers' sum less the objective.
    """
    (first, second), codes = np.array(model.pairs).T, range(len(model.classes))
    sums = np.array([abs(model.coefficients[:, model.of_class(it)]).sum(axis=1) for it in codes])
    halves = sums[first, second - 1] + sums[second, first] - model.objectives
    flat = np.flatnonzero(halves <= 10 * model.tol * model.objectives)
    if not len(flat):
        return []
    sides = scores(model, X[model.support[:: len(model.support) // _ROWS_TO_SCORE + 1]]) > 0
    return [
        model.classes[[first[k], second[k]]].tolist()
        for k in flat
        if sides[:, k].all() or not sides[:, k].any()
    ]
