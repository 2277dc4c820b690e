"""An SVM as a QP for a backend, on as few of the rows as will do.

An optimum for some rows is the optimum for all, if no other row lies inside its margin.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints, Matrix, dense, middle
from psvopt._base.decimals import differences
from psvopt._base.duplicates import distinct
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.backends import Backend
from psvopt.data.grams import factor, require_room_for_factor
from psvopt.data.kernels import Kernel
from psvopt.errors import UnprovedError
from psvopt.modeling.functions import sum_squares
from psvopt.modeling.model import Model
from psvopt.modeling.problem import Problem
from psvopt.proofs.margins.dual import Dual
from psvopt.solving.caller import Deadline
from psvopt.solving.result import Result
from psvopt.solving.solve import solve

_ROUNDING = 1e-9  # of a margin, which is 1
_MAX_DRIFT = 1e-4  # between the margins of the QP and those that predictions will have
_MIN_ADDED = 100


class Solution(NamedTuple):
    """The checked result of a QP, and what it says of the rows that were given."""

    result: Result
    normal: Floats
    intercept: float
    alpha: Floats


def solve_on_features(
    X: Matrix, dual: Dual, backend: str | Backend, deadline: Deadline
) -> Solution:
    """One QP on all of these rows, which are centred first if they are dense and free to."""
    deadline.require_time()
    if len(dual.signs) > X.shape[0]:
        X = X[np.arange(len(dual.signs)) % X.shape[0]]
    origin, basis = np.zeros(X.shape[1]), None
    if not sparse.issparse(X):
        origin = origin if dual.total else middle(X)
        X = differences(X, origin)
        if X.shape[1] > len(X):  # the normal lies in the span of the rows
            basis = np.linalg.qr(X.T)[0]
            X = X @ basis
    result = solve(primal(X, dual), backend, deadline.remaining())
    if result.status != "optimal":
        deadline.require_time()
        raise UnprovedError(str(result.attempts[-1]))
    normal = result["w"] if basis is None else basis @ result["w"]
    alpha = result.dual("margin").clip(0, dual.penalties)
    return Solution(result, normal, result["b"] - float(normal @ origin), alpha)


def solve_by_backend(
    X: Matrix, dual: Dual, kernel: Kernel, rows: Ints, backend: str | Backend, deadline: Deadline
) -> Floats:
    """The dual's values. It starts with `rows`, and adds those that the answer does not suit."""

    def solve_on(rows: Ints) -> tuple[Floats, Floats]:
        features, values = features_of(kernel, X[rows]), np.zeros(len(X))
        found = solve_on_features(
            features, dual.on(rows)._replace(total=dual.total), backend, deadline
        )
        values[rows] = dual.signs[rows] * found.alpha
        scores = kernel.sums(X, X[values != 0], values[values != 0]) + found.intercept
        planned = features @ found.normal + found.intercept
        if not (abs(scores[rows] - planned) <= _MAX_DRIFT * (1 + abs(planned))).all():
            raise UnprovedError(
                f"with {kernel.title}, rounding swamps the margin: "
                "centre and scale the features, or lower C"
            )
        return values, dual.signs * scores - dual.targets

    def review(answer: tuple[Floats, Floats], rows: Ints) -> Review:
        inside = np.flatnonzero(answer[1] < -_ROUNDING)
        return Review(inside[np.argsort(answer[1][inside])], max(_MIN_ADDED, len(rows) // 2))

    return solve_on_subset(np.sort(rows), solve_on, review)[0]


def primal(X: Matrix, dual: Dual) -> Problem:
    if dual.penalties is None:
        return formulations.hard_margin(X, dual.signs)
    if dual.is_classifier:
        return formulations.soft_margin(X, dual.signs, dual.penalties)
    model, (costs, targets) = Model("svm"), dual.at()
    w, b = model.variable("w", X.shape[1]), model.variable("b")
    slack = model.variable("slack", len(costs), lower=0)
    model.require(dual.signs * (X @ w + b) >= targets - slack, name="margin")
    model.minimize(sum_squares(w) / 2 + costs @ slack + dual.total * b)
    return model.build()


def features_of(kernel: Kernel, X: Matrix) -> Matrix:
    """Rows whose products are the kernel's values."""
    if kernel.name == "linear":
        return X
    require_room_for_factor(X.shape[0])
    return _turned(factor(kernel.gram(dense(X))).rows)


def _turned(F: Floats) -> Floats:
    """Another factor of the same matrix, without the tiny columns that solvers stumble on."""
    size = F.shape[1]
    first, copies = distinct(F)  # equal rows must stay equal
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0]
    turned: Floats = (F[first] @ rotation)[copies]
    return turned
