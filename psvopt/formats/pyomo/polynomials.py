"""Pyomo's expressions as polynomials in the user's own terms.

Pyomo's standard form adds up constants in floats, the values of fixed variables among them, and a
row that held then fails by a rounding error. Here a fixed variable stays a variable wherever it
enters linearly, and numbers are combined exactly and rounded once.
"""

import math
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from numbers import Number
from typing import Any, TypeAlias

import pyomo.environ as pyo
from flint import fmpq
from pyomo.core import expr as nodes

from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW, first_rounded
from psvopt.errors import InputError

Exact: TypeAlias = Any  # a flint.fmpq, or a float that stands for the decimal that prints it
Monomial: TypeAlias = tuple[int, ...]  # the identities of one or two variables

_LARGEST_EXACT_POWER = 64


@dataclass
class Polynomial:
    constants: list[Exact] = field(default_factory=list)
    terms: dict[Monomial, Exact] = field(default_factory=dict)

    def add(self, monomial: Monomial, factor: Exact) -> None:
        if not monomial:
            self.constants.append(factor)
        elif monomial not in self.terms:
            self.terms[monomial] = factor
        elif merged := exact(self.terms.pop(monomial)) + exact(factor):
            self.terms[monomial] = merged

    def all_terms(self) -> list[tuple[Monomial, Exact]]:
        constant = total(self.constants)
        return [*self.terms.items(), *([((), constant)] if constant else [])]


class Expander:
    """Expands expressions, and remembers their variables and the first number that was rounded."""

    def __init__(self) -> None:
        self.variables: dict[int, Any] = {}
        self.rounded: str | None = None

    def expand(self, node: Any, folded: bool = False) -> Polynomial:
        """If `folded`, fixed variables count as their values."""
        if node is None:
            raise InputError("it has no expression")
        polynomial = Polynomial()
        self._collect(node, 1.0, polynomial, folded)
        return polynomial

    def number(self, value: Any) -> float:
        if isinstance(value, float) or (
            type(value) is int and abs(value) < FLOATS_HOLD_WHOLES_BELOW
        ):
            return float(value)
        if isinstance(value, complex | str) or value is None:
            raise InputError(f"a coefficient evaluates to {value!r}, not a real number")
        self.rounded = self.rounded or first_rounded(value, "the Pyomo model")
        return float(value)

    def _collect(self, node: Any, factor: Exact, into: Polynomial, folded: bool) -> None:
        if not factor:
            return
        if isinstance(node, nodes.SumExpression):
            for part in node.args:
                self._collect(part, factor, into, folded)
        elif isinstance(node, nodes.ProductExpression):
            self._product(node, node.args[0], node.args[1], factor, into, folded)
        elif not hasattr(node, "is_expression_type"):
            into.add((), _times(factor, self.number(node)))
        elif node.is_variable_type() and not (folded and node.fixed):
            self.variables[id(node)] = node
            into.add((id(node),), factor)
        elif node.is_named_expression_type():
            self._collect(node.expr, factor, into, folded)
        elif isinstance(node, nodes.NegationExpression):
            self._collect(node.args[0], -factor, into, folded)
        elif isinstance(node, nodes.DivisionExpression):
            divisor = self._constant(node.args[1], node)
            if not divisor:
                raise InputError("division by zero")
            self._collect(node.args[0], exact(factor) / exact(divisor), into, folded)
        elif isinstance(node, nodes.PowExpression):
            self._power(node, factor, into, folded)
        elif isinstance(node, nodes.Expr_ifExpression) and pyo.is_fixed(node.args[0]):
            self._collect(node.args[1 if pyo.value(node.args[0]) else 2], factor, into, folded)
        elif node.is_fixed():
            into.add((), _times(factor, self.number(pyo.value(node))))
        else:
            raise _nonlinear(node)

    def _product(
        self, node: Any, left: Any, right: Any, factor: Exact, into: Polynomial, folded: bool
    ) -> None:
        if type(left) in (float, int):
            return self._collect(right, _times(factor, self.number(left)), into, folded)
        left, right = sorted((left, right), key=_variability)
        first = self.expand(left, folded=True)
        if not first.terms:
            return self._collect(right, _times(factor, total(first.constants)), into, folded)
        # Folded on both sides, since a fixed variable could make the objective look non-convex.
        second = first if right is left else self.expand(right, folded=True)
        if max(map(len, first.terms)) + max(map(len, second.terms), default=0) > 2:
            raise _nonlinear(node)
        others = [(those, exact(other)) for those, other in second.all_terms()]
        for k, (these, one) in enumerate(first.all_terms()):
            scale, partners = exact(factor) * exact(one), others
            if second is first:  # a square holds each mixed product twice
                into.add(these + these, scale * exact(one))
                scale, partners = 2 * scale, others[:k]
            for those, other in partners:
                into.add(these + those if these < those else those + these, scale * other)

    def _power(self, node: Any, factor: Exact, into: Polynomial, folded: bool) -> None:
        base, power = node.args[0], as_float(self._constant(node.args[1], node))
        if power == 1:
            self._collect(base, factor, into, folded)
        elif power == 2:
            self._product(node, base, base, factor, into, folded=True)
        elif power == 0:
            into.add((), factor)
        else:
            value = self._constant(base, node)
            if power.is_integer() and abs(power) <= _LARGEST_EXACT_POWER:
                into.add((), _times(factor, exact(value) ** int(power)))
            else:
                into.add((), _times(factor, self.number(as_float(value) ** power)))

    def _constant(self, part: Any, node: Any) -> Exact:
        polynomial = self.expand(part, folded=True)
        if polynomial.terms:
            raise _nonlinear(node)
        return total(polynomial.constants)


def total(values: list[Exact]) -> Exact:
    present = [value for value in values if value]
    return sum(map(exact, present)) if len(present) > 1 else next(iter(present), 0.0)


def as_float(value: Exact) -> float:
    """The nearest float."""
    return value if isinstance(value, float) else int(value.p) / int(value.q)


def exact(value: Exact) -> Any:
    return _as_typed(value) if isinstance(value, float) else value


@lru_cache(4096)  # a parameter is met again and again
def _as_typed(value: float) -> Any:
    if not math.isfinite(value):
        raise InputError(f"a coefficient is {'NaN' if math.isnan(value) else 'infinite'}")
    return fmpq(*Decimal(repr(value)).as_integer_ratio())


def _times(a: Exact, b: Exact) -> Exact:
    return a * b if type(a) is type(b) is float and 1 in (abs(a), abs(b)) else exact(a) * exact(b)


def _variability(node: Any) -> int:
    """Numbers and parameters come first, and then whatever is fixed."""
    if isinstance(node, Number) or not pyo.is_potentially_variable(node):
        return 0
    return 1 if node.is_fixed() else 2


def _nonlinear(node: Any) -> InputError:
    return InputError(f"{str(node)[:80]} is nonlinear")
