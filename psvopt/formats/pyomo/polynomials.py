"""Pyomo's expressions as polynomials in the user's own terms.

Pyomo's standard form adds up constants in floats, the values of fixed variables among them, and a
row that held then fails by a rounding error. Here a fixed variable stays a variable wherever it
enters linearly, and numbers are combined exactly and rounded once.
"""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from numbers import Number
from typing import Any, TypeAlias

import pyomo.environ as pyo
from pyomo.core import expr as nodes

from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW, first_rounded
from psvopt.errors import InputError
from psvopt.modeling.arithmetic import as_typed

Exact: TypeAlias = float | Fraction  # a float stands for the decimal that prints it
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
        elif merged := total([self.terms.pop(monomial), factor]):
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
            self._collect(node.args[0], _exact(factor) / _exact(divisor), into, folded)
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
        second = self.expand(right, folded=True).all_terms()
        for these, one in first.all_terms():
            for those, other in second:
                if len(these + those) > 2:
                    raise _nonlinear(node)
                pair = these + those if these < those else those + these
                into.add(pair, _times(factor, _times(one, other)))

    def _power(self, node: Any, factor: Exact, into: Polynomial, folded: bool) -> None:
        base, exponent = node.args[0], self._constant(node.args[1], node)
        if exponent == 1:
            self._collect(base, factor, into, folded)
        elif exponent == 2:
            self._product(node, base, base, factor, into, folded=True)
        elif exponent == 0:
            into.add((), factor)
        else:
            value = self._constant(base, node)
            if exponent % 1 == 0 and abs(float(exponent)) <= _LARGEST_EXACT_POWER:
                into.add((), _times(factor, _exact(value) ** int(exponent)))
            else:
                into.add((), _times(factor, self.number(float(value) ** float(exponent))))

    def _constant(self, part: Any, node: Any) -> Exact:
        polynomial = self.expand(part, folded=True)
        if polynomial.terms:
            raise _nonlinear(node)
        return total(polynomial.constants)


def total(values: list[Exact]) -> Exact:
    present = [value for value in values if value]
    return reduce(lambda a, b: _exact(a) + _exact(b), present) if present else 0.0


def _times(a: Exact, b: Exact) -> Exact:
    return a * b if type(a) is type(b) is float and 1 in (abs(a), abs(b)) else _exact(a) * _exact(b)


def _exact(value: Exact) -> Exact:
    return as_typed(value) if isinstance(value, float) and math.isfinite(value) else value


def _variability(node: Any) -> int:
    """Numbers and parameters come first, and then whatever is fixed."""
    if isinstance(node, Number) or not pyo.is_potentially_variable(node):
        return 0
    return 1 if node.is_fixed() else 2


def _nonlinear(node: Any) -> InputError:
    return InputError(f"{str(node)[:80]} is nonlinear")
