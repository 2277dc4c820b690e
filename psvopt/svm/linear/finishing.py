"""From a solver's answer to a machine that has passed the check, in the user's own numbers.

Where the first check fails, rounding is to blame: in the multipliers, whose sums cancel; in the
margins, if a large C multiplies them; or in the intercept, if the rows lie far from zero.
"""

from dataclasses import replace

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Matrix, dense
from psvopt._base.doubled import two_sum
from psvopt._base.rows import moved
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import gap_of
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.sums import shifted_intercept, sums_of
from psvopt.solving.caller import Deadline
from psvopt.svm.linear.coordinates import signed
from psvopt.svm.linear.newton import MAX_DENSE, SIGMA, newton
from psvopt.svm.linear.standard_form import SURPLUS

_STRETCHES = (0, 1e-4, 1e-2, 0.1, 0.3, 1e-6, 1e-3)  # of the tolerance
_LIFT = 0.3
_FEW_COLUMNS = 100
_MAX_STRETCH = 1e-8
_MAX_FREE = 20_000
_ULPS = 2**15
_OFFSETS_TO_TRY = 4


def checked(
    machine: Machine,
    origin: Floats,
    X: Matrix,
    dual: Dual,
    tol: float,
    deadline: Deadline,
    threads: int,
) -> Machine:
    """`machine`'s intercept is still measured from `origin`, and `X` are its features."""
    for share in _STRETCHES:
        deadline.require_time()
        normal, level = machine.normal, machine.intercept
        assert normal is not None
        stretch = share * min(tol, _MAX_STRETCH) * dual.is_classifier
        w, b = _uncentred(normal * (1 + stretch), level * (1 + stretch), origin, stretch / 4)
        sums = sums_of(X, dual, w, b, machine.multipliers, threads)
        gap = gap_of(sums, w, b, dual.total)
        if gap.verdict(tol):
            return gap.stamped(replace(machine, normal=w, intercept=b))
        # The multipliers' ``(w, b)`` less the model's ``(w, 0)``, on centred rows.
        residual = np.delete(sums.moments.difference(SURPLUS * dual.total), -2)
        residual[:-1] -= residual[-1] * origin + normal
        imbalance = residual[:-1] @ residual[:-1] + abs(residual[-1])
        of_zero = replace(sums, loss=0, shortfall=0)
        if dual.total and gap_of(of_zero, 0 * w, 0, dual.total).verdict(tol):
            machine = replace(machine, normal=0 * w, intercept=0.0)  # it was nothing but rounding
        elif share == _LIFT or imbalance > tol * abs(gap.objective) / 100:
            machine = _corrected(machine, origin, X, dual, residual, share)
    raise UnprovedError(gap.verdict(tol).reason)


def _corrected(
    machine: Machine, origin: Floats, X: Matrix, dual: Dual, residual: Floats, share: float
) -> Machine:
    """The multipliers on the margin are moved, by less than a float shows if need be.

    The later the `share` of the stretches, the more is tried. At the lift the model moves too,
    until those rows clear their targets by their rounding.
    """
    support, alpha = machine.support, abs(machine.coefficients)
    room = np.minimum(alpha, dual.costs(support) - alpha)
    free = np.flatnonzero(room > 0)
    free = free[:: len(free) // _MAX_FREE + 1]
    if not len(free):
        return machine
    own, u = dual.signs[support[free]], machine.hyperplane
    Z = signed(moved(X[support[free] % X.shape[0]], origin), own).T
    lacks = np.zeros(len(free))
    if share == _LIFT:
        sizes = ((Z != 0).sum(axis=1) + 6) * (abs(Z[:, :-1]) @ abs(u[:-1])) + abs(u[-1])
        lacks = dual.at(support[free])[1] - Z @ u + 2 * EPSILON * sizes
    elif not share and len(u) > MAX_DENSE:  # as a rule a few large columns are to blame
        worst = np.append(np.argsort(-abs(residual[:-1]))[:_FEW_COLUMNS], len(u) - 1)
        Z, residual = dense(Z[:, worst]), residual[worst]
    change, steps = newton(Z, SIGMA * room[free], is_exact=True)(residual, lacks)
    if share == _LIFT:
        machine = replace(machine, normal=(u + change)[:-1], intercept=float(u[-1] + change[-1]))
    steps = np.nan_to_num(steps).clip(-room[free] / 2, room[free] / 2)
    coefficients = machine.coefficients.copy()
    remainders = np.zeros(len(support)) if machine.remainders is None else machine.remainders.copy()
    coefficients[free], remainders[free] = two_sum(
        coefficients[free], remainders[free] + own * steps
    )
    return replace(machine, coefficients=coefficients, remainders=remainders)


def _uncentred(normal: Floats, level: float, origin: Floats, error: float) -> tuple[Floats, float]:
    """A normal and an intercept whose score at `origin` is `level`, if possible to within `error`.

    Far from zero the floats lie too sparsely for the intercept, so a weight's last digits help.
    """
    intercept = shifted_intercept(-normal, level, origin)
    miss = shifted_intercept(normal, intercept, origin) - level
    if not abs(miss) > error > 0:
        return normal, intercept
    best, grid, ulps = (abs(miss), 0, 0.0), np.spacing(abs(intercept)), np.arange(-_ULPS, _ULPS)
    for j in np.argsort(-abs(normal * origin))[:_OFFSETS_TO_TRY]:
        ulp = np.spacing(abs(normal[j]))
        misses = (miss + ulps * np.fmod(ulp * origin[j], grid)) / grid
        misses = abs(misses - np.rint(misses)) * grid + abs(ulps * ulp / (normal[j] or 1))
        best = min(best, (misses.min(), j, ulp * ulps[misses.argmin()]))
    normal = normal.copy()
    normal[best[1]] += best[2]
    return normal, shifted_intercept(-normal, level, origin)
