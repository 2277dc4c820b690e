"""Solving many problems on one kernel matrix, with no Python for each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Matrix
from psvopt._base.turns import out_of_turn
from psvopt._native import check_kernels, smo
from psvopt.proofs.margins.batches import Batch, Gram
from psvopt.svm.kernel.training import ALL_DIGITS, accuracy_for, first_values

MAX_ROWS = int(smo.MAX_ROWS)  # whose matrix takes 537 MB
_WIDE = 96  # features, beyond which a kernel value costs more than storing it
_CELLS_A_PROBLEM = 700_000  # of a matrix, which take as long as the Python around a lone problem
_MIN_LINEAR_PROBLEMS, _MAX_LINEAR_ROWS = 10, 400  # of narrow rows; the band method is quick too
_ROWS_A_FEATURE = 8  # of wide ones, up to which the linear kernel's dual is the quicker problem


class Fits(NamedTuple):
    """The values of a batch's entries, and the rest for each problem."""

    values: Floats
    intercepts: Floats
    objectives: Floats
    gaps: Floats  # infinite where the problem is left to another trainer
    normals: Floats | None


def pays(X: Matrix, is_linear: bool, problems: int, rows: float) -> bool:
    """Whether a matrix of all rows is the quicker way for problems of about so many rows each."""
    count, width = X.shape
    if width > _WIDE:
        return not is_linear or rows <= _ROWS_A_FEATURE * width
    if is_linear and (problems < _MIN_LINEAR_PROBLEMS or rows > _MAX_LINEAR_ROWS):
        return False
    return bool(count**2 <= _CELLS_A_PROBLEM * problems)


def solve(gram: Gram, batch: Batch, tol: float, polishes: bool, pulse: Callable[[], None]) -> Fits:
    """Each problem gets about the time that another trainer would take, and then its check."""
    dual, rows, starts = batch.dual, gram.places[batch.rows], batch.starts
    pulse()
    state = np.array([first_values(dual), *dual.bounds(), p := dual.p])
    if dual.total:
        check_kernels.add_sums(gram.K, rows, starts, -state[0], None, state[3])
    accuracy = accuracy_for(dual, tol) if gram.origin is None else max(tol / 10, ALL_DIGITS)
    goal = {
        "violation": accuracy,
        "polished": min(accuracy, ALL_DIGITS) if polishes else accuracy,
        "gap": tol / 4,
        "may_stretch": dual.is_classifier,
    }
    visits = 1e7 + 300.0 * np.diff(starts) ** 2
    with out_of_turn():
        violations, levels, is_hard = smo.run(state, p, starts, gram.K, rows, goal, visits, pulse)
    with np.errstate(all="ignore"):
        values = state[0]
        if gram.origin is not None:
            levels -= batch.sum(values * (gram.X @ gram.origin)[rows])
        # A large penalty would magnify the least shortfall of a margin.
        rounding = np.minimum(4 * gram.errors(batch, values) * gram.lengths.max(), tol / 20)
        stretches = 1 / (1 - is_hard * (violations.clip(0, 0.25) + rounding))
        values, levels = values * batch.each(stretches), levels * stretches
        objectives, gaps, normals = gram.measure(batch, values, levels)
    # `verify` rounds in other ways, so some of the tolerance is left for it.
    return Fits(values, levels, objectives, np.where(gaps <= 0.75 * tol, gaps, np.inf), normals)
