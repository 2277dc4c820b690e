"""A linear SVM's optimum for one C, in a few numbers however many its support vectors are."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Matrix, dense
from psvopt._base.rationals import Rationals, as_flint, rationals
from psvopt.data.kernels import Kernel
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import Gap, measure
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.rows.exact import signed_rows

GAP = 1e-8  # relative to the objective
INSIDE = 1 - 1e-4  # a margin below it gives a row its whole penalty, unless the row is listed


class Weighted(NamedTuple):
    """The rows of two classes. `weights` are one for each row, or None."""

    X: Matrix
    signs: Ints
    weights: Floats | None

    def penalties(self, C: float) -> Floats | float:
        return C if self.weights is None else C * self.weights

    def exact_penalties(self, C: float) -> Rationals:
        weights = np.ones(len(self.signs)) if self.weights is None else self.weights
        return np.asarray(rationals(np.array([C])) * rationals(weights))


@dataclass(frozen=True)
class Knot:
    """`model` is ``(w, b)``. Only the listed `rows` have multipliers that their sides do not tell.

    The numbers are floats, or `Fraction`s in an exact knot, where a margin below 1 is inside.
    """

    C: float
    model: NDArray[Any]
    rows: Ints
    multipliers: NDArray[Any]
    remainders: Floats

    @property
    def is_exact(self) -> bool:
        return bool(self.model.dtype == object)

    def machine(self, pair: Weighted) -> Machine:
        model, penalties = self.model.astype(float), pair.penalties(self.C)
        with np.errstate(all="ignore"):
            margins = pair.signs * (pair.X @ model[:-1] + model[-1])
        alpha = penalties * (margins < (1 if self.is_exact else INSIDE))
        alpha[self.rows] = self.multipliers
        support, remainders = np.flatnonzero(alpha), None
        if self.remainders.any():
            remainders = np.zeros(len(alpha))
            remainders[self.rows] = self.remainders
            remainders = (pair.signs * remainders)[support]
        coefficients = alpha[support] * pair.signs[support]
        normal, intercept = model[:-1], float(model[-1])
        none = pair.X[:0].copy()  # a view would keep all rows alive
        return Machine(Kernel("linear"), support, none, coefficients, intercept, normal, remainders)


class Optimum(NamedTuple):
    """A knot that has passed. A row's share is its multiplier over its penalty."""

    C: float
    model: Floats
    shares: Floats
    gap: Gap


def checked(knot: Knot, pair: Weighted, threads: int) -> Optimum:
    """Raises `Refusal` unless the knot is optimal on all rows: exactly, if it is exact."""
    if knot.is_exact:
        return _checked_exactly(knot, pair)
    machine, penalties = knot.machine(pair), pair.penalties(knot.C)
    gap = measure(machine, pair.X, Dual(pair.signs, penalties), threads)
    if not (verdict := gap.verdict(GAP)):
        raise Refusal(f"for C = {knot.C:g}, {verdict.reason}", verdict.residual)
    return Optimum(knot.C, knot.model, shares_of(machine, penalties, len(pair.signs)), gap)


def shares_of(machine: Machine, penalties: Floats | float, count: int) -> Floats:
    shares = np.zeros(count)
    shares[machine.support] = abs(machine.coefficients)
    shares /= penalties
    return shares


def exact_products(Z: Rationals, vector: Rationals) -> Rationals:
    return np.array((as_flint(Z) * as_flint(vector[:, None])).entries(), object)


def _checked_exactly(knot: Knot, pair: Weighted) -> Optimum:
    """The conditions of Karush, Kuhn and Tucker, with no tolerance."""
    Z, model = signed_rows(dense(pair.X), pair.signs), rationals(knot.model)
    penalties, margins = pair.exact_penalties(knot.C), exact_products(Z, model)
    alpha = np.where(margins < 1, penalties, 0 * penalties[0])
    alpha[knot.rows] = rationals(knot.multipliers)
    is_wrong = (alpha < 0) | (alpha > penalties)
    is_wrong |= ((margins < 1) & (alpha != penalties)) | ((margins > 1) & (alpha != 0))
    if is_wrong.any():
        raise Refusal(f"the multiplier of row {is_wrong.argmax()} does not suit its margin")
    sums = exact_products(Z[alpha != 0].T, alpha[alpha != 0])
    if sums[-1] != 0 or (sums[:-1] != model[:-1]).any():
        raise Refusal("the multipliers do not balance, or do not add up to the normal")
    objective = float(alpha.sum() - (sums * sums).sum() / 2)
    shares = (alpha / penalties).astype(float)
    # A share that is not quite at a bound must not be rounded to it.
    shares = np.where((alpha > 0) & (alpha < penalties), shares.clip(1e-300, 1 - 1e-16), shares)
    return Optimum(knot.C, knot.model.astype(float), shares, Gap(objective, objective, 0.0))
