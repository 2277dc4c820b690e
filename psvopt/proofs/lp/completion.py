"""From floats that name an active set to a vector that meets it, by linear solves alone.

The outcome is checked like anyone's. A line whose rounded numbers can absorb rounding is solved in
floats, and the others in rationals.
"""

from contextlib import suppress

import numpy as np

from psvopt._base.arrays import Ints, scaled, submatrix
from psvopt._base.rationals import rationals
from psvopt.proofs.lp.inequalities import ROUNDING, Inequalities, exact_part
from psvopt.proofs.lp.vectors import Vector

_NO_ROWS = np.arange(0)


def refined(system: Inequalities) -> Vector:
    """A step of least squares on the tight lines, each weighted by how little it can absorb."""
    from psvopt._base.least_squares import small_step

    lines, v = system.lines, system.v.floats.copy()
    tight = (lines.excesses >= -ROUNDING * lines.sizes) & (lines.sizes > 0)
    free = np.flatnonzero(system.free & (v != 0))
    if tight.any() and len(free) and ((lines.sizes > 1e-280) & (lines.sizes < np.inf))[tight].all():
        sizes, units = lines.sizes[tight], abs(v[free])
        weights = 1e-14 / (lines.allowances[tight] + 1e-16 * sizes)
        block = scaled(submatrix(system.matrix, lines.numbers[tight], free), weights, units)
        with suppress(RuntimeError, ValueError):  # a factorisation broke down
            v[free] += units * small_step(block, weights * lines.residuals[tight])
    return Vector.of(v) if np.isfinite(v).all() else system.v


def solved(system: Inequalities, may_round: bool = False) -> tuple[Vector, Ints]:
    """Exact on the lines that are not soft. If it `may_round`, with those that were too large."""
    from psvopt._base.exact_systems import ExactSystem, basis_of

    lines, v = system.lines, system.v
    chosen = ~system.is_soft & (~lines.hold | (lines.excesses > -0.5))  # a whole unit is slack
    if lines.settled[chosen].all() or not np.isfinite(lines.sides[chosen]).all():
        return v, _NO_ROWS
    numbers, is_unknown = lines.numbers[chosen], system.free | system.spare
    used = np.flatnonzero(is_unknown | (v.floats != 0))
    matrix, unknowns = exact_part(system.matrix, numbers, used), np.flatnonzero(is_unknown[used])
    every, guess = np.arange(len(numbers)), v.floats[used]
    is_inequality = system.low[numbers] != system.high[numbers]
    rows, columns = basis_of(
        matrix.part(every, unknowns),
        abs(guess[unknowns]) + 1e-9 * abs(guess).max(initial=0),
        is_inequality,
        ~system.free[used[unknowns]],
    )
    columns = unknowns[columns]
    known = np.delete(np.arange(len(used)), columns)
    rest = matrix.part(rows, known).times(v.exact(used[known]))
    right = rationals(lines.sides[chosen][rows]) - rest
    basis = ExactSystem(matrix.part(rows, columns))
    values = basis.solve(right, guess[columns] if may_round else None)
    return v.replaced(used[columns], values), numbers[rows[basis.unsolved]]
