"""The sparse matrices that a file's entries come to."""

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Ints, Matrix
from psvopt._base.duplicates import repeated
from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import LineError, quoted


def coefficients(contents: Contents) -> Matrix:
    """The matrix of all rows, the objective among them."""
    entries = contents.matrix
    rows, columns = np.array(entries.rows, np.int64), np.array(entries.columns, np.int64)
    repeat = _first_repeat(rows * len(contents.columns) + columns)
    if repeat:
        first, again = repeat
        row, column = list(contents.rows)[rows[again]], list(contents.columns)[columns[again]]
        raise LineError(
            entries.lines[again],
            f"duplicate entry: the column {quoted(column)} has one in row {quoted(row)} on line"
            f" {entries.lines[first]}, and readers disagree on whether to add them",
        )
    return _matrix(entries.values, rows, columns, (len(contents.rows), len(contents.columns)))


def hessian(contents: Contents) -> Matrix | None:
    if contents.hessian_section is None:
        return None
    section, entries, size = contents.hessian_section.value, contents.hessian, len(contents.columns)
    rows, columns = np.array(entries.rows, np.int64), np.array(entries.columns, np.int64)
    whole = section == "QMATRIX"
    if not whole:
        rows, columns = np.maximum(rows, columns), np.minimum(rows, columns)
    repeat = _first_repeat(rows * size + columns)
    if repeat:
        advice = "" if whole else f"; {section} lists one triangle, and QMATRIX both"
        fault = f"is a duplicate of that on line {entries.lines[repeat[0]]}{advice}"
        raise _product_error(contents, repeat[1], fault)
    matrix = _matrix(entries.values, rows, columns, (size, size))
    if whole:
        _require_symmetric(contents, matrix)
        return matrix
    return matrix + sparse.tril(matrix, k=-1).T


def _matrix(values: list[float], rows: Ints, columns: Ints, shape: tuple[int, int]) -> Matrix:
    indices = rows.astype(np.int32), columns.astype(np.int32)  # the width that solvers take
    return sparse.csr_array((np.array(values, np.float64), indices), shape)


def _first_repeat(keys: Ints) -> tuple[int, int] | None:
    """Where the earliest repeated key stands first, and where it stands again."""
    repeats = np.flatnonzero(repeated(keys))
    if not len(repeats):
        return None
    again = int(repeats[0])
    return int((keys == keys[again]).argmax()), again


def _require_symmetric(contents: Contents, matrix: Matrix) -> None:
    entries = contents.hessian
    if not entries.values:
        return
    mirrored = matrix[entries.columns, entries.rows]
    with np.errstate(over="ignore"):
        differs = ~np.isclose(entries.values, mirrored, rtol=1e-12, atol=0)
    if differs.any():
        fault = "has no equal across the diagonal; QMATRIX lists both triangles, and QUADOBJ one"
        raise _product_error(contents, int(differs.argmax()), fault)


def _product_error(contents: Contents, at: int, fault: str) -> LineError:
    entries, names = contents.hessian, list(contents.columns)
    pair = f"{quoted(names[entries.rows[at]])} and {quoted(names[entries.columns[at]])}"
    return LineError(entries.lines[at], f"the quadratic entry of {pair} {fault}")
