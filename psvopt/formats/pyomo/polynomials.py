"""Pyomo's expressions as polynomials in the user's own terms.

Pyomo's standard form adds up constants in floats, the values of fixed variables among them, and a
row that held then fails by a rounding error. Here a fixed variable stays a variable wherever it
enters linearly, and numbers are combined exactly and rounded once.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeAlias

import pyomo.environ as pyo
from flint import fmpq
from pyomo.core import expr as nodes

from psvopt._base.rounding import first_rounded
from psvopt.errors import InputError

Exact: TypeAlias = Any  # a flint.fmpq, or a float that stands for the decimal that prints it
Monomial: TypeAlias = tuple[int, ...]  # the identities of one or two variables

_MAX_EXACT_POWER = 64
_MAX_BITS = 1024  # a longer product is no short decimal, and would grow with every step of a loop


@dataclass
class Polynomial:
    """With `is_folded`, fixed variables count as their values."""

    is_folded: bool = True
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
        """The constants of each sign stay apart, so that it still shows if they cancel."""
        sums = (total([it for it in self.constants if (it > 0) == side]) for side in (True, False))
        return [*self.terms.items(), *(((), value) for value in sums if value)]

    def number(self, within: Any) -> Exact:
        """Its value, which must be constant for the expression that it is `within` to be linear."""
        if self.terms:
            raise _nonlinear(within)
        return total(self.constants)


# A step yields each ``(node, factor, into)`` that must be added before it goes on. That stands in
# for recursion, since a loop can nest an expression deeper than Python's stack allows.
Steps: TypeAlias = Iterator[tuple[Any, Exact, Polynomial]]


class Expander:
    """Expands expressions, and remembers their variables and the first number that was rounded."""

    def __init__(self) -> None:
        self.variables: dict[int, Any] = {}
        self.rounded: str | None = None
        self._named: dict[tuple[int, bool], Polynomial] = {}

    def expand(self, node: Any, is_folded: bool = False) -> Polynomial:
        polynomial = Polynomial(is_folded)
        stack: list[Steps] = [iter([(node, 1.0, polynomial)])]
        while stack:
            for part in stack[-1]:
                if not self._add_term(*part):
                    stack.append(self._steps(*part))
                    break
            else:
                stack.pop()
        return polynomial

    def number(self, value: Any) -> float:
        if isinstance(value, complex | str) or value is None:
            raise InputError(f"a coefficient evaluates to {value!r}, not a real number")
        self.rounded = self.rounded or first_rounded(value, "the Pyomo model")
        return float(value)

    def _add_term(self, node: Any, factor: Exact, into: Polynomial) -> bool:
        """Adds a number or a multiple of a variable, and says whether it was one."""
        if type(node) is nodes.MonomialTermExpression and type(node.args[0]) in (float, int):
            node, factor = node.args[1], _times(factor, self.number(node.args[0]))
        if not factor:
            return True
        if not hasattr(node, "is_expression_type"):
            into.add((), _times(factor, self.number(node)))
        elif node.is_expression_type():
            return False
        elif node.is_variable_type() and not (into.is_folded and node.fixed):
            self.variables[id(node)] = node
            into.add((id(node),), factor)
        else:
            into.add((), _times(factor, self.number(pyo.value(node))))
        return True

    def _steps(self, node: Any, factor: Exact, into: Polynomial) -> Steps:
        if isinstance(node, nodes.SumExpression):
            yield from ((part, factor, into) for part in node.args)
        elif isinstance(node, nodes.ProductExpression):
            yield from self._product(node, node.args[0], node.args[1], factor, into)
        elif node.is_named_expression_type():
            if (key := (id(node), into.is_folded)) not in self._named:
                yield node.expr, 1.0, self._named.setdefault(key, Polynomial(into.is_folded))
            for monomial, value in self._named[key].all_terms():
                into.add(monomial, _times(factor, value))
        elif isinstance(node, nodes.NegationExpression):
            yield node.args[0], -factor, into
        elif isinstance(node, nodes.DivisionExpression):
            yield node.args[1], 1.0, (divisor := Polynomial())
            if not divisor.number(node):
                raise InputError("division by zero")
            yield node.args[0], _times(factor, 1 / exact(divisor.number(node))), into
        elif isinstance(node, nodes.PowExpression):
            yield from self._power(node, factor, into)
        elif isinstance(node, nodes.Expr_ifExpression) and pyo.is_fixed(node.args[0]):
            yield node.args[1 if pyo.value(node.args[0]) else 2], factor, into
        elif node.is_fixed():
            yield pyo.value(node), factor, into
        else:
            raise _nonlinear(node)

    def _product(self, node: Any, left: Any, right: Any, factor: Exact, into: Polynomial) -> Steps:
        if _variability(right) < _variability(left):
            left, right = right, left
        yield left, 1.0, (first := Polynomial())
        if not first.terms:
            if right is left:
                into.add((), _times(factor, exact(first.number(node)) ** 2))
            else:
                yield right, _times(factor, first.number(node)), into
            return
        # Folded on both sides, since a fixed variable could make the objective look non-convex.
        second = first
        if right is not left:
            yield right, 1.0, (second := Polynomial())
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

    def _power(self, node: Any, factor: Exact, into: Polynomial) -> Steps:
        yield node.args[1], 1.0, (exponent := Polynomial())
        base, power = node.args[0], as_float(exponent.number(node))
        if power in (0, 1):
            yield base if power else 1.0, factor, into
        elif power == 2:
            yield from self._product(node, base, base, factor, into)
        else:
            yield base, 1.0, (constant := Polynomial())
            if power.is_integer() and abs(power) <= _MAX_EXACT_POWER:
                into.add((), _times(factor, exact(constant.number(node)) ** int(power)))
            else:
                yield as_float(constant.number(node)) ** power, factor, into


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
    if type(a) is type(b) is float and 1 in (abs(a), abs(b)):
        return a * b
    product = exact(a) * exact(b)
    return as_float(product) if product.height_bits() > _MAX_BITS else product


def _variability(node: Any) -> int:
    """Numbers and parameters come first, and then fixed variables."""
    if not pyo.is_potentially_variable(node):
        return 0
    return 1 if node.is_variable_type() and node.fixed else 2


def _nonlinear(node: Any) -> InputError:
    return InputError(f"{str(node)[:80]} is nonlinear")
