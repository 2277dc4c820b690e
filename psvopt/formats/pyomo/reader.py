"""`from_pyomo`: a linear, integer or convex quadratic Pyomo model as a `Problem`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import PyomoException
from pyomo.core.staleflag import StaleFlagManager
from scipy import sparse

from psvopt._base.arrays import Matrix
from psvopt.errors import InputError
from psvopt.formats.pyomo import components
from psvopt.formats.pyomo.link import Link
from psvopt.formats.pyomo.polynomials import (
    Exact,
    Expander,
    Monomial,
    Polynomial,
    as_float,
    exact,
    total,
)
from psvopt.modeling.arithmetic import are_short, are_typed, is_noise
from psvopt.modeling.convexity import nearest_semidefinite
from psvopt.modeling.names import ONE, Names
from psvopt.modeling.problem import Problem, altered

_Terms = dict[Monomial, float]
_ONE = (id(ONE),)
_NO_LIMITS = -math.inf, math.inf


class _Row(NamedTuple):
    lower: float
    terms: _Terms
    upper: float


def from_pyomo(model: Any, *, relax: bool = False) -> Problem:
    """Take a snapshot of the active part of a Pyomo model.

    Parameters count at their present values. A fixed variable is a column with both bounds at its
    value, and a number where it is a factor or inside a function. An unused variable is an empty
    column, unless it would change the problem's kind or status, is fixed, or is in a deactivated
    block.

    Parameters
    ----------
    model : pyomo.environ.ConcreteModel or Block
        With linear constraints, and a linear or convex quadratic objective.
    relax : bool, default False
        Keep only the bounds of discrete variables.

    Returns
    -------
    Problem
        Its columns and rows have Pyomo's names, in order of declaration. A component that is
        indexed 0, 1, 2... is one block. With no active objective, the costs are zero.

    Raises
    ------
    InputError
        For anything nonlinear or non-convex, an SOS, a disjunction, a domain with gaps, several
        active objectives, and a NaN or a missing value. The message names the component.

    Examples
    --------
    >>> import pyomo.environ as pyo
    >>> model = pyo.ConcreteModel()
    >>> model.bake = pyo.Var(["rye", "bun"], bounds=(0, 8))
    >>> model.cost = pyo.Objective(expr=3 * model.bake["rye"] + model.bake["bun"])
    >>> list(psvopt.from_pyomo(model).variables)
    ['bake[rye]', 'bake[bun]']
    """
    return link_from_pyomo(model, relax=relax).problem


def link_to_solve(model: Any) -> Link:
    """As at any solve in Pyomo, the values that the model holds become stale."""
    link = link_from_pyomo(model)
    StaleFlagManager.mark_all_as_stale()
    return link


def link_from_pyomo(model: Any, *, relax: bool = False) -> Link:
    components.require_supported(model)
    objective, reader = components.only_objective(model), _Reader()
    constraints = components.active(model, pyo.Constraint)
    (cost, offset), rows = reader.cost(objective), [reader.row(row) for row in constraints]
    bodies = [row.terms for row in rows]
    used = dict.fromkeys(key for terms in (cost, *bodies) for keys in terms for key in keys)
    variables = components.columns(
        model, [reader.variables[k] for k in used if k != id(ONE)], relax
    )
    helpers = [ONE] if id(ONE) in used else []
    column = {id(variable): j for j, variable in enumerate([*variables, *helpers])}
    bounds = np.reshape([*map(reader.bounds, variables), *[(1, 1)] * len(helpers)], (-1, 2))
    whole = [not relax and components.is_whole(it) for it in variables]
    with _blaming("objective", objective):  # all but its convexity has been checked by now
        problem = Problem(
            c=_coefficients([{k: v for k, v in cost.items() if len(k) == 1}], column).toarray()[0],
            A=_coefficients(bodies, column),
            row_lower=[row.lower for row in rows],
            row_upper=[row.upper for row in rows],
            lower=bounds[:, 0],
            upper=bounds[:, 1],
            Q=_hessian({k: v for k, v in cost.items() if len(k) == 2}, column),
            offset=offset,
            maximize=objective is not None and not objective.is_minimizing(),
            integer=whole + [False] * len(helpers),
            name="" if model.name == "unknown" else model.local_name,
            variables=Names([*components.names(variables).blocks, *helpers]),
            constraints=components.names(constraints),
        )
    fixed = frozenset(j for j, variable in enumerate(variables) if variable.fixed)
    problem = altered(problem, rounded=reader.rounded)
    return Link(problem, model, variables, constraints, objective, fixed)


class _Reader(Expander):
    """Turns each part of the model into floats."""

    def cost(self, objective: Any | None) -> tuple[_Terms, float]:
        if objective is None:
            return {}, 0.0
        with _blaming("objective", objective):
            cost = self.expand(objective.expr)
            return self._floats(cost), self._finite(total(cost.constants))

    def row(self, constraint: Any) -> _Row:
        with _blaming("constraint", constraint):
            values = constraint.to_bounded_expression(evaluate_bounds=True)[::2]
            lower, expression, upper = constraint.to_bounded_expression()
            body = self.expand(expression)
            for name in (self._name(keys) for keys in body.terms if len(keys) > 1):
                raise InputError(f"{name} is nonlinear, and only the objective may be quadratic")
            terms, moved, sides = self._floats(body), [-it for it in body.constants], {}
            for side, value, absent in zip((lower, upper), values, _NO_LIMITS, strict=True):
                if value is not None and absent not in map(as_float, moved):
                    sides[absent] = [*self.expand(side, is_folded=True).constants, *moved]
            # Where only noise would be left, the checker must see the terms that it came from.
            if kept := max(map(_cancelled, sides.values()), key=abs, default=0.0):
                terms[_ONE] = -kept
            least, most = (
                self._side([*sides[it], -kept], constraint) if it in sides else it
                for it in _NO_LIMITS
            )
            return _Row(least, terms, most)

    def bounds(self, variable: Any) -> tuple[float, float]:
        with _blaming("variable", variable):
            if variable.fixed:
                value = self._finite(self.number(pyo.value(variable)))
                return value, value
            lower, upper = variable.bounds
            return (
                -math.inf if lower is None else self.number(lower),
                math.inf if upper is None else self.number(upper),
            )

    def _floats(self, polynomial: Polynomial) -> _Terms:
        return {keys: self._finite(value, keys) for keys, value in polynomial.terms.items()}

    def _side(self, constants: list[Exact], constraint: Any) -> float:
        whole = total(constants)
        side = self._finite(whole)
        is_lost = sum(map(bool, constants)) > 1 and whole != exact(side)
        if is_lost and are_typed(np.array(list(map(as_float, constants)))):
            self.rounded = self.rounded or f"the constants of {constraint.name!r} have a sum"
        return side

    def _finite(self, value: Exact, keys: Monomial = ()) -> float:
        number = as_float(value)
        if not math.isfinite(number):
            what = f"the coefficient of {self._name(keys)}" if keys else "the constant term"
            raise InputError(f"{what} is {'NaN' if math.isnan(number) else 'infinite'}")
        return number

    def _name(self, keys: Monomial) -> str:
        return "*".join(sorted(self.variables[key].name for key in keys))


@contextmanager
def _blaming(kind: str, component: Any) -> Iterator[None]:
    """Name the component in any error, such as Pyomo's for a parameter that has no value."""
    try:
        yield
    except (ValueError, TypeError, ArithmeticError, PyomoException) as error:
        if component is None:
            raise
        raise InputError(f"the {kind} {component.name!r}: {error}") from None


def _cancelled(constants: list[Exact]) -> float:
    """The largest of the constants if they add up to noise, and otherwise 0."""
    if len(constants) < 2:
        return 0.0
    values = np.array(list(map(as_float, constants)))
    if not is_noise(as_float(total(constants)), abs(values).sum()) or are_short(values):
        return 0.0
    return float(max(values, key=abs))


def _coefficients(parts: list[_Terms], column: dict[int, int]) -> Matrix:
    starts = np.cumsum([0, *map(len, parts)], dtype=np.int32)
    indices = np.array([column[key] for terms in parts for (key,) in terms], dtype=np.int32)
    values = np.array([value for terms in parts for value in terms.values()], dtype=np.float64)
    return sparse.csr_array((values, indices, starts), (len(parts), len(column)))


def _hessian(products: _Terms, column: dict[int, int]) -> Matrix | None:
    if not products:
        return None
    indices = np.array([[column[key] for key in keys] for keys in products], dtype=np.int32)
    half = sparse.csr_array((list(products.values()), tuple(indices.T)), (len(column),) * 2)
    # Rounding can make a covariance indefinite, but cannot turn the sign of a variance.
    is_mixed = half.diagonal().min() < 0 < half.diagonal().max()
    return half + half.T if is_mixed else nearest_semidefinite(half + half.T, "the objective's Q")
