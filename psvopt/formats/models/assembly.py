"""From what a file says to the `Problem` that it means."""

from itertools import compress

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Mask, Matrix
from psvopt._base.duplicates import repeated
from psvopt.errors import InputError
from psvopt.formats.models.contents import Axis, Contents, Entries
from psvopt.formats.models.faults import LineError
from psvopt.formats.models.notes import Note
from psvopt.formats.models.numerals import is_numeral, number
from psvopt.modeling.problem import Problem, altered

_TRIANGLES = "; QUADOBJ lists one triangle, and QMATRIX both"


def assemble(contents: Contents) -> Problem:
    matrix = _matrix(contents.matrix, contents.rows, contents.columns)
    Q, objective = _hessian(contents), contents.objective
    c = np.zeros(matrix.shape[1]) if objective is None else matrix[[objective]].toarray()[0]
    row_lower, row_upper = _bounds(contents.rows, -np.inf, contents.infinite_from)
    lower, upper = _bounds(contents.columns, 0.0, contents.infinite_from)
    integer = np.zeros(len(c), dtype=bool)
    integer[list(contents.integer)] = True
    rows = _undo_added_rows(contents, matrix, row_lower, row_upper, upper)
    _undo_rounding(contents, integer, lower, upper)
    for column in contents.semicontinuous:  # relaxed to the hull of 0 and the interval
        lower[column], upper[column] = min(lower[column], 0), max(upper[column], 0)

    rows[contents.spare_rows + ([] if objective is None else [objective])] = False
    A, columns = matrix[rows], np.ones(len(c), dtype=bool)
    for (column,) in _noted(contents, Note.CONSTANT, contents.columns):
        is_used = any(M[:, [column]].count_nonzero() for M in (A, Q) if M is not None)
        columns[column] = is_used or not lower[column] == upper[column] == 1
    offset, is_negated = contents.offset + c[~columns].sum(), Note.NEGATED in contents.notes
    if is_negated:  # subtracting from zero leaves no -0.0 behind
        c, offset, Q = 0.0 - c, 0.0 - offset, None if Q is None else -Q
    try:
        problem = Problem(
            c=c[columns],
            A=A[:, columns],
            row_lower=row_lower[rows],
            row_upper=row_upper[rows],
            lower=lower[columns],
            upper=upper[columns],
            Q=None if Q is None else Q[columns][:, columns],
            offset=offset,
            maximize=bool(contents.maximize) != is_negated,
            integer=integer[columns],
            name=contents.name,
            variables=compress(contents.columns, columns),
            constraints=compress(contents.rows, rows),
        )
    except InputError as error:  # all but Q has been checked by now
        if Q is None:
            raise
        raise LineError(contents.hessian.lines[0], str(error)) from None
    return altered(problem, rounded=contents.rounded)


def _matrix(entries: Entries, rows: Axis, columns: Axis, advice: str = "") -> Matrix:
    i, j = (np.array(it, np.int32) for it in (entries.rows, entries.columns))  # as solvers take
    keys = i.astype(np.int64) * len(columns) + j
    for again in np.flatnonzero(repeated(keys)):
        first = entries.lines[(keys == keys[again]).argmax()]
        raise LineError(
            entries.lines[again],
            f"duplicate entry: {columns.called(j[again])} has one with {rows.called(i[again])} on"
            f" line {first}, and readers disagree on whether to add them{advice}",
        )
    return sparse.csr_array((np.array(entries.values, float), (i, j)), (len(rows), len(columns)))


def _hessian(contents: Contents) -> Matrix | None:
    entries, columns = contents.hessian, contents.columns
    if not entries.values:
        return None
    Q = _matrix(entries, columns, columns, _TRIANGLES)
    with np.errstate(over="ignore"):
        differs = ~np.isclose(entries.values, Q[entries.columns, entries.rows], 1e-12, 0)
    for at in np.flatnonzero(differs):
        raise LineError(entries.lines[at], f"this has no equal across the diagonal{_TRIANGLES}")
    return Q


def _bounds(axis: Axis, floor: float, infinite_from: float) -> list[Floats]:
    sides = []
    for stated, default, beyond, demand in (
        (axis.lower, floor, np.inf, "at least +infinity"),
        (axis.upper, np.inf, -np.inf, "at most -infinity"),
    ):
        side = np.full(len(axis), default)
        side[list(stated)] = [bound.value for bound in stated.values()]
        sides.append(np.where(abs(side) >= infinite_from, np.copysign(np.inf, side), side))
        for at in np.flatnonzero(sides[-1] == beyond).tolist():
            raise LineError(stated[at].line, f"{axis.called(at)} would have to be {demand}")
    return sides


def _undo_added_rows(
    contents: Contents, matrix: Matrix, lower: Floats, upper: Floats, column_upper: Floats
) -> Mask:
    """The rows that stay. The bound of a row that psvopt added goes back, unless it was edited."""
    rows, stays = contents.rows, np.ones(len(lower), dtype=bool)
    pairs = np.array(_noted(contents, Note.SPLIT_ROW, rows, rows), dtype=int).reshape(-1, 2)
    differences = abs(matrix[pairs[:, 0]] - matrix[pairs[:, 1]]).sum(axis=1)
    for row, twin in pairs[differences == 0].tolist():
        if row != twin and stays[row] and contents.objective not in (row, twin):
            lower[row], upper[row] = max(lower[row], lower[twin]), min(upper[row], upper[twin])
            stays[twin] = False
    for column, row in _noted(contents, Note.UPPER_ROW, contents.columns, rows):
        if lower[row] == -np.inf and matrix[[row]].count_nonzero() == 1 == matrix[row, column]:
            column_upper[column], stays[row] = min(column_upper[column], upper[row]), False
    for (row,) in _noted(contents, Note.PLACEHOLDER, rows):
        stays[row] = matrix[[row]].count_nonzero() or not lower[row] == 0 <= upper[row]
    return stays


def _undo_rounding(contents: Contents, integer: Mask, lower: Floats, upper: Floats) -> None:
    """Bounds that psvopt made whole go back, unless they were edited."""
    for words in contents.notes.get(Note.WHOLE_BOUNDS, []):
        if len(words) == 3 and words[0] in contents.columns and all(map(is_numeral, words[1:])):
            column, low, high = contents.columns[words[0]], number(words[1]), number(words[2])
            if integer[column] and (np.ceil(low), np.floor(high)) == (lower[column], upper[column]):
                lower[column], upper[column] = low, high


def _noted(contents: Contents, note: Note, *axes: Axis) -> list[list[int]]:
    """The numbers of the names in each such note, if the file still has them."""
    found = (zip(axes, names, strict=False) for names in contents.notes.get(note, []))
    numbers = ([axis[name] for axis, name in pairs if name in axis] for pairs in found)
    return [each for each in numbers if len(each) == len(axes)]
