"""A model's scores and votes, laid out as in scikit-learn's `SVC`."""

from copy import deepcopy
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._base.blas import threads_for
from psvopt.data.class_pairs import pairs_of
from psvopt.data.kernel_blocks import is_fused
from psvopt.data.monomials import feature_products
from psvopt.proofs.margins.models import Model

_MAX_ROUGH_NORM = 1000  # of the coefficients, which magnify single precision's rounding
_ROWS_TO_SCORE = 500
_FEW_ROWS = 4
_ON_BOUNDARY = 1e-8  # of the intercept; else rounding makes outliers of half the rows on it


class Predictor:
    """A model, with what is worth keeping from one row to the next."""

    def __init__(self, model: Model) -> None:
        if model.normals is not None:  # a sparse product would otherwise copy them each time
            model = replace(model, normals=np.asfortranarray(model.normals))
        self.model = model

    def scores(self, X: Matrix, n_jobs: int | None) -> Floats:
        """As `scores`."""
        model, is_few = self.model, X.shape[0] <= _FEW_ROWS
        if is_few and model.normals is not None:
            return scores(model, X)
        with threads_for(n_jobs) as threads:
            if not is_few or not model.vectors.shape[0] or callable(model.kernel.name):
                return scores(model, X, threads)
            values = self._values(model.scaled(X))
            if len(model.intercepts) == 1 or not model.is_pairwise:
                return np.asarray(values @ model.coefficients.T + model.intercepts)
        sums = np.add.reduceat(values[:, None] * model.coefficients, self._starts, axis=2)
        first, second = pairs_of(len(model.classes))
        return np.asarray(sums[:, second - 1, first] + sums[:, first, second] + model.intercepts)

    def _values(self, X: Matrix) -> Floats:
        kernel, vectors = self.model.kernel, self.model.vectors
        if is_fused(X.shape[1], np.float64):
            return kernel.between(X, vectors)
        with np.errstate(all="ignore"):
            return kernel._finite(self._blocks.values(X))

    @cached_property
    def _blocks(self) -> Any:
        return self.model.kernel._blocks(self.model.vectors, False, np.float64)

    @cached_property
    def _starts(self) -> Ints:
        return np.cumsum(self.model.counts) - self.model.counts

    def __reduce__(self) -> Any:
        """A linear model predicts by its normals, and is checked by its multipliers alone."""
        model = self.model
        if model.kernel.name == "linear":
            model = replace(model, vectors=np.zeros((0, model.n_features)), weights=None)
        return Predictor, (model,)

    def __deepcopy__(self, memo: Any) -> "Predictor":
        return Predictor(deepcopy(self.model, memo))


def scores(model: Model, X: Matrix, threads: int = 1, rough: bool = False) -> Floats:
    """A column for each machine. A pair's is positive for its first class, but of two the second.

    If `rough`, three digits of a margin are enough.
    """
    X = model.scaled(X)
    if model.normals is not None:
        found = feature_products(model.kernel, X, model.normals.T)
        return np.add(found, model.intercepts, out=found)
    found = np.tile(model.intercepts, (X.shape[0], 1))
    rough = rough and bool(np.square(model.coefficients).sum() < _MAX_ROUGH_NORM**2)
    groups: list[tuple[slice, Any]] = [(slice(None), slice(None))]
    if model.is_pairwise and len(model.classes) > 2:
        # A vector's values are worked out once, for all the pairs that its class is in.
        pairs, codes = pairs_of(len(model.classes)), range(len(model.classes))
        groups = [(model.of_class(code), (pairs == code).any(axis=0)) for code in codes]
    for own, columns in groups:
        coefficients = model.coefficients[:, own].T
        if model.kernel.name == "precomputed":
            sums = X[:, model.support[own]] @ coefficients
        else:
            sums = model.kernel.sums(X, model.vectors[own], coefficients, rough, threads)
        found[:, columns] += sums
    return found


def decisions(model: Model, scores: Floats) -> Floats:
    """The one score of a row, or else for each class its score against the rest or its votes.

    Those are its wins, plus less than a third of a win by which ties are broken.
    """
    count = len(model.classes)
    if model.loss.task == "outliers":
        return np.where(abs(scores) > _ON_BOUNDARY * abs(model.intercepts), scores, 0.0)[:, 0]
    if count < 3 or not model.is_pairwise:
        return scores[:, 0] if count < 3 else scores
    sums, wins = _sides(count) @ scores.T, _sides(count) @ (scores.T >= 0)
    return np.asarray((wins + sums / (3 * (abs(sums) + 1))).T + np.arange(count))


def winners(model: Model, scores: Floats) -> Ints:
    """Each row's class. Of two, a positive score means the second, and an outlier is the first."""
    found = decisions(model, scores)
    if found.ndim == 2:
        return np.asarray(found.argmax(axis=1))
    return (found >= 0 if model.loss.task == "outliers" else found > 0).astype(np.int64)


def predicted(model: Model, X: Matrix, threads: int = 1, rough: bool = False) -> NDArray[Any]:
    return model.classes[winners(model, scores(model, X, threads, rough))]


@cache
def _sides(n_classes: int) -> Any:
    """For each class and each pair, 1 if it is the first and -1 if it is the second."""
    pairs = pairs_of(n_classes)
    signs, columns = np.repeat([1.0, -1.0], pairs.shape[1]), np.indices(pairs.shape)[1]
    return sparse.csr_array((signs, (pairs.ravel(), columns.ravel())))


def constant_pairs(model: Model, X: Matrix) -> list[list[Any]]:
    """The labels of the pairs whose normal is negligible, and tells no support vectors apart.

    At the optimum, half of its squared length is the multipliers' sum less the objective.
    """
    if not model.is_pairwise:
        return []
    (first, second), codes = pairs_of(len(model.classes)), range(len(model.classes))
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
