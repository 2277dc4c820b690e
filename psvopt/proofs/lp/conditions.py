"""The definitions of the three certificates, as inequalities. docs/proofs.md gives the signs."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Mask, Matrix
from psvopt._base.rationals import rationals
from psvopt._native.check_sums import allowances
from psvopt.proofs.certificates import Refusal, Status
from psvopt.proofs.lp.inequalities import Inequalities, exact_part
from psvopt.proofs.lp.vectors import Vector

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem

INF = np.inf


class Conditions(NamedTuple):
    """The systems' vectors, end to end, are the certificate's."""

    systems: list[Inequalities]
    bound_moves: float = 0.0  # the largest, as a share of its bound


def conditions(
    problem: "Problem", status: Status, vectors: list[Vector], tolerance: float | None
) -> Conditions:
    """All but the strict inequality of `require_gain`."""
    if status == Status.OPTIMAL:
        return _optimum(problem, vectors[0], vectors[1], tolerance)
    if status == Status.UNBOUNDED:
        sides = problem.row_lower, problem.row_upper
        point, _, _, moves = _point(problem, vectors[0], *sides, tolerance)
        point = replace(point, spare=(problem.lower < problem.upper) & (vectors[0].floats != 0))
        return Conditions([point, _ray(problem, vectors[1], tolerance)], moves)
    return Conditions([_multipliers(problem, vectors[0], tolerance)])


def require_gain(problem: "Problem", status: Status, vector: Vector) -> None:
    """Of a ray, or of multipliers: the rows, so weighted, demand more than the bounds allow."""
    used = np.flatnonzero(vector.floats)
    v = vector.exact(used)
    if status == Status.UNBOUNDED:
        if not problem.sign * (rationals(problem.c[used]) * v).sum() < 0:
            raise Refusal("the ray does not improve the objective")
        return
    sides = _pressed_sides(problem, vector)
    lower, upper = (np.nan_to_num(it, posinf=0, neginf=0) for it in (problem.lower, problem.upper))
    bounded = np.flatnonzero((lower != 0) | (upper != 0))
    combined = exact_part(problem.A, used, bounded).T.times(v)
    corner = np.where(combined > 0, upper[bounded], lower[bounded])
    if not (v * rationals(sides)).sum() > (combined * rationals(corner)).sum():
        raise Refusal("the weighted rows do not contradict the variables' bounds")


def bounds_cross(problem: "Problem", tolerance: float | None = None) -> bool:
    """Such a problem is infeasible on its face, and needs no multipliers."""
    for lower, upper in ((problem.lower, problem.upper), (problem.row_lower, problem.row_upper)):
        if (crossed := lower > upper).any():
            low, high = lower[crossed], upper[crossed]
            moves = allowances(low, tolerance) + allowances(high, tolerance)
            if (low - high + EPSILON * (abs(low) + abs(high)) > moves).any():
                return True
    return False


def recession(bounds: Floats) -> Floats:
    """The bounds that a direction must keep: zero where a point has a finite one."""
    return np.where(np.isfinite(bounds), 0.0, bounds)


def _optimum(problem: "Problem", x: Vector, y: Vector, tolerance: float | None) -> Conditions:
    """The KKT conditions: a row with a dual is on its side, and so is a column with a cost."""
    is_priced, low, high = y.floats != 0, problem.row_lower.copy(), problem.row_upper.copy()
    low[is_priced] = high[is_priced] = _pressed_sides(problem, y, problem.sign)
    rows, on_lower, on_upper, bound_moves = _point(problem, x, low, high, tolerance)
    may_fall, may_rise = (on_upper, on_lower) if problem.maximize else (on_lower, on_upper)
    costs = np.where(may_fall, -INF, problem.c), np.where(may_rise, INF, problem.c)
    is_equation = problem.row_lower == problem.row_upper

    def unbalanced(j: int) -> str:
        return f"the reduced cost of {_column(problem, j)} is on the wrong side of zero"

    if problem.Q is None:
        matrix = _transposed(problem.A)
        columns = Inequalities(matrix, *costs, y, tolerance, unbalanced, is_priced, is_equation)
        return Conditions([rows, columns], bound_moves)
    A, m = sparse.csr_array(problem.A), problem.shape[0]
    blocks = [[A, sparse.csr_array((m, m))], [-sparse.csr_array(problem.Q), _transposed(A)]]
    both = Inequalities(
        sparse.block_array(blocks, format="csr"),
        np.append(low, costs[0]),
        np.append(high, costs[1]),
        Vector.joined(x, y),
        tolerance,
        lambda k: rows.describe(k) if k < m else unbalanced(k - m),
        np.append(rows.free, is_priced),
        np.append(rows.spare, is_equation),
    )
    return Conditions([both], bound_moves)


def _point(
    problem: "Problem", x: Vector, low: Floats, high: Floats, tolerance: float | None
) -> tuple[Inequalities, Mask, Mask, float]:
    """The rows, the variables that are on each bound, and how far a bound moves for that."""
    resting, is_movable, moves = [], np.zeros(len(x.floats), bool), 0.0
    for bounds, inwards in ((problem.lower, 1), (problem.upper, -1)):
        room, allowed = inwards * x.beyond(bounds), allowances(bounds, tolerance)
        is_on = room == 0
        if allowed.any():
            is_on |= abs(room) + 2 * EPSILON * abs(x.floats) < allowed
            is_movable |= is_on & (allowed > 0)
            if (off := is_on & (room != 0)).any():
                moves = max(moves, abs(room[off] / bounds[off]).max(), math.ulp(0))
        if room.min(initial=0) < 0 and (outside := (room < 0) & ~is_on).any():
            j = int(outside.argmax())
            raise Refusal(f"a bound of {_column(problem, j)} is violated by {-room[j]:.3g}")
        resting.append(is_on)

    def describe(i: int) -> str:
        if (
            low[i] == high[i]
            and problem.row_lower[i] < (problem.A[[i]] @ x.floats)[0] < problem.row_upper[i]
        ):
            return f"{_row(problem, i)} has a dual, but is off its bound"
        return f"{_row(problem, i)} is violated"

    free = ~(resting[0] | resting[1])
    rows = Inequalities(problem.A, low, high, x, tolerance, describe, free, is_movable)
    return rows, resting[0], resting[1], moves


def _ray(problem: "Problem", ray: Vector, tolerance: float | None) -> Inequalities:
    """No bound lies ahead, and the objective does not curve."""
    leaves = (ray.floats < recession(problem.lower)) | (ray.floats > recession(problem.upper))
    if leaves.any():
        raise Refusal(f"along the ray, a bound of {_column(problem, leaves.argmax())} is violated")
    matrix, m = problem.A, problem.shape[0]
    if problem.Q is not None:
        matrix = sparse.vstack([sparse.csr_array(matrix), sparse.csr_array(problem.Q)], "csr")
    flat = np.zeros(matrix.shape[0] - m)
    low, high = (np.append(recession(it), flat) for it in (problem.row_lower, problem.row_upper))

    def describe(k: int) -> str:
        if k < m:
            return f"along the ray, {_row(problem, k)} is violated"
        return f"Q times the ray, at {_column(problem, k - m)}, is off zero"

    return Inequalities(matrix, low, high, ray, tolerance, describe, ray.floats != 0)


def _multipliers(problem: "Problem", y: Vector, tolerance: float | None) -> Inequalities:
    """The weighted rows lean on no bound that a variable lacks."""
    _pressed_sides(problem, y)
    low = np.where(np.isfinite(problem.lower), -INF, 0.0)
    high = np.where(np.isfinite(problem.upper), INF, 0.0)

    def describe(j: int) -> str:
        return f"in the weighted rows, the unbounded {_column(problem, j)} is left over"

    return Inequalities(_transposed(problem.A), low, high, y, tolerance, describe, y.floats != 0)


def _pressed_sides(problem: "Problem", y: Vector, sign: int = 1) -> Floats:
    """For each row with a multiplier, the side that its sign names."""
    rows = y.floats.nonzero()[0]
    sides = np.where(sign * y.floats[rows] > 0, problem.row_lower[rows], problem.row_upper[rows])
    if np.isinf(sides).any():
        row = _row(problem, rows[np.isinf(sides).argmax()])
        raise Refusal(f"the multiplier of {row} has the sign of a bound that the row lacks")
    return sides


def _transposed(matrix: Matrix) -> Matrix:
    return matrix.T if isinstance(matrix, np.ndarray) else matrix.T.tocsr()


def _row(problem: "Problem", i: int | np.integer) -> str:
    return f"row {i} ({problem.constraints[int(i)]})"


def _column(problem: "Problem", j: int | np.integer) -> str:
    return f"column {j} ({problem.variables[int(j)]})"
