"""The values of a problem's helper variables."""

from operator import matmul
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.modeling.affine import is_alias
from psvopt.modeling.arithmetic import typed_product, typed_sum

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem


def with_helpers(problem: "Problem", own: Floats) -> Floats:
    """The whole point, from the user's variables: each helper is as small as its rows allow."""
    columns, rows = problem.variables, problem.constraints
    x = np.zeros(len(columns))
    x[columns.shown] = own
    definitions: dict[int, list[int | slice]] = {}
    for block in (block for block in rows.blocks if block.helper is not None):
        definitions.setdefault(id(block.helper), []).append(rows.locate(block.name))
    # A helper comes after those that it depends on, and has the coefficient 1 in its own rows.
    for block in (block for block in columns.blocks if block.helper is not None):
        where, pieces = columns.locate(block.name), definitions.get(id(block.helper), [])
        values = [problem.row_lower[piece] - problem.A[piece] @ x for piece in pieces]
        x[where] = np.max([problem.lower[where], *values], axis=0)
    return x


def direct_costs(problem: "Problem") -> Floats:
    """`c` as it would be if no square had helpers."""
    if not any(map(is_alias, problem.variables.blocks)):
        return problem.c
    c, (rows, columns) = problem.c, _aliases(problem)
    if not c[columns].any():
        return c
    return typed_sum(c, -typed_product(matmul, problem.A[rows].T, c[columns], len(rows)))


def direct_hessian(problem: "Problem") -> Matrix:
    """`Q` as it would be if no square had helpers."""
    width = problem.shape[1]
    Q = sparse.csr_array((width, width) if problem.Q is None else problem.Q)
    rows, columns = _aliases(problem)
    if not len(columns):
        return Q
    identity = sparse.eye_array(width, format="csr")
    values = identity - identity[:, columns] @ sparse.csr_array(problem.A[rows])
    return sparse.csr_array(values.T @ Q @ values)


def with_aliases(problem: "Problem", x: Floats, duals: Floats) -> tuple[Floats, Floats]:
    """A whole optimum, if this one lacks just the helpers of squares and their equations."""
    rows, columns = _aliases(problem)
    lacks = (len(problem.row_lower) - len(rows),), (len(problem.c) - len(columns),)
    if (duals.shape, x.shape) != lacks or len(x) != len(problem.c[problem.variables.shown]):
        return x, duals
    x, whole = with_helpers(problem, x), np.zeros(problem.shape[0])
    whole[problem.constraints.shown], whole[rows] = duals, problem.gradient(x)[columns]
    return x, whole


def _aliases(problem: "Problem") -> list[Ints]:
    """The equations, and the helper that each defines."""
    return [
        np.flatnonzero(np.repeat([*map(is_alias, it.blocks)], [b.length for b in it.blocks]))
        for it in (problem.constraints, problem.variables)
    ]
