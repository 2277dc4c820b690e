"""A linear SVM, proved on all rows."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, slices
from psvopt._base.blas import one_blas_thread
from psvopt._base.rows import moved
from psvopt.backends import Backend
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import Monomials, features
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.sums import shifted_intercept
from psvopt.solving.caller import Deadline
from psvopt.svm.intercepts import best_intercept
from psvopt.svm.linear.band import solve_by_band
from psvopt.svm.linear.crossover import crossover
from psvopt.svm.linear.finishing import checked
from psvopt.svm.linear.interior import solve_interior
from psvopt.svm.linear.newton import MAX_DENSE
from psvopt.svm.linear.problem import Solver
from psvopt.svm.linear.standard_form import SURPLUS, StandardForm, standard_form
from psvopt.svm.linear.table import Table
from psvopt.svm.linear.wide import solve_wide
from psvopt.svm.quadratic import solve_on_features

TOLERANCE = 1e-8
_LINEAR = Kernel("linear")
_NO_DEADLINE = Deadline()
_MAX_MONOMIALS = 500
_MAX_MONOMIAL_CELLS = 2**28
_MAX_DEGREE = 20
_MAX_SPARSE_COLUMNS = 500
_MAX_SPARSE_CELLS = 2**30
_BLAS_PAYS = 200  # columns
_ROWS_AT_ONCE = 2**13
_CLEARLY_FREE = 1e-9
_VALUES_A_COLUMN = 4  # with fewer, it pays to leave the empty columns out
_ZOOMS = 5  # each brings one class's scale some ten digits nearer to that of its optimum
_NO_ROWS = np.zeros(0, int)


def serves(kernel: Kernel, X: Matrix) -> bool:
    """Whether the kernel is linear, or a fitted polynomial one with few monomials."""
    if kernel.name != "poly":
        return kernel.name == "linear"
    if not (1 <= kernel.degree <= _MAX_DEGREE and kernel.coef0 >= 0):
        return False
    count = Monomials(kernel.degree, kernel.coef0 == 0).count(X.shape[1])
    return count <= _MAX_MONOMIALS and count * X.shape[0] <= _MAX_MONOMIAL_CELLS


def train(
    X: Matrix,
    dual: Dual,
    kernel: Kernel = _LINEAR,
    tol: float = TOLERANCE,
    start: Machine | None = None,
    backend: str | Backend = "auto",
    deadline: Deadline = _NO_DEADLINE,
    threads: int = 1,
) -> Machine:
    """The optimum, to a checked relative gap of `tol`.

    `start` is a machine for similar rows. A named `backend` solves the QPs in place of our own
    solver. If there is no proof, an `UnprovedError` says why.
    """
    deadline.require_time()
    rows, failed, reason = features(kernel, X), None, ""
    solver: Solver = partial(solve_interior, deadline=deadline)
    if backend != "auto":
        solver = partial(_by_backend, dual.penalties is None, backend, deadline)
    elif _is_wide(rows):
        aim = tol / (1000 if dual.total else 2)  # a total's own row swells the objective
        solver = partial(solve_wide, tol=aim, is_hard=dual.penalties is None, deadline=deadline)
    if dual.penalties is None:
        solver = partial(_apart, solver)
    # Idle threads of BLAS would spin on cores that the passes need, or that were not asked for.
    with (
        np.errstate(all="ignore"),
        one_blas_thread() if rows.shape[1] < _BLAS_PAYS or threads == 1 else nullcontext(),
    ):
        blank = Machine(kernel, _NO_ROWS, X[:0].copy(), np.zeros(0), 0.0)
        for _ in range(_ZOOMS if dual.total else 1):
            form = standard_form(rows, dual, threads, failed)
            for failed in _candidates(blank, rows, dual, form, _guess(start, form), solver):
                try:
                    return checked(failed, form.table.origin, rows, dual, tol, deadline, threads)
                except UnprovedError as error:
                    reason = reason or str(error)
    raise UnprovedError(reason)


def _candidates(
    blank: Machine, X: Matrix, dual: Dual, form: StandardForm, guess: Floats | None, solver: Solver
) -> Iterator[Machine]:
    """First at a vertex, whose few free multipliers may not absorb the rounding."""
    table, scale, shift = form
    model, support, alpha = np.zeros(table.width + 1), _NO_ROWS, np.zeros(0)
    if dual.is_classifier or dual.total or not _fits_a_constant(dual):
        solve = _in_used_columns if _is_wide(X) else solve_by_band
        model, support, alpha = solve(table, guess, solver)
    normal, level = scale * model[:-1], float(scale * model[-1] + shift)
    is_free = abs(alpha / table.dual.costs(support) - 0.5) < 0.5 - _CLEARLY_FREE
    if dual.penalties is not None and not (is_free & (support < len(dual.signs))).any():
        level = best_intercept(_centred_scores(X, table.origin, normal), dual)
    model_only = replace(blank, normal=normal, intercept=level)
    for found in filter(None, (crossover(table, support, alpha), (support, alpha))):
        rows, values = _tidied(found[0], scale * found[1], dual, X.shape[0])
        yield replace(model_only, support=rows, coefficients=values * dual.signs[rows])


def _fits_a_constant(dual: Dual) -> bool:
    """The optimum is then zero, which no interior point comes relatively near."""
    p, is_positive = dual.p, dual.signs > 0
    return bool(
        p.max(initial=-np.inf, where=is_positive) <= p.min(initial=np.inf, where=~is_positive)
    )


def _tidied(support: Ints, alpha: Floats, dual: Dual, count: int) -> tuple[Ints, Floats]:
    """One class's multipliers reach their total, and no row has two, as it may without a tube."""
    if not dual.total and (len(dual.signs) == count or dual.at([0, count])[1].sum() < 0):
        return support, alpha
    each: Any = np.bincount(support, alpha, len(dual.signs) + 1)[:-1].reshape(-1, count)
    if not dual.total:
        each -= each.min(axis=0)
    elif (missing := -math.fsum([*alpha[support < count].tolist(), -SURPLUS * dual.total])) > 0:
        own, costs = each[0], dual.costs()
        row = ((costs - own > missing) * (1 + own)).argmax()
        own[row] = min(own[row] + missing, costs[row])
    support = np.flatnonzero(each > 0)
    return support, each.ravel()[support]


def _is_wide(X: Matrix) -> bool:
    """Whether a band of the rows, or a system of the size of the normal, would be too large."""
    count, width = X.shape
    if not sparse.issparse(X):
        return min(count, width) > MAX_DENSE
    return width > _MAX_SPARSE_COLUMNS or count * width > _MAX_SPARSE_CELLS


def _in_used_columns(
    table: Table, guess: Floats | None, solver: Solver
) -> tuple[Floats, Ints, Floats]:
    """All rows go to the solver at once, as they are stored."""
    X, used = moved(table.X, table.origin), np.arange(table.width + 1)
    if sparse.issparse(X) and 0 < X.nnz < _VALUES_A_COLUMN * table.width:
        used = np.append(np.flatnonzero(np.bincount(X.indices)), table.width)
        X = X[:, used[:-1]]
    model = np.zeros(table.width + 1)
    model[used], alpha = solver(X, table.dual, None if guess is None else guess[used])
    return model, np.flatnonzero(alpha), alpha[alpha > 0]


def _guess(start: Machine | None, form: StandardForm) -> Floats | None:
    if start is None or start.normal is None or len(start.normal) != form.table.width:
        return None
    level = shifted_intercept(start.normal, start.intercept, form.table.origin, form.shift)
    return np.append(start.normal, level) / form.scale


def _centred_scores(X: Matrix, origin: Floats, normal: Floats) -> Floats:
    if not origin.any():
        return np.asarray(X @ normal)
    parts = slices(X.shape[0], _ROWS_AT_ONCE)
    return np.concatenate([moved(X[part], origin) @ normal for part in parts])


def _apart(solver: Solver, X: Matrix, dual: Dual, guess: Floats | None) -> tuple[Floats, Floats]:
    model, alpha = solver(X, dual, guess)
    if not (dual.signs * (X @ model[:-1] + model[-1])).min() > 0.5:
        raise UnprovedError("no hyperplane was found that separates the classes")
    return model, alpha


def _by_backend(
    is_hard: bool, backend: str | Backend, deadline: Deadline, X: Matrix, dual: Dual, guess: object
) -> tuple[Floats, Floats]:
    found = solve_on_features(X, Dual(dual.signs, None) if is_hard else dual, backend, deadline)
    return np.append(found.normal, found.intercept), found.alpha
