"""The SVM of two classes by (8) or (26), on as few of the rows as will do.

An optimum for some rows is the optimum for all, if no other row lies inside its margin.
"""

import time
from dataclasses import replace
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
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Optimal, Status
from psvopt.proofs.lp.checking import check
from psvopt.proofs.margins.dual import Dual, Penalties
from psvopt.proofs.margins.machine import Machine
from psvopt.solving.attempt import Attempt
from psvopt.solving.caller import Deadline
from psvopt.solving.recovery import Remedy
from psvopt.solving.result import Result
from psvopt.solving.solve import solve
from psvopt.svm.intercepts import best_intercept

_ROUNDING = 1e-9  # of a margin, which is 1
_MOST_DRIFT = 1e-4  # between the margins of the QP and those that predictions will have
_LEAST_ADDED = 100


class Solution(NamedTuple):
    """The checked result of a QP, and what it says of the rows that were given."""

    result: Result
    normal: Floats
    intercept: float
    alpha: Floats


def solve_on_features(
    X: Matrix, signs: Ints, penalties: Penalties, backend: str | Backend, deadline: Deadline
) -> Solution:
    """One QP on all of these rows, which are centred first if they are dense."""
    if deadline.passed():
        raise UnprovedError("time ran out")
    origin, basis = np.zeros(X.shape[1]), None
    if not sparse.issparse(X):
        origin = middle(X)
        X = differences(X, origin)
        if X.shape[1] > len(X):  # the normal lies in the span of the rows
            basis = np.linalg.qr(X.T)[0]
            X = X @ basis
    result = solve(_problem(X, signs, penalties), backend, deadline.remaining())
    if result.status != "optimal":
        raise UnprovedError("time ran out" if deadline.passed() else str(result.attempts[-1]))
    normal = result["w"] if basis is None else basis @ result["w"]
    alpha = result.dual("margin").clip(0, penalties)
    return Solution(result, normal, result["b"] - float(normal @ origin), alpha)


def solve_by_backend(
    X: Matrix,
    signs: Ints,
    penalties: Penalties,
    kernel: Kernel,
    rows: Ints,
    backend: str | Backend,
    deadline: Deadline,
) -> Machine:
    """Start with `rows`, and add those that the answer does not suit. The gap is not measured."""

    def solve_on(rows: Ints) -> tuple[Machine, Floats]:
        features, own = _features(kernel, X[rows]), signs[rows]
        found = solve_on_features(features, own, _at(penalties, rows), backend, deadline)
        support, coefficients = rows[found.alpha > 0], (own * found.alpha)[found.alpha > 0]
        machine = Machine(kernel, support, np.zeros(X.shape[1]), X[support], coefficients, 0.0)
        sums, planned = machine.scores(X), features @ found.normal
        if not (
            abs(sums[rows] - planned) <= _MOST_DRIFT * (1 + abs(planned + found.intercept))
        ).all():
            raise UnprovedError(
                f"with {kernel.title}, rounding swamps the margin: "
                "centre and scale the features, or lower C"
            )
        return replace(machine, intercept=found.intercept), sums

    def review(answer: tuple[Machine, Floats], rows: Ints) -> Review:
        margins = signs * (answer[1] + answer[0].intercept)
        inside = np.flatnonzero(margins < 1 - _ROUNDING)
        return Review(inside[np.argsort(margins[inside])], max(_LEAST_ADDED, len(rows) // 2))

    machine, sums = solve_on_subset(np.sort(rows), solve_on, review)
    return replace(machine, intercept=best_intercept(sums, Dual(signs, penalties)))


def checked_result(
    machine: Machine,
    X: Matrix,
    signs: Ints,
    penalties: Penalties,
    backend: str | Backend = "auto",
    rows: Ints | None = None,
) -> tuple[Result, Ints]:
    """The `Result` of the QP on the sorted `rows`, by default the support vectors, and those rows.

    A linear machine is its own certificate, if it passes. Otherwise the backend solves the QP.
    """
    rows = machine.support if rows is None else rows
    features, own, costs = _features(machine.kernel, X[rows]), signs[rows], _at(penalties, rows)
    if machine.kernel.name == "linear" and machine.normal is not None and backend == "auto":
        started, problem = time.perf_counter(), _problem(features, own, costs)
        point, alpha = np.append(machine.normal, machine.intercept), np.zeros(len(signs))
        alpha[machine.support] = abs(machine.coefficients)
        if costs is not None:
            slack = np.maximum(1 - own * machine.scores(features), 0)
            point = np.append(point, np.where(alpha[rows] < costs, 0, slack))
        certificate = Optimal(point, alpha[rows])
        if verdict := check(problem, certificate):
            seconds = time.perf_counter() - started
            attempt = Attempt("band", Status.OPTIMAL, "optimal", "", Remedy.NONE, 0.0, 0.0, seconds)
            return Result(problem, certificate, verdict.residual, (attempt,)), rows
    return solve_on_features(features, own, costs, backend, Deadline()).result, rows


def _problem(X: Matrix, signs: Ints, penalties: Penalties) -> Problem:
    if penalties is None:
        return formulations.hard_margin(X, signs)
    return formulations.soft_margin(X, signs, penalties)


def _at(penalties: Penalties, rows: Ints) -> Penalties:
    return penalties[rows] if isinstance(penalties, np.ndarray) else penalties


def _features(kernel: Kernel, X: Matrix) -> Matrix:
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
