"""The check in rationals, with no tolerance."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from psvopt._base.arrays import Mask
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Optimal, Refusal, Unbounded
from psvopt.proofs.lp import reasons
from psvopt.proofs.rationals import ExactMatrix, ExactProblem, Rationals, rationals


def require_proof(problem: Problem, certificate: Certificate) -> None:
    """Refuse a certificate that does not prove its claim exactly."""
    checker = _Checker(problem)
    if isinstance(certificate, Optimal):
        checker.optimal(rationals(certificate.x), problem.sign * rationals(certificate.duals))
    elif isinstance(certificate, Unbounded):
        checker.feasible(rationals(certificate.x))
        checker.ray(rationals(certificate.ray))
    else:
        checker.contradiction(rationals(certificate.multipliers))


class _Checker:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.exact = problem, ExactProblem(problem)

    def feasible(self, x: Rationals) -> Rationals:
        activity = self.exact.A.times(x)
        self._refuse(self.exact.columns.side(x) != 0, reasons.bound_broken)
        self._refuse(self.exact.rows.side(activity) != 0, reasons.row_broken)
        return activity

    def optimal(self, x: Rationals, y: Rationals) -> None:
        exact = self.exact
        activity = self.feasible(x)
        self._refuse((y != 0) & ~exact.rows.stops(-y), reasons.wrong_sign)
        self._refuse(~exact.rows.resists(activity, y), reasons.row_slack)
        reduced = exact.gradient(x) - exact.A.transposed_times(y)
        self._refuse(~exact.columns.resists(x, reduced), reasons.cost_unbalanced)
        if exact.Q is not None and not _is_semidefinite(exact.Q):
            raise Refusal("Q is not exactly semidefinite")

    def ray(self, ray: Rationals) -> None:
        exact = self.exact
        self._refuse(exact.columns.stops(ray), reasons.ray_leaves_bound)
        self._refuse(exact.rows.stops(exact.A.times(ray)), reasons.ray_leaves_row)
        if exact.Q is not None:
            self._refuse(exact.Q.times(ray) != 0, reasons.ray_curves)
        if not (exact.c * ray).sum() < 0:
            raise Refusal(reasons.RAY_GAINS_NOTHING)

    def contradiction(self, y: Rationals) -> None:
        rows, columns = self.exact.rows, self.exact.columns
        self._refuse((y != 0) & ~rows.stops(-y), reasons.wrong_sign)
        combined = self.exact.A.transposed_times(y)
        self._refuse((combined != 0) & ~columns.stops(combined), reasons.column_left_over)
        demanded = (y * np.where(y > 0, rows.lower, rows.upper)).sum()
        possible = (combined * np.where(combined > 0, columns.upper, columns.lower)).sum()
        if not demanded > possible:
            raise Refusal(reasons.NO_CONTRADICTION)

    def _refuse(self, faults: Mask, reason: Callable[[Problem, int], str]) -> None:
        if faults.any():
            raise Refusal(reason(self.problem, int(faults.argmax())))


def _is_semidefinite(Q: ExactMatrix) -> bool:
    """Symmetric elimination: no pivot is negative, and a zero pivot has an empty row."""
    upper: dict[int, dict[int, Any]] = defaultdict(dict)
    for i, j, value in zip(Q.rows.tolist(), Q.columns.tolist(), Q.values, strict=True):
        if i <= j:
            upper[i][j] = value
    for k in range(Q.shape[0]):
        pivot = upper[k].pop(k, 0)
        row = sorted((j, value) for j, value in upper.pop(k).items() if value != 0)
        if pivot < 0 or (pivot == 0 and row):
            return False
        for position, (i, value) in enumerate(row):
            factor = value / pivot
            for j, other in row[position:]:
                upper[i][j] = upper[i].get(j, 0) - factor * other
    return True
