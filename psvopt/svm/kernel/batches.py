"""Solving many problems on one kernel matrix, with no Python for each."""

from typing import NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._native import check_kernels, smo
from psvopt.data.kernel_blocks import MAX_FEATURES
from psvopt.data.kernels import Pulse
from psvopt.proofs.margins.batches import Batch, Gram
from psvopt.svm.kernel.dual import middle_and_unit
from psvopt.svm.kernel.training import accuracies, first_values

MAX_ROWS = int(smo.MAX_ROWS)  # whose matrix takes 537 MB
_CELLS_A_PROBLEM = 700_000  # of a matrix, which take as long as the Python around a lone problem
_MIN_LINEAR_PROBLEMS, _MAX_LINEAR_ROWS = 10, 400  # of narrow rows; the band method is quick too
ROWS_A_FEATURE = 8  # of wide ones, up to which the linear kernel's dual is the quicker problem


class Fits(NamedTuple):
    """The entries of a batch that are not zero, their values, and the rest for each problem."""

    support: Ints
    values: Floats
    intercepts: Floats
    objectives: Floats
    gaps: Floats  # infinite where the problem is left to another trainer
    normals: Floats | None


def pays(X: Matrix, is_linear: bool, problems: int, rows: float) -> bool:
    """Whether a matrix of all rows is the quicker way for problems of about so many rows each."""
    count, width = X.shape
    if is_linear and width <= MAX_FEATURES:
        return problems >= _MIN_LINEAR_PROBLEMS and rows <= _MAX_LINEAR_ROWS
    if count > (MAX_ROWS if problems > 1 else MAX_ROWS // 2):
        return False
    if width > MAX_FEATURES:  # a value then costs more than storing it
        return not is_linear or rows <= ROWS_A_FEATURE * width
    return bool(count**2 <= _CELLS_A_PROBLEM * problems)


def most_rows(gram: Gram | None) -> int:
    """Of a problem that is worth a try."""
    return 4 * _MAX_LINEAR_ROWS if gram and gram.holds_features else MAX_ROWS


def solve(
    gram: Gram,
    batch: Batch,
    tol: float,
    polishes: bool,
    pulse: Pulse,
    start: Floats | None = None,
) -> Fits:
    """Each problem gets about the time that another trainer would take, and then its check."""
    dual, rows, starts = batch.dual, gram.places.take(batch.rows), batch.starts
    pulse()
    centre = middle_and_unit(dual)[0]
    values, low, high, slopes, p = state = np.zeros((5, len(rows)))
    low[:], high[:] = dual.bounds()
    slopes[:] = p[:] = dual.p - centre
    if dual.total or start is not None:
        values[:] = first_values(dual) if start is None else start
        check_kernels.add_sums(gram.K, rows, starts, -values, None, slopes)
    accuracy, polished = accuracies(dual, tol)
    if gram.offsets is not None:  # the linear kernel's normal has as many digits as its gap
        accuracy = min(accuracy, polished * max(tol / 1e-8, 1))
    goal = {
        "violation": accuracy,
        "polished": min(accuracy, polished) if polishes else accuracy,
        "gap": tol / 4,
        "may_stretch": dual.is_classifier,
    }
    visits = 1e7 + 300.0 * np.diff(starts) ** 2
    found = smo.run(state, p, starts, gram.K, gram.holds_features, rows, goal, visits, pulse)
    violations, levels, is_hard = found
    support = np.flatnonzero(values != 0)
    owners = batch.owners(support)
    with np.errstate(all="ignore"):
        # A large penalty would magnify the least shortfall of a margin, so the model is stretched.
        longest = np.maximum.reduceat(gram.lengths.take(rows), starts[:-1])
        rounding = 4 * gram.errors(batch, support, values) * longest
        if gram.offsets is not None:
            levels -= batch.sum(owners, values[support] * gram.offsets[rows[support]])
            rounding *= 2 * (gram.X.shape[1] + 6)
        stretches = 1 / (1 - is_hard * (violations.clip(0, 0.25) + rounding.clip(0, tol / 20)))
        values[support] *= stretches[owners]
        levels = levels * stretches + centre
        objectives, gaps, normals = gram.measure(batch, values, levels)
    # `verify` rounds in other ways, so some of the tolerance is left for it.
    gaps[~(gaps <= 0.75 * tol)] = np.inf
    return Fits(support, values[support], levels, objectives, gaps, normals)
