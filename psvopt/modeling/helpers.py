"""The values of a problem's helper variables."""

import numpy as np

from psvopt._base.arrays import Floats
from psvopt.modeling.problem import Problem


def with_helpers(problem: Problem, own: Floats) -> Floats:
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
