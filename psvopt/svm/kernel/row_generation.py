"""A linear SVM of wide, dense rows, on the kernel matrix of those near its margin."""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.data.kernels import Kernel, Pulse
from psvopt.data.sampling import sample_of_each
from psvopt.proofs.margins.batches import Batch, Gram
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.machine import Machine
from psvopt.svm.kernel import batches
from psvopt.svm.kernel.dual import middle_and_unit

_MIN_FEATURES = 200  # with fewer, a system of the size of the normal is soon solved
_REACH = 0.1  # rows this near to their margin may cross it in the next round


def pays(X: Matrix, dual: Dual) -> bool:
    is_wide = not sparse.issparse(X) and X.shape[1] >= _MIN_FEATURES
    return is_wide and not dual.total and len(dual.signs) > 2 * X.shape[1]


def solve(X: Matrix, dual: Dual, tol: float, threads: int, pulse: Pulse) -> Machine | None:
    """Not yet checked on all rows. None if the subset grows too large."""
    values, reach = np.zeros(len(dual.signs)), _REACH * middle_and_unit(dual)[1]
    most = min(batches.ROWS_A_FEATURE * X.shape[1], batches.MAX_ROWS)

    def solve_on(entries: Ints) -> batches.Fits | None:
        if len(entries) > most:
            return None
        gram = Gram.of(Kernel("linear"), X[entries % len(X)], None, threads, pulse)
        batch = Batch.of(dual.on(entries), gram.places)
        fits = batches.solve(gram, batch, tol, False, pulse, values[entries])
        values[entries] = 0
        values[support := entries[fits.support]] = fits.values
        return fits._replace(support=support) if fits.gaps[0] <= tol else None

    def review(fits: batches.Fits | None, entries: Ints) -> Review:
        if fits is None or fits.normals is None:
            return Review()
        scores = np.resize(X @ fits.normals[0], len(values)) + fits.intercepts[0]
        lacks: Floats = dual.targets - dual.signs * scores
        idle, lacks[entries] = entries[lacks[entries] < -2 * reach], -np.inf
        near = np.flatnonzero(lacks > -reach)
        if not lacks.max() > 0:
            return Review()
        # If far too many are missing, all are asked for, which ends the search at once.
        room = None if len(near) > 2 * most else max(len(fits.support), X.shape[1])
        return Review(near[np.argsort(-lacks[near])], room, idle)

    first = sample_of_each(dual.signs, most // 4, np.random.default_rng(0))
    if not (fits := solve_on_subset(np.sort(first), solve_on, review)) or fits.normals is None:
        return None
    model = fits.intercepts[0], fits.normals[0]
    return Machine(Kernel("linear"), fits.support, X[:0].copy(), fits.values, *model)
