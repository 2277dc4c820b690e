"""Changed copies of a problem. Each is validated in full, and the original stays as it is.

Vectors, matrices and positions go by the user's own variables and constraints, as a result's do.
A vector or matrix may also cover the helpers that a model added.
"""

from collections.abc import Callable, Iterator, Mapping, Set
from copy import copy
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, as_floats, as_matrix, dense, nonzeros
from psvopt._base.labels import aligned, is_pandas
from psvopt._base.rounding import first_rounded
from psvopt.backends.matrices import by_rows
from psvopt.errors import InputError
from psvopt.modeling.affine import is_maximum, joined
from psvopt.modeling.assembly import Layout, unused
from psvopt.modeling.axes import has_labels
from psvopt.modeling.constraints import Constraint, block_of, merged, require_convex, several
from psvopt.modeling.helpers import direct_costs, direct_hessian
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem, altered, as_mask

_BY_ROW = ("row_lower", "row_upper")
_BY_COLUMN = ("c", "lower", "upper", "integer")
_VALID: dict[str, Callable[[Any], Any]] = {
    "c": np.isfinite,
    "A": lambda A: np.isfinite(A.data if sparse.issparse(A) else A),
    **dict.fromkeys(("lower", "row_lower"), lambda bounds: bounds < np.inf),
    **dict.fromkeys(("upper", "row_upper"), lambda bounds: bounds > -np.inf),
}


def updated(problem: Problem, given: Mapping[str, Any]) -> Problem:
    """What is not given is shared, not copied."""
    fields, rows, columns = {}, problem.constraints, problem.variables
    for what, values in given.items():
        if what == "A":
            fields[what] = _patched(problem.A, values, rows, columns, what)
        elif what == "Q":
            is_whole = not is_pandas(values) and len(columns) in as_matrix(values, what).shape
            old = None if is_whole else direct_hessian(problem)
            fields[what] = _patched(old, values, columns, columns, what)
        elif what == "c":
            fields[what] = _costs(problem, values)
        else:
            names = rows if what in _BY_ROW else columns
            fields[what] = _overwritten(getattr(problem, what), values, names, what)
        if what in _BY_ROW:
            _require_convex(problem, what, fields[what])
    return _changed(problem, given, **fields)


def with_constraints(problem: Problem, given: Any, name: str | None) -> tuple[Problem, Any]:
    """The problem, and what `Model.require` would return."""
    if isinstance(given, Constraint) or name is not None:
        one = given if isinstance(given, Constraint) else merged(several(given))
        return _with_constraint(problem, one, name)
    names = []
    for each in several(given):
        problem, name = _with_constraint(problem, each, None)
        names.append(name)
    return problem, names


def _with_constraint(problem: Problem, given: Constraint, name: str | None) -> tuple[Problem, str]:
    taken, body = {block.name for block in problem.constraints.blocks}, given._body
    name = unused(f"c{len(taken)}", taken) if name is None else _valid(name)
    require_convex(given, name)
    own = dict.fromkeys(it for it in body.all_columns() if it.block.helper is None)
    starts = [0, *accumulate(it.block.length for it in own)]
    layout = Layout(dict(zip(own, starts, strict=False)), starts[-1], [body])
    # A helper's rows are known by what it stands for, and the problem may have that already.
    helpers = layout.helper_blocks({block.name for block in problem.variables.blocks})
    helpers = [block._replace(helper=copy(block.helper)) for block in helpers]
    if helpers:
        lower, upper = map(joined, zip(*layout.helper_bounds(), strict=True))
        names = Names([*problem.variables.blocks, *helpers], problem.variables.index)
        wider = with_columns(problem, np.zeros(len(lower)), None, lower, upper, False, None)
        problem = altered(wider, variables=names)
    rows = [(block_of(given, name), given), *layout.helper_rows(helpers, {*taken, name})]
    A, blocks = layout.matrix([it._body for _, it in rows]), [*(it.block for it in own), *helpers]
    i, j, values = nonzeros(A)
    i, j, values = (it[values != 0] for it in (i, j, values))
    places = np.hstack([j[:0], *(Names([it]).positions_in(problem.variables) for it in blocks)])[j]
    if (places < 0).any():
        missing = [text for block in blocks for text in block.all_entries()][j[places.argmin()]]
        raise InputError(f"the problem has no variable {missing}")
    lines = sparse.csr_array((values, (i, places)), (A.shape[0], problem.shape[1]))
    sides = joined([it.lower for _, it in rows]), joined([it.upper for _, it in rows])
    names = Names([*problem.constraints.blocks, *(it for it, _ in rows)], problem.constraints.index)
    problem = altered(problem, rounded=problem.rounded or body.rounded)
    return _longer(problem, {}, lines, *sides, names), name


def with_rows(problem: Problem, A: Any, lower: Any, upper: Any, name: str | None) -> Problem:
    (A, lower, upper), _ = aligned({"A": (A, "kn"), "lower": (lower, "k"), "upper": (upper, "k")})
    block = _new_lines(A, problem.variables, "row")
    names = _extended(problem.constraints, block.shape[0], name, "row")
    return _longer(problem, {"A": A, "lower": lower, "upper": upper}, block, lower, upper, names)


def _longer(
    problem: Problem, given: Mapping[str, Any], lines: Matrix, lower: Any, upper: Any, names: Names
) -> Problem:
    low = _appended(problem.row_lower, lower, lines.shape[0], "lower", -np.inf)
    high = _appended(problem.row_upper, upper, lines.shape[0], "upper", np.inf)
    A = _stacked(problem.A, lines)
    return _changed(problem, given, A=A, row_lower=low, row_upper=high, constraints=names)


def with_columns(
    problem: Problem, c: Any, A: Any, lower: Any, upper: Any, integer: Any, name: str | None
) -> Problem:
    vectors = {"lower": (lower, "k"), "upper": (upper, "k"), "integer": (integer, "k")}
    (c, A, lower, upper, integer), _ = aligned({"c": (c, "k"), "A": (A, "mk"), **vectors})
    if A is None:
        block = np.zeros((as_floats(c, "c").size, problem.shape[0]))
    else:
        block = _new_lines(A, problem.constraints, "column")
    count, Q = block.shape[0], problem.Q
    return _changed(
        problem,
        {"c": c, "A": A, "lower": lower, "upper": upper},
        c=_appended(problem.c, c, count, "c", np.nan),
        A=_stacked(problem.A.T, block).T,
        lower=_appended(problem.lower, lower, count, "lower", -np.inf),
        upper=_appended(problem.upper, upper, count, "upper", np.inf),
        integer=as_mask(_appended(problem.integer, integer, count, "integer", 0), "integer"),
        Q=None if Q is None else sparse.block_diag([Q, sparse.csr_array((count, count))]),
        variables=_extended(problem.variables, count, name, "x"),
    )


def without_rows(problem: Problem, which: Any) -> Problem:
    gone = _positions(which, problem.constraints, "row")
    kept = np.delete(np.arange(problem.shape[0]), gone)
    parts = {what: getattr(problem, what)[kept] for what in (*_BY_ROW, "A")}
    return _changed(problem, {}, **parts, constraints=problem.constraints.without(gone))


def without_columns(problem: Problem, which: Any) -> Problem:
    gone = _positions(which, problem.variables, "column")
    kept = np.delete(np.arange(problem.shape[1]), gone)
    parts = {what: getattr(problem, what)[kept] for what in _BY_COLUMN}
    parts.update(A=problem.A[:, kept], Q=None if problem.Q is None else problem.Q[kept][:, kept])
    return _changed(problem, {}, **parts, variables=problem.variables.without(gone))


def _changed(problem: Problem, given: Mapping[str, Any], **fields: Any) -> Problem:
    """`fields` are new arrays, of the right shapes, that were made of what the user has `given`."""
    rounded = (
        first_rounded(part, what)
        for what, values in given.items()
        for part in (values.values() if isinstance(values, Mapping) else [values])
    )
    changed = altered(problem, **fields)
    is_plain = fields.get("Q") is None and all(
        is_valid(fields[what]).all() for what, is_valid in _VALID.items() if what in fields
    )
    if is_plain:
        fields.update({what: _frozen(fields[what]) for what in _VALID if what in fields})
    else:
        changed, fields = replace(changed), {}  # `Problem` takes longer, but names the fault
    return altered(changed, **fields, rounded=problem.rounded or next(filter(None, rounded), None))


def _frozen(array: Matrix) -> Matrix:
    array = array.tocsr() if sparse.issparse(array) else np.ascontiguousarray(array)
    for part in (array.data, array.indices, array.indptr) if sparse.issparse(array) else [array]:
        part.flags.writeable = False
    return array


def _require_convex(problem: Problem, what: str, limits: Floats) -> None:
    """A helper is only kept above the maximum that it stands for, so a new limit could lift it."""
    columns = problem.variables
    helpers = [block for block in columns.blocks if is_maximum(block)]
    if not helpers:
        return
    is_helper = np.zeros(len(columns))
    for block in helpers:
        is_helper[columns.locate(block.name)] = 1
    pull = problem.A @ is_helper * (1 if what == "row_lower" else -1)
    lifted = np.isfinite(limits) & np.isinf(getattr(problem, what)) & (pull > 0)
    if lifted.any():
        raise InputError(
            f"{problem.constraints[int(lifted.argmax())]} holds an absolute value or a maximum, "
            f"so a finite {what} would make the problem non-convex"
        )


def _costs(problem: Problem, given: Any) -> Floats:
    """The helpers of squares keep their costs, unless a cost that these stand for is replaced."""
    old = direct_costs(problem)
    new = _overwritten(old, given, problem.variables, "c")
    if old is problem.c or ((new != old) & (old != problem.c)).any():
        return new
    return np.where(new != old, new, problem.c)


def _overwritten(old: Floats, given: Any, names: Names, what: str) -> Floats:
    new = old.copy()
    if isinstance(given, Mapping):
        for key, values in given.items():
            name: Any = getattr(key, "name", key)
            _located(names, name)
            where, part = names.placed(name, values, f"{what} of {name!r}")
            new[where] = part
        return new
    if is_pandas(given):
        blocks = [block for block in names.blocks if block.helper is None]
        if len(blocks) == 1 and has_labels(blocks[0].axes):
            return _overwritten(old, {blocks[0].name: given}, names, what)
        places, values = names.spread(given, what)
        new[places] = values
        return new
    values, own = as_floats(given, what), len(old[names.shown])
    if values.shape not in ((), (own,), old.shape):
        raise InputError(f"{what} has shape {values.shape}, but {own} entries are needed")
    new[slice(None) if values.shape == old.shape else names.shown] = values
    return new


def _patched(old: Matrix, given: Any, rows: Names, columns: Names, what: str) -> Matrix:
    """With `given` in the place of the entries that it covers."""
    block, both = as_matrix(given, what), (rows, columns)
    if is_pandas(given):
        (i, from_i), (j, from_j) = (
            it.labelled(by, what) for it, by in zip(both, given.axes, strict=True)
        )
        block = block[np.ix_(from_i, from_j)]
    elif block.shape == (len(rows), len(columns)):
        return block.copy()
    else:
        i, j = (np.arange(len(names))[names.shown] for names in both)
        if block.shape != (len(i), len(j)):
            raise InputError(f"{what} has shape {block.shape}, but {len(i), len(j)} is needed")
    (old_i, old_j, kept), (new_i, new_j, values) = nonzeros(old), nonzeros(block)
    stays = ~(np.isin(old_i, i) & np.isin(old_j, j))
    places = np.append(old_i[stays], i[new_i]), np.append(old_j[stays], j[new_j])
    return sparse.csr_array((np.append(kept[stays], values), places), old.shape)


def _new_lines(A: Any, across: Names, kind: str) -> Matrix:
    """New rows, or new columns laid out as rows, with an entry for each of `across`."""
    if is_pandas(A):
        A = A if kind == "row" else A.T
        places, sources = across.labelled(A.axes[-1], "A")
        lines = np.zeros((len(A) if A.ndim == 2 else 1, len(across)))
        lines[:, places] = as_floats(A, "A")[..., sources]
        return lines
    if sparse.issparse(A) and A.ndim == 2:
        lines = as_matrix(A if kind == "row" else A.T, "A")
    else:
        entries = as_floats(A, "A")
        if entries.shape == (0,) and len(across):  # an empty list of cuts or columns
            return np.zeros((0, len(across)))
        lines = as_matrix(np.atleast_2d(entries if kind == "row" else entries.T), "A")
    if lines.shape[1] == len(across):
        return lines
    own = np.arange(len(across))[across.shown]
    if lines.shape[1] != len(own):
        raise InputError(f"a new {kind} needs {len(own)} entries, but A gives {lines.shape[1]}")
    return as_matrix(lines @ sparse.eye_array(len(across), format="csr")[own], "A")


def _stacked(old: Matrix, new: Matrix) -> Matrix:
    """Stored as the old matrix is, unless that is empty."""
    if not sparse.issparse(new if 0 in old.shape else old):
        return np.concatenate([dense(old), dense(new)])
    above, below = by_rows(old), by_rows(new)
    starts = np.append(above.starts, above.starts[-1] + below.starts[1:])
    entries = np.append(above.values, below.values), np.append(above.indices, below.indices)
    return sparse.csr_array((*entries, starts), (len(starts) - 1, old.shape[1]))


def _appended(old: Any, given: Any, count: int, what: str, absent: float) -> Floats:
    values = as_floats(absent if given is None else given, what)
    if values.shape not in ((), (count,)):
        raise InputError(f"{what} has shape {values.shape}, but A adds {count}")
    return np.concatenate([old, np.full(count, values)])


def _extended(names: Names, count: int, name: Any, stem: str) -> Names:
    return names.extended(count, None if name is None else _valid(name), stem=stem)


def _valid(name: Any) -> str:
    if not (isinstance(name, str) and name):
        raise InputError(f"a name must be some text, not {name!r}")
    return name


def _located(names: Names, name: Any) -> int | slice:
    if not isinstance(name, str):
        raise InputError(f"a name, or a whole variable, is needed, not {name!r}")
    try:
        return names.locate(name)
    except KeyError as error:
        raise InputError(error.args[0]) from None


def _positions(which: Any, names: Names, kind: str) -> Ints:
    every = np.arange(len(names))
    own = every[names.shown]
    if isinstance(which, slice):
        return own[which]
    if is_pandas(which) and which.ndim == 1 and which.infer_objects().dtype.kind == "b":
        places, chosen = names.spread(which, "the mask")
        if np.isnan(chosen).any():
            raise InputError("the mask has a missing value")
        return places[chosen != 0]
    picks = np.atleast_1d([*which] if isinstance(which, Set | Iterator) else which)
    if not picks.size:
        return every[:0]
    if picks.ndim == 1 and all(isinstance(pick, str) for pick in picks):
        return np.hstack([every[_located(names, str(name))] for name in picks])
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
