"""`from_pyomo`: a linear or convex quadratic Pyomo model as a `Problem`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import pyomo.environ as pyo
from pyomo.common.errors import PyomoException
from pyomo.repn import generate_standard_repn
from scipy import sparse

from psvopt._base.arrays import Matrix
from psvopt.errors import InputError
from psvopt.formats.pyomo import components
from psvopt.formats.pyomo.link import Link
from psvopt.modeling.problem import Problem


class _Polynomial(NamedTuple):
    constant: float
    linear: list[tuple[Any, float]]
    quadratic: list[tuple[Any, Any, float]]

    def variables(self) -> Iterator[Any]:
        for *factors, _ in (*self.linear, *self.quadratic):
            yield from factors


class _Row(NamedTuple):
    lower: float
    body: _Polynomial
    upper: float


def from_pyomo(model: Any, *, relax: bool = False) -> Problem:
    """The active part of a Pyomo model, with parameters and fixed variables at their values now.

    Discrete variables are refused, unless `relax` asks for the relaxation. Anything nonlinear or
    non-convex raises an `InputError` that names the component.
    """
    return link_from_pyomo(model, relax=relax).problem


def link_from_pyomo(model: Any, *, relax: bool = False) -> Link:
    components.require_supported(model)
    objective = components.only_objective(model)
    constraints = components.active(model, pyo.Constraint)
    cost, rows = _cost(objective), [_row(constraint) for constraint in constraints]
    bodies = [row.body for row in rows]
    used = [variable for part in (cost, *bodies) for variable in part.variables()]
    variables = components.columns(model, used, relax)
    column = {id(variable): j for j, variable in enumerate(variables)}
    bounds = np.reshape([_bounds(variable) for variable in variables], (-1, 2))
    with _blaming("objective", objective):  # all but its convexity has been checked by now
        problem = Problem(
            c=_coefficients([cost], column).toarray()[0],
            A=_coefficients(bodies, column),
            row_lower=[row.lower for row in rows],
            row_upper=[row.upper for row in rows],
            lower=bounds[:, 0],
            upper=bounds[:, 1],
            Q=_hessian(cost, column),
            offset=cost.constant,
            maximize=objective is not None and not objective.is_minimizing(),
            name="" if model.name == "unknown" else model.local_name,
            variables=components.names(variables),
            constraints=components.names(constraints),
        )
    return Link(problem, model, variables, constraints, objective)


@contextmanager
def _blaming(kind: str, component: Any) -> Iterator[None]:
    """Name the component in any error, such as Pyomo's for a parameter that has no value."""
    try:
        yield
    except (ValueError, TypeError, ArithmeticError, PyomoException) as error:
        if component is None:
            raise
        raise InputError(f"the {kind} {component.name!r}: {error}") from None


def _cost(objective: Any | None) -> _Polynomial:
    if objective is None:
        return _Polynomial(0.0, [], [])
    with _blaming("objective", objective):
        return _polynomial(objective.expr)


def _row(constraint: Any) -> _Row:
    with _blaming("constraint", constraint):
        lower, expression, upper = constraint.to_bounded_expression(evaluate_bounds=True)
        body = _polynomial(expression)
        for left, right, _ in body.quadratic:
            raise InputError(
                f"{left.name}*{right.name} is nonlinear, and only the objective may be quadratic"
            )
        lower, upper = _interval(lower, upper)
        return _Row(lower - body.constant, body, upper - body.constant)


def _bounds(variable: Any) -> tuple[float, float]:
    with _blaming("variable", variable):
        return _interval(*variable.bounds)


def _interval(lower: float | None, upper: float | None) -> tuple[float, float]:
    return -math.inf if lower is None else float(lower), math.inf if upper is None else float(upper)


def _polynomial(expression: Any) -> _Polynomial:
    if expression is None:
        raise InputError("it has no expression")
    try:
        terms = generate_standard_repn(expression, compute_values=True, quadratic=True)
    except AttributeError as error:  # Pyomo takes any value of a type unknown to it for a node
        raise InputError(f"a coefficient evaluates to {error.obj!r}, not a real number") from None
    if terms.nonlinear_expr is not None:
        raise InputError(f"{str(terms.nonlinear_expr)[:80]} is nonlinear")
    linear = zip(terms.linear_vars, terms.linear_coefs, strict=True)
    quadratic = zip(terms.quadratic_vars, terms.quadratic_coefs, strict=True)
    return _Polynomial(
        _finite(terms.constant),
        [(variable, _finite(value, variable)) for variable, value in linear if value],
        [(left, right, _finite(value, left, right)) for (left, right), value in quadratic if value],
    )


def _finite(value: Any, *factors: Any) -> float:
    number = float(value)
    if not math.isfinite(number):
        product = "*".join(factor.name for factor in factors)
        what = f"the coefficient of {product}" if factors else "the constant term"
        raise InputError(f"{what} is {'NaN' if math.isnan(number) else 'infinite'}")
    return number


def _coefficients(parts: list[_Polynomial], column: dict[int, int]) -> Matrix:
    starts = np.cumsum([0, *(len(part.linear) for part in parts)], dtype=np.int32)
    indices = np.array([column[id(v)] for part in parts for v, _ in part.linear], dtype=np.int32)
    values = np.array([value for part in parts for _, value in part.linear], dtype=np.float64)
    return sparse.csr_array((values, indices, starts), (len(parts), len(column)))


def _hessian(cost: _Polynomial, column: dict[int, int]) -> Matrix | None:
    if not cost.quadratic:
        return None
    *sides, values = zip(*cost.quadratic, strict=True)
    indices = tuple(np.array([column[id(v)] for v in side], dtype=np.int32) for side in sides)
    products = sparse.csr_array((values, indices), (len(column), len(column)))
    return products + products.T
