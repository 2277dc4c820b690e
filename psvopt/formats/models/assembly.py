"""From what a file says to the `Problem` that it means."""

import math
from collections.abc import Iterator
from itertools import compress

import numpy as np

from psvopt._base.arrays import Floats, Mask, Matrix
from psvopt.errors import InputError
from psvopt.formats.models.bounds import column_bounds, row_bounds
from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.matrices import coefficients, hessian
from psvopt.modeling.problem import Problem


def assemble(contents: Contents) -> Problem:
    matrix, Q = coefficients(contents), hessian(contents)
    row_lower, row_upper = row_bounds(contents)
    lower, upper = column_bounds(contents)
    c, offset = _objective(contents, matrix)

    rows = _constraint_rows(contents)
    _join_twins(contents, matrix, rows, row_lower, row_upper)
    for column, row in _caps(contents, matrix, row_lower):
        upper[column], rows[row] = min(upper[column], row_upper[row]), False
    if (row := contents.rows.get(contents.notes.placeholder or "", 0)) and row_lower[row] == 0:
        rows[row] = bool(matrix[[row]].count_nonzero()) or row_upper[row] < 0
    A = matrix[rows]
    columns = ~_constant_column(contents, A, Q, lower, upper)
    offset += c[~columns].sum()
    if contents.notes.negated:  # subtracting from zero leaves no -0.0 behind
        c, offset, Q = 0.0 - c, 0.0 - offset, None if Q is None else -Q
    try:
        return Problem(
            c=c[columns],
            A=A[:, columns],
            row_lower=row_lower[rows],
            row_upper=row_upper[rows],
            lower=lower[columns],
            upper=upper[columns],
            Q=None if Q is None else Q[columns][:, columns],
            offset=offset,
            maximize=bool(contents.maximize) != contents.notes.negated,
            name=contents.name,
            variables=compress(contents.columns, columns),
            constraints=compress(contents.rows, rows),
        )
    except InputError as error:  # all but Q has been checked by now
        if contents.hessian_section is None:
            raise
        raise LineError(contents.hessian_section.line, str(error)) from None


def _objective(contents: Contents, matrix: Matrix) -> tuple[Floats, float]:
    row = contents.objective_row()
    if contents.objective and (row is None or contents.row_types[row] != "N"):
        name, line = contents.objective
        raise LineError(line, f"OBJNAME gives {quoted(name)}, which is not a row of type N")
    if row is None:
        return np.zeros(len(contents.columns)), 0.0
    rhs, line = contents.rhs.get(row, (0.0, 0))
    if math.isinf(rhs):
        raise LineError(line, "the objective's constant is infinite")
    return matrix[[row]].toarray()[0], 0.0 - rhs


def _constraint_rows(contents: Contents) -> Mask:
    kept = np.array([contents.notes.free_rows or t != "N" for t in contents.row_types], dtype=bool)
    objective = contents.objective_row()
    if objective is not None:
        kept[objective] = False
    return kept


def _join_twins(
    contents: Contents, matrix: Matrix, kept: Mask, lower: Floats, upper: Floats
) -> None:
    """Undo the writer's split of a row with two bounds, unless the halves were edited since."""
    numbers = [[contents.rows.get(name) for name in pair] for pair in contents.notes.twins.items()]
    pairs = np.array([pair for pair in numbers if None not in pair], dtype=int).reshape(-1, 2)
    differences = abs(matrix[pairs[:, 0]] - matrix[pairs[:, 1]]).sum(axis=1)
    for row, twin in pairs[differences == 0].tolist():
        if row != twin and kept[row] and kept[twin]:
            lower[row], upper[row] = max(lower[row], lower[twin]), min(upper[row], upper[twin])
            kept[twin] = False


def _caps(contents: Contents, matrix: Matrix, row_lower: Floats) -> Iterator[tuple[int, int]]:
    """Each column whose upper bound the writer moved to a row, and that row if it is unedited."""
    for column_name, row_name in contents.notes.caps.items():
        column, row = contents.columns.get(column_name), contents.rows.get(row_name)
        if column is None or row is None or row_lower[row] > -np.inf:
            continue
        if matrix[[row]].count_nonzero() == 1 and matrix[row, column] == 1:
            yield column, row


def _constant_column(
    contents: Contents, A: Matrix, Q: Matrix | None, lower: Floats, upper: Floats
) -> Mask:
    """The column that stands for the constant, unless it was given another job since."""
    found = np.zeros(len(lower), dtype=bool)
    column = contents.columns.get(contents.notes.constant or "")
    if column is not None and lower[column] == upper[column] == 1:
        found[column] = not any(M[:, [column]].count_nonzero() for M in (A, Q) if M is not None)
    return found
