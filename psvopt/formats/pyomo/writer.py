"""`to_pyomo`: a problem as a concrete Pyomo model, with a component for each named block."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import (
    EqualityExpression,
    InequalityExpression,
    LinearExpression,
    MonomialTermExpression,
    RangedExpression,
)
from scipy import sparse

from psvopt._base.arrays import Matrix
from psvopt.formats.pyomo.link import Link
from psvopt.modeling.axes import Labels, has_labels
from psvopt.modeling.model import Model, as_problem
from psvopt.modeling.names import Block
from psvopt.modeling.problem import Problem

_SUFFIXES = ("dual", "rc", "slack")  # solvers look for components of these names


def to_pyomo(problem: Problem | Model) -> Any:
    """State a problem as a Pyomo model.

    Parameters
    ----------
    problem : Problem or Model
        Each block becomes a component of the same name, indexed by its labels or else from 0. A
        name that is taken, by another block or by Pyomo itself, gains an underscore at its end.

    Returns
    -------
    pyomo.environ.ConcreteModel
        Its objective is called ``objective``.

    Raises
    ------
    InputError
        If `problem` is neither, or cannot be built.

    Examples
    --------
    >>> concrete = psvopt.to_pyomo(psvopt.Problem(c=[1, 2], lower=0, upper=5))
    >>> concrete.x[1].bounds
    (0.0, 5.0)
    """
    return link_to_pyomo(problem).model


def link_to_pyomo(problem: Problem | Model) -> Link:
    problem = as_problem(problem)
    model = pyo.ConcreteModel(name=problem.name or "unknown")
    variables = _add_variables(model, problem)
    constraints = _add_constraints(model, problem, variables)
    sense = pyo.maximize if problem.maximize else pyo.minimize
    objective = pyo.Objective(expr=_objective(problem, variables), sense=sense)
    _add(model, "objective", objective)
    return Link(problem, model, variables, constraints, objective)


def _add(model: Any, name: str, component: Any) -> None:
    while not name or name in _SUFFIXES or hasattr(model, name):
        name += "_"
    model.add_component(name, component)


def _indices(block: Block) -> list[Any]:
    """The sets that index a block's component."""
    if block.entries is not None:
        is_plain = len(block.axes) == 1 and not has_labels(block.axes)
        return [(block.entries if is_plain else block.labels()).tolist()]
    return [it.index.tolist() if isinstance(it, Labels) else range(it) for it in block.all_axes]


def _add_variables(model: Any, problem: Problem) -> list[Any]:
    variables: list[Any] = []
    for block in problem.variables.blocks:
        component = pyo.Var(*_indices(block))
        _add(model, block.name, component)
        variables.extend(component.values())
    for variable, lower, upper in zip(variables, problem.lower, problem.upper, strict=True):
        variable.bounds = _finite(lower), _finite(upper)
    for j in problem.integer.nonzero()[0]:
        variables[j].domain = pyo.Binary if variables[j].bounds == (0, 1) else pyo.Integers
    return variables


def _add_constraints(model: Any, problem: Problem, variables: list[Any]) -> list[Any]:
    bodies = _linear_expressions(problem.A, variables)
    relations = map(_relation, problem.row_lower, bodies, problem.row_upper)
    constraints = []
    for block in problem.constraints.blocks:
        component = pyo.Constraint(*_indices(block))
        _add(model, block.name, component)
        for index in component.index_set():
            component[index] = next(relations)
            constraints.append(component[index])
    return constraints


def _relation(lower: float, body: Any, upper: float) -> Any:
    """Built without operators, which would fold a row that has no entries into True or False."""
    if lower == upper:
        return EqualityExpression((body, float(upper)))
    if math.isinf(lower) == math.isinf(upper):
        return RangedExpression((_finite(lower), body, _finite(upper)), strict=(False, False))
    sides = (body, float(upper)) if math.isinf(lower) else (float(lower), body)
    return InequalityExpression(sides, strict=False)


def _objective(problem: Problem, variables: list[Any]) -> Any:
    (linear,) = _linear_expressions(problem.c[None, :], variables)
    terms = [linear, problem.offset]
    if problem.Q is not None:
        triangle = sparse.triu(sparse.csr_array(problem.Q), format="coo")
        for i, j, value in zip(*triangle.coords, triangle.data.tolist(), strict=True):
            terms.append((value / 2 if i == j else value) * variables[i] * variables[j])
    return pyo.quicksum(terms)


def _linear_expressions(matrix: Matrix, variables: list[Any]) -> Iterator[Any]:
    matrix = sparse.csr_array(matrix)
    columns, values = matrix.indices.tolist(), matrix.data.tolist()
    for start, stop in pairwise(matrix.indptr.tolist()):
        terms = ((values[at], variables[columns[at]]) for at in range(start, stop))
        yield LinearExpression(list(map(MonomialTermExpression, terms)))


def _finite(bound: float) -> float | None:
    return None if math.isinf(bound) else float(bound)
