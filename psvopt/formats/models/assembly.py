"""From what a file says to the `Problem` that it means."""

from itertools import compress

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, Matrix
from psvopt._base.duplicates import repeated
from psvopt._native.model_files import ENTRY
from psvopt.errors import InputError
from psvopt.formats.models.contents import Axis, Contents
from psvopt.formats.models.faults import LineError
from psvopt.formats.models.notes import Note
from psvopt.formats.models.numerals import is_numeral, number
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem, adopted

_TRIANGLES = "; QUADOBJ lists one triangle, and QMATRIX both"


def assemble(contents: Contents) -> Problem:
    matrix = _matrix(contents.matrix, contents.rows, contents.columns)
    contents.matrix.clear()
    Q, objective = _hessian(contents), contents.objective
    c = np.zeros(matrix.shape[1]) if objective is None else matrix[[objective]].toarray()[0]
    row_lower, row_upper = _bounds(contents.rows, contents.infinite_from)
    lower, upper = _bounds(contents.columns, contents.infinite_from)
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
    if not columns.all():
        A, Q = A[:, columns], None if Q is None else Q[columns][:, columns]
    offset, is_negated = contents.offset + c[~columns].sum(), Note.NEGATED in contents.notes
    if is_negated:  # subtracting from zero leaves no -0.0 behind
        c, offset, Q = 0.0 - c, 0.0 - offset, None if Q is None else -Q
    rounded = (place for size, place in contents.rounded if size < contents.infinite_from)
    try:
        return adopted(
            c=c[columns],
            A=A,
            row_lower=row_lower[rows],
            row_upper=row_upper[rows],
            lower=lower[columns],
            upper=upper[columns],
            Q=Q,
            offset=offset,
            maximize=bool(contents.maximize) != is_negated,
            integer=integer[columns],
            name=contents.name,
            variables=Names.of_scalars(compress(contents.columns.names, columns.tolist())),
            constraints=Names.of_scalars(compress(contents.rows.names, rows.tolist())),
            rounded=next(rounded, None),
        )
    except InputError as error:  # all but Q has been checked by now
        if Q is None:
            raise
        raise LineError(np.frombuffer(contents.hessian, ENTRY)["line"][0], str(error)) from None


def _matrix(records: bytearray, rows: Axis, columns: Axis, advice: str = "") -> Matrix:
    entries = np.frombuffer(records, ENTRY)
    i, j, lines = entries["row"], entries["column"], entries["line"]
    matrix = sparse.csr_array((entries["value"], (i, j)), (len(rows.names), len(columns.names)))
    if matrix.nnz < len(entries):
        keys = i.astype(np.int64) << 32 | j
        again = repeated(keys).argmax()
        raise LineError(
            lines[again],
            f"duplicate entry: {columns.called(j[again])} has one with {rows.called(i[again])} on"
            f" line {lines[(keys == keys[again]).argmax()]}, and readers disagree on whether to add"
            f" them{advice}",
        )
    return matrix


def _hessian(contents: Contents) -> Matrix | None:
    if not contents.hessian:
        return None
    entries = np.frombuffer(contents.hessian, ENTRY)
    Q = _matrix(contents.hessian, contents.columns, contents.columns, _TRIANGLES)
    if not (Q != Q.T).nnz:
        return Q
    with np.errstate(over="ignore"):
        differs = ~np.isclose(entries["value"], Q[entries["column"], entries["row"]], 1e-12, 0)
    for line in entries["line"][differs]:
        raise LineError(line, f"this has no equal across the diagonal{_TRIANGLES}")
    return Q


def _bounds(axis: Axis, infinite_from: float) -> list[Floats]:
    sides = []
    for key, beyond, demand in (
        ("lower", np.inf, "at least +infinity"),
        ("upper", -np.inf, "at most -infinity"),
    ):
        side = axis.items[key].copy()
        sides.append(np.where(abs(side) >= infinite_from, np.copysign(np.inf, side), side))
        for at in np.flatnonzero(sides[-1] == beyond).tolist():
            line = axis.items[f"{key}_line"][at]
            raise LineError(line, f"{axis.called(at)} would have to be {demand}")
    return sides


def _undo_added_rows(
    contents: Contents, matrix: Matrix, lower: Floats, upper: Floats, column_upper: Floats
) -> Mask:
    """The rows that stay. The bound of a row that psvopt added goes back, unless it was edited."""
    rows, stays = contents.rows, np.ones(len(lower), dtype=bool)
    pairs = _noted(contents, Note.SPLIT_ROW, rows, rows)
    is_single = np.bincount(pairs.ravel(), minlength=len(lower)) == 1
    pairs = pairs[(is_single[pairs] & (pairs != contents.objective)).all(axis=1)]
    kept, twins = pairs[abs(matrix[pairs[:, 0]] - matrix[pairs[:, 1]]).sum(axis=1) == 0].T
    lower[kept] = np.maximum(lower[kept], lower[twins])
    upper[kept], stays[twins] = np.minimum(upper[kept], upper[twins]), False
    for column, row in _noted(contents, Note.UPPER_ROW, contents.columns, rows):
        if lower[row] == -np.inf and matrix[[row]].count_nonzero() == 1 == matrix[row, column]:
            column_upper[column], stays[row] = min(column_upper[column], upper[row]), False
    for (row,) in _noted(contents, Note.PLACEHOLDER, rows):
        stays[row] = matrix[[row]].count_nonzero() or not lower[row] == 0 <= upper[row]
    return stays


def _undo_rounding(contents: Contents, integer: Mask, lower: Floats, upper: Floats) -> None:
    """Bounds that psvopt made whole go back, unless they were edited."""
    notes = contents.notes.get(Note.WHOLE_BOUNDS, [])
    for column, note in zip(contents.columns.numbers(notes, 0), notes, strict=True):
        bounds = [number(it) for it in note.split()[1:3] if is_numeral(it)]
        is_valid = column >= 0 and integer[column] and len(bounds) == 2
        if is_valid and (np.ceil(bounds[0]), np.floor(bounds[1])) == (lower[column], upper[column]):
            lower[column], upper[column] = bounds


def _noted(contents: Contents, note: Note, *axes: Axis) -> Ints:
    """The numbers of the names in each such note, if the file still has them."""
    notes = contents.notes.get(note, [])
    numbers = np.array([axis.numbers(notes, k) for k, axis in enumerate(axes)], np.int64).T
    return numbers[(numbers >= 0).all(axis=1)]
