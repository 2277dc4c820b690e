"""The small corrections that make nearly tight inequalities hold to the last digit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Matrix, scaled
from psvopt._base.blas import one_blas_thread
from psvopt.solving.caller import Deadline

_ROUNDS = 8
_REFINEMENTS = 8
_DENSE_UP_TO = 150


class Box(NamedTuple):
    low: Floats
    high: Floats

    def clip(self, v: Floats) -> Floats:
        return np.minimum(np.maximum(v, self.low), self.high)

    def nearest(self, v: Floats) -> Floats:
        """The nearer of each entry's two bounds."""
        return np.where(v - self.low <= self.high - v, self.low, self.high)

    def snap(self, v: Floats, noise: float) -> Floats:
        """Move onto a bound, or onto zero, each entry that is within `noise` of one."""
        v = self.clip(np.where(abs(v) <= noise, 0.0, v))
        bound = self.nearest(v)
        return np.where(abs(v - bound) <= noise, bound, v)


def project(
    matrix: Matrix, rows: Box, v: Floats, bounds: Box, noise: float, deadline: Deadline
) -> Floats:
    """Move the entries of `v` that are off their bounds, so that ``matrix @ v`` is within `rows`.

    A row is pinned to its bound once it is violated, and stays so.
    """
    pinned, target = rows.low == rows.high, rows.low.copy()
    magnitudes = abs(matrix)
    for _ in range(_ROUNDS):
        v = bounds.snap(v, noise)
        activity, size = matrix @ v, magnitudes @ abs(v)
        allowed = rows.clip(activity)
        violated = abs(activity - allowed) > 4 * EPSILON * size
        free = (v > bounds.low) & (v < bounds.high) & (v != 0)
        if not violated.any() or not free.any() or deadline.passed():
            return v
        target[violated & ~pinned] = allowed[violated & ~pinned]
        pinned |= violated
        block = matrix[pinned]
        # In units of each entry's own size, a small entry is corrected by little.
        units = np.sqrt(abs(v[free]))
        lengths = abs(block[:, free]) @ units
        weights = 1 / np.where(lengths > 0, lengths, np.inf)
        solve = saddle_solver(sparse.eye_array(len(units)), scaled(block[:, free], weights, units))
        for _ in range(_REFINEMENTS):
            v[free] += (
                units * solve(np.zeros(len(units)), weights * (target[pinned] - block @ v))[0]
            )
    return bounds.snap(v, noise)


def saddle_solver(
    H: Matrix, M: Matrix, damping: float = 1e-14
) -> Callable[[Floats, Floats], tuple[Floats, Floats]]:
    """Solve ``H a + M'b = f`` and ``M a = g``, damped so that dependent rows do no harm."""
    from scipy.sparse.linalg import splu

    rows, columns = M.shape
    shift = np.repeat([damping, -damping], [columns, rows])
    if rows + columns <= _DENSE_UP_TO:
        H, M = (part.toarray() if sparse.issparse(part) else part for part in (H, M))
        system = np.block([[H, M.T], [M, np.zeros((rows, rows))]]) + np.diag(shift)
        inverse = np.linalg.pinv(system, rtol=1e-15, hermitian=True)
        solve = inverse.__matmul__
    else:
        H, M = sparse.csr_array(H), sparse.csr_array(M)
        system = sparse.block_array([[H, M.T], [M, None]]) + sparse.diags_array(shift)
        # Its BLAS calls are small: on a busy machine, threads make them far slower.
        with one_blas_thread():
            solve = splu(system.tocsc()).solve

    def halves(f: Floats, g: Floats) -> tuple[Floats, Floats]:
        both = solve(np.concatenate([f, g]))
        return both[:columns], both[columns:]

    return halves
