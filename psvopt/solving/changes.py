"""Changed copies of a problem. Each is validated in full, and the original stays as it is.

Vectors, matrices and positions go by the user's own variables and constraints, as a result's do.
A vector or matrix may also cover the helpers that a model added.
"""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, as_floats, as_matrix, dense
from psvopt._base.rounding import first_rounded
from psvopt.errors import InputError
from psvopt.modeling.axes import has_labels, is_pandas
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem, altered

_BY_ROW = ("row_lower", "row_upper")
_BY_COLUMN = ("c", "lower", "upper")


def updated(problem: Problem, given: Mapping[str, Any]) -> Problem:
    """With other costs and bounds. The matrix is shared, not copied."""
    m, n = problem.shape
    vectors: dict[str, Any] = {}
    for what, values in given.items():
        names = problem.constraints if what in _BY_ROW else problem.variables
        vectors[what] = _overwritten(getattr(problem, what), values, names, what)
    by_row = {what: vectors[what] for what in _BY_ROW if what in given}
    by_column = {what: vectors[what] for what in _BY_COLUMN if what in given}
    if by_row:
        valid = Problem([], np.empty((m, 0)), **by_row, constraints=problem.constraints)
        vectors.update({what: getattr(valid, what) for what in by_row})
    if by_column:
        valid = Problem(**{"c": np.zeros(n), **by_column}, variables=problem.variables)
        vectors.update({what: getattr(valid, what) for what in by_column})
    return altered(problem, **vectors, rounded=_first_rounded(problem, given))


def with_rows(problem: Problem, A: Any, lower: Any, upper: Any, name: str | None) -> Problem:
    block = _new_lines(A, problem.variables, "row")
    count = block.shape[0]
    return _rebuilt(
        problem,
        {"A": A, "lower": lower, "upper": upper},
        A=_joined(problem.A, block, axis=0),
        row_lower=_appended(problem.row_lower, lower, count, "lower", -np.inf),
        row_upper=_appended(problem.row_upper, upper, count, "upper", np.inf),
        constraints=problem.constraints.extended(count, name, stem="row"),
    )


def with_columns(
    problem: Problem, c: Any, A: Any, lower: Any, upper: Any, name: str | None
) -> Problem:
    if A is None:
        block = np.zeros((problem.shape[0], as_floats(c, "c").size))
    else:
        block = _new_lines(A, problem.constraints, "column").T
    count, Q = block.shape[1], problem.Q
    return _rebuilt(
        problem,
        {"c": c, "A": A, "lower": lower, "upper": upper},
        c=_appended(problem.c, c, count, "c", np.nan),
        A=_joined(problem.A, block, axis=1),
        lower=_appended(problem.lower, lower, count, "lower", -np.inf),
        upper=_appended(problem.upper, upper, count, "upper", np.inf),
        Q=None if Q is None else sparse.block_diag([Q, sparse.csr_array((count, count))]),
        variables=problem.variables.extended(count, name, stem="x"),
    )


def without_rows(problem: Problem, which: Any) -> tuple[Problem, Ints]:
    """The problem, and the positions of the rows that stay."""
    gone = _positions(which, problem.constraints, "row")
    kept = np.delete(np.arange(problem.shape[0]), gone)
    parts = {what: getattr(problem, what)[kept] for what in (*_BY_ROW, "A")}
    return _rebuilt(problem, {}, **parts, constraints=problem.constraints.without(gone)), kept


def without_columns(problem: Problem, which: Any) -> tuple[Problem, Ints]:
    """The problem, and the positions of the columns that stay."""
    gone = _positions(which, problem.variables, "column")
    kept = np.delete(np.arange(problem.shape[1]), gone)
    parts = {what: getattr(problem, what)[kept] for what in _BY_COLUMN}
    parts.update(A=problem.A[:, kept], Q=None if problem.Q is None else problem.Q[kept][:, kept])
    return _rebuilt(problem, {}, **parts, variables=problem.variables.without(gone)), kept


def _rebuilt(problem: Problem, given: Mapping[str, Any], **fields: Any) -> Problem:
    return altered(replace(problem, **fields), rounded=_first_rounded(problem, given))


def _first_rounded(problem: Problem, given: Mapping[str, Any]) -> str | None:
    found = (
        first_rounded(part, what)
        for what, values in given.items()
        for part in (values.values() if isinstance(values, Mapping) else [values])
    )
    return problem.rounded or next(filter(None, found), None)


def _overwritten(old: Floats, given: Any, names: Names, what: str) -> Floats:
    new = old.copy()
    _require_no_labels(given, names, what, f"pass {{name: values}} as {what}, to align them")
    values, own = as_floats(given, what), len(old[names.shown])
    if values.shape not in ((), (own,), old.shape):
        raise InputError(f"{what} has shape {values.shape}, but {own} entries are needed")
    new[slice(None) if values.shape == old.shape else names.shown] = values
    return new


def _require_no_labels(given: Any, names: Names, what: str, advice: str) -> None:
    if is_pandas(given) and any(has_labels(block.axes) for block in names.blocks):
        raise InputError(f"{what} and the problem have labels, which would be ignored: {advice}")


def _new_lines(A: Any, across: Names, kind: str) -> Matrix:
    """New rows, or new columns laid out as rows, with an entry for each of `across`."""
    _require_no_labels(A, across, "A", "pass an array in the problem's order")
    if sparse.issparse(A) and A.ndim == 2:
        lines = as_matrix(A if kind == "row" else A.T, "A")
    else:
        entries = as_floats(A, "A")
        lines = as_matrix(np.atleast_2d(entries if kind == "row" else entries.T), "A")
    own = np.arange(len(across))[across.shown]
    if lines.shape[1] == len(across):
        return lines
    if lines.shape[1] != len(own):
        raise InputError(f"a new {kind} needs {len(own)} entries, but A gives {lines.shape[1]}")
    return lines @ sparse.eye_array(len(across), format="csr")[own]


def _joined(old: Matrix, new: Matrix, axis: int) -> Matrix:
    """Stored as the old matrix is, unless that is empty."""
    if not sparse.issparse(new if 0 in old.shape else old):
        return np.concatenate([dense(old), dense(new)], axis)
    blocks = [sparse.csr_array(old), sparse.csr_array(new)]
    return (sparse.hstack if axis else sparse.vstack)(blocks, format="csr")


def _appended(old: Floats, given: Any, count: int, what: str, absent: float) -> Floats:
    values = as_floats(absent if given is None else given, what)
    if values.shape not in ((), (count,)):
        raise InputError(f"{what} has shape {values.shape}, but A adds {count}")
    return np.concatenate([old, np.broadcast_to(values, count)])


def _positions(which: Any, names: Names, kind: str) -> Ints:
    every = np.arange(len(names))
    own = every[names.shown]
    if isinstance(which, slice):
        return own[which]
    picks = np.atleast_1d([*which] if isinstance(which, Set | Iterator) else which)
    if not picks.size:
        return every[:0]
    if picks.ndim == 1 and all(isinstance(pick, str) for pick in picks):
        try:
            return np.hstack([every[names.locate(str(name))] for name in picks])
        except KeyError as error:
            raise InputError(error.args[0]) from None
    if picks.dtype == bool and picks.shape == own.shape:
        return own[picks]
    if picks.ndim != 1 or picks.dtype.kind not in "iu":
        raise InputError(
            f"{kind}s are picked by position, by name or by a mask of {len(own)}, not by {which!r}"
        )
    outside = picks[(picks < -len(own)) | (picks >= len(own))]
    if len(outside):
        raise InputError(f"there is no {kind} {outside[0]}: the problem has {len(own)}")
    return own[picks]
