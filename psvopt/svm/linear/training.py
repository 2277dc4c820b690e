"""A linear SVM, proved on all rows."""

from contextlib import nullcontext, suppress
from functools import partial

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, dense, slices
from psvopt._base.blas import one_blas_thread
from psvopt._base.rows import moved, origin_of
from psvopt.backends import Backend
from psvopt.data.kernel_blocks import squared_lengths
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import Monomials
from psvopt.data.polynomials import features
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.sums import shifted_intercept
from psvopt.solving.caller import Deadline
from psvopt.svm.intercepts import best_intercept
from psvopt.svm.linear.band import solve_by_band
from psvopt.svm.linear.crossover import crossover
from psvopt.svm.linear.finishing import checked
from psvopt.svm.linear.interior import solve_dense
from psvopt.svm.linear.problem import Solver, require_time
from psvopt.svm.linear.semismooth_newton import solve_semismooth
from psvopt.svm.linear.table import Table
from psvopt.svm.quadratic import solve_on_features

TOLERANCE = 1e-8
_LINEAR = Kernel("linear")
_NO_DEADLINE = Deadline()
_MAX_MONOMIALS = 500
_MAX_MONOMIAL_CELLS = 2**28
_MAX_DEGREE = 20
_NARROWEST_MARGIN = 1e-14  # of a feature's spread; below it, floats cannot tell the classes apart
_MAX_DENSE = 2000  # rows or columns, whichever are fewer
_MAX_SPARSE_COLUMNS = 500
_MAX_SPARSE_CELLS = 2**30
_BLAS_PAYS = 200  # columns
_ROWS_AT_ONCE = 2**13
_CLEARLY_FREE = 1e-9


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
    require_time(deadline)
    rows, (signs, penalties, *_) = features(kernel, X), dual
    origin, is_wide = origin_of(rows), _is_wide(rows)
    solver: Solver = partial(solve_dense, deadline=deadline)
    if backend != "auto":
        solver = partial(_by_backend, penalties is None, backend, deadline)
    elif is_wide:
        solver = partial(solve_semismooth, tol=tol, deadline=deadline)
    # Idle threads of BLAS would spin on cores that the passes need, or that were not asked for.
    with (
        np.errstate(all="ignore"),
        one_blas_thread() if len(origin) < _BLAS_PAYS or threads == 1 else nullcontext(),
    ):
        table = Table(rows, dual, origin, threads)
        if penalties is None:
            table = Table(rows, Dual(signs, _prohibitive_cost(rows, origin)), origin, threads)
            solver = partial(_apart, solver)
        elif dual.total:
            table = _without_total(rows, dual, tol, threads)
        model, support, alpha = np.zeros(len(origin) + 1), np.zeros(0, int), np.zeros(0)
        if dual.is_classifier or dual.total or not _fits_a_constant(dual):
            solve = _in_used_columns if is_wide else solve_by_band
            model, support, alpha = solve(table, _guess(start, table.origin), solver)
        normal, level, origin = model[:-1], float(model[-1]), table.origin
        is_free = abs(alpha / table.dual.costs(support) - 0.5) < 0.5 - _CLEARLY_FREE
        if penalties is not None and not is_free.any():
            level = best_intercept(_centred_scores(rows, origin, normal), dual)

        def proved(support: Ints, alpha: Floats) -> Machine:
            if dual.total:
                support, alpha = support[support < len(signs)], alpha[support < len(signs)]
            zero, coefficients = np.zeros(X.shape[1]), alpha * signs[support]
            machine = Machine(kernel, support, zero, X[:0].copy(), coefficients, level, normal)
            return checked(machine, origin, rows, dual, tol, deadline, threads)

        if vertex := crossover(table, support, alpha):
            with suppress(UnprovedError):  # so few free multipliers may not absorb the rounding
                return proved(*vertex)
        return proved(support, alpha)


def _fits_a_constant(dual: Dual) -> bool:
    """The optimum is then zero, which no interior point comes relatively near."""
    return bool(dual.p[dual.signs > 0].max() < dual.p[dual.signs < 0].min())


def _without_total(X: Matrix, dual: Dual, tol: float, threads: int) -> Table:
    """A row of zeros takes up the total, with a target so high that it always pays its penalty.

    That is a hair more than the total, since the check can take away a surplus but add nothing.
    """
    (costs, targets), zeros = dual.at(), np.zeros((1, X.shape[1]))
    rows = sparse.vstack([X, zeros], "csr") if sparse.issparse(X) else np.vstack([X, zeros])
    weight = abs(dual.total) + 2 * costs[dual.signs * dual.total < 0].sum()  # at least sum(alpha)
    highest = 2 * (weight * squared_lengths(X).max() + abs(targets).max())
    signs = np.append(dual.signs, -1 if dual.total > 0 else 1)
    costs = np.append(costs, abs(dual.total) * (1 + tol / 100))
    return Table(rows, Dual(signs, costs, np.append(targets, highest)), zeros[0], threads)


def _is_wide(X: Matrix) -> bool:
    """Whether a band of the rows, or a system of the size of the normal, would be too large."""
    count, width = X.shape
    if not sparse.issparse(X):
        return min(count, width) > _MAX_DENSE
    return width > _MAX_SPARSE_COLUMNS or count * width > _MAX_SPARSE_CELLS


def _in_used_columns(
    table: Table, guess: Floats | None, solver: Solver
) -> tuple[Floats, Ints, Floats]:
    """All rows go to the solver at once, as they are stored."""
    X, used = moved(table.X, table.origin), np.arange(table.width + 1)
    if sparse.issparse(X) and X.nnz:
        used = np.append(np.flatnonzero(np.bincount(X.indices)), table.width)
        X = X[:, used[:-1]]
    model = np.zeros(table.width + 1)
    model[used], alpha = solver(X, table.dual, None if guess is None else guess[used])
    return model, np.flatnonzero(alpha), alpha[alpha > 0]


def _guess(start: Machine | None, origin: Floats) -> Floats | None:
    if start is None or start.normal is None or start.normal.shape != origin.shape:
        return None
    return np.append(start.normal, shifted_intercept(start.normal, start.intercept, origin))


def _centred_scores(X: Matrix, origin: Floats, normal: Floats) -> Floats:
    parts = slices(X.shape[0], _ROWS_AT_ONCE)
    return np.concatenate([moved(X[part], origin) @ normal for part in parts])


def _prohibitive_cost(X: Matrix, origin: Floats) -> float:
    """A C that no multiplier of the hard margin reaches."""
    spreads = dense(abs(moved(X[:: X.shape[0] // 1000 + 1], origin)).max(axis=0))
    return float((_NARROWEST_MARGIN * spreads[spreads > 0].min(initial=1.0)) ** -2)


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
