"""The SVM of two classes by (8) or (26), on as few of the rows as will do.

An optimum for some rows is the optimum for all, if no other row lies inside its margin.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints, middle
from psvopt._base.decimals import differences
from psvopt._base.duplicates import distinct
from psvopt.backends import Backend
from psvopt.data.class_pairs import ClassPair
from psvopt.data.grams import factor, require_room_for_factor
from psvopt.data.kernels import Kernel
from psvopt.errors import UnprovedError
from psvopt.solving.caller import Deadline
from psvopt.solving.result import Result
from psvopt.solving.solve import solve
from psvopt.svm.training import kernel_sums

_ROUNDING = 1e-9  # of a margin, which is 1
_MOST_DRIFT = 1e-4  # between the margins of the QP and those that predictions will have
_LEAST_ADDED = 100
_FLAT = 1e-14  # a slope that only the rounding of the penalties keeps from zero


@dataclass(frozen=True)
class Optimum:
    """`rows` are those of the QP, by their places in the pair; each has a signed multiplier."""

    result: Result
    rows: Ints
    coefficients: Floats
    normal: Floats | None  # for the linear kernel
    intercept: float


@dataclass(frozen=True)
class PairProblem:
    pair: ClassPair
    kernel: Kernel
    penalties: Floats | None  # one for each row, or None for the hard margin
    backend: str | Backend = "auto"
    deadline: Deadline = field(default_factory=Deadline)

    def solve(self, rows: Ints) -> Optimum:
        """Start with `rows`, and add those that the answer does not suit."""
        while True:
            optimum, planned = self._solve_on(rows)
            margins = self.pair.signs * self.scores(optimum, self.pair.X)
            if not (abs(margins[rows] - planned) <= _MOST_DRIFT * (1 + abs(planned))).all():
                raise UnprovedError(
                    f"with {self.kernel.title}, rounding swamps the margin of the classes "
                    f"{self._names()}: centre and scale the features, or lower C"
                )
            inside = np.setdiff1d(np.flatnonzero(margins < 1 - _ROUNDING), rows)
            if not len(inside):
                return self._centred(optimum, margins)
            worst = np.argsort(margins[inside])[: max(_LEAST_ADDED, len(rows) // 2)]
            rows = np.union1d(rows, inside[worst])

    def scores(self, optimum: Optimum, X: Floats) -> Floats:
        """The decision function, which is positive for the pair's second class."""
        if optimum.normal is not None:
            return X @ optimum.normal + optimum.intercept
        used = optimum.coefficients != 0
        vectors = self.pair.X[optimum.rows[used]]
        return kernel_sums(self.kernel, X, vectors, optimum.coefficients[used]) + optimum.intercept

    def _centred(self, optimum: Optimum, margins: Floats) -> Optimum:
        """If a whole interval of intercepts is optimal, take its middle, as `SVC` does.

        The cost of slack is piecewise linear in the intercept. Its slope starts at minus the
        penalties of the positive rows, and rises by a row's penalty where its margin passes 1.
        """
        if self.penalties is None:
            return optimum
        bends = self.pair.signs * (1 - margins)
        order = np.argsort(bends)
        positive = math.fsum(self.penalties[self.pair.signs > 0])
        last = int(abs(np.cumsum(self.penalties[order])[:-1] - positive).argmin())
        if abs(math.fsum(self.penalties[order[: last + 1]]) - positive) > _FLAT * positive:
            return optimum
        shift = float(bends[order[last : last + 2]].mean())
        return replace(optimum, intercept=optimum.intercept + shift)

    def _solve_on(self, rows: Ints) -> tuple[Optimum, Floats]:
        """The optimum for these rows, and their margins in the QP."""
        features, to_user = self._features(self.pair.X[rows])
        signs = self.pair.signs[rows]
        if self.penalties is None:
            problem = formulations.hard_margin(features, signs)
        else:
            problem = formulations.soft_margin(features, signs, self.penalties[rows])
        result = solve(problem, self.backend, self._time_limit())
        if result.status != "optimal":
            hint = "; if the margin is too narrow for floats, give C" * (self.penalties is None)
            raise UnprovedError(
                f"no optimum was proved for the classes {self._names()}: "
                f"{result.attempts[-1]}{hint}"
            )
        w, b = result["w"], result["b"]
        optimum = Optimum(result, rows, signs * result.dual("margin"), *to_user(w, b))
        return optimum, signs * (features @ w + b)

    def _features(
        self, X: Floats
    ) -> tuple[Floats, Callable[[Floats, float], tuple[Floats | None, float]]]:
        """Centred rows with the kernel's geometry, and the way back from their (w, b)."""
        is_linear = self.kernel.name == "linear"
        if not is_linear:
            require_room_for_factor(len(X))
            X = _turned(factor(self.kernel.gram(X)).rows)
        origin = middle(X)
        features, basis = differences(X, origin), None
        if is_linear and X.shape[1] > len(X):  # the normal lies in the span of the rows
            basis = np.linalg.qr(features.T)[0]
            features = features @ basis

        def to_user(w: Floats, b: float) -> tuple[Floats | None, float]:
            normal = w if basis is None else basis @ w
            return normal if is_linear else None, b - float(normal @ origin)

        return features, to_user

    def _time_limit(self) -> float | None:
        if self.deadline.passed():
            raise UnprovedError(f"time ran out for the classes {self._names()}")
        return self.deadline.remaining()

    def _names(self) -> str:
        return " and ".join(map(repr, self.pair.labels))


def _turned(F: Floats) -> Floats:
    """Another factor of the same matrix, without the tiny columns that solvers stumble on."""
    size = F.shape[1]
    first, copies = distinct(F)  # equal rows must stay equal
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(size, size)))[0]
    turned: Floats = (F[first] @ rotation)[copies]
    return turned
