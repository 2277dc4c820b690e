"""Whether an optimum hangs on the last digits of rounded numbers.

Rows that are dependent but for rounding count as independent in rationals, and cut the region at
random. The optimum is then true of a nearby problem, and of no use. Its huge duals give it away.
"""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix
from psvopt._native.check_sums import allowances
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Refusal, Status
from psvopt.proofs.lp.theorems import Theorem
from psvopt.solving.scaling import Scaling, unrelated_parts

_MAX_CANCELLATION = 1e8
_MAX_SWAY = 1e-3  # of a part's objective
_MAX_TYPED = 2  # long numbers in a part: noise comes in more


def cancels(theorem: Theorem) -> bool:
    """Whether some cost or side is lost among the terms of its line."""
    lines = [it.lines for it in theorem.systems]
    return theorem.status == Status.OPTIMAL and any(
        ((it.sizes > _MAX_CANCELLATION * abs(it.sides)) & (it.sides != 0)).any() for it in lines
    )


def require_steady(problem: Problem, x: Floats, duals: Floats) -> None:
    """In each unrelated part, moving the rounded numbers changes the objective but little."""
    sides = np.where(problem.sign * duals > 0, problem.row_lower, problem.row_upper)
    Q = sparse.csr_array((len(x), len(x)) if problem.Q is None else problem.Q)
    entries, costs, curvatures = _allowed(problem.A), allowances(problem.c, 0.0), _allowed(Q)
    of_rows = abs(duals) * (allowances(sides, 0.0) + entries @ abs(x))
    sways = np.append(of_rows, abs(x) * (costs + curvatures @ abs(x)))
    if not sways.any():
        return
    counts = np.append((entries > 0).sum(axis=1), (costs > 0) + (curvatures > 0).sum(axis=1))
    units, none = Scaling.of(problem).columns, np.zeros(len(duals))
    objectives = np.append(none, x * (problem.c + Q @ x / 2))
    usual = np.append(none, units * (abs(problem.c) + abs(Q.diagonal()) * units))
    for part in unrelated_parts(problem):
        size = abs(objectives[part].sum()) + usual[part].max()
        if counts[part].sum() > _MAX_TYPED and sways[part].sum() > _MAX_SWAY * size > 0:
            raise Refusal("the optimum hangs on the last digits of rounded numbers")


def _allowed(matrix: Matrix) -> Matrix:
    moves = sparse.csr_array(matrix, copy=True)
    moves.data = allowances(moves.data, 0.0)
    return moves
