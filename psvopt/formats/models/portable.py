"""A problem restated within what all readers agree on, with notes on how to undo that."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.formats.models.notes import Notes
from psvopt.formats.models.numerals import INFINITE_FROM
from psvopt.modeling.problem import Problem

CONSTANT = "constant"  # the column that carries the objective's constant


class Namespace:
    """Hands out legal names, each of them once."""

    def __init__(self, legal: Callable[[str], str]) -> None:
        self._legal = legal
        self._taken: set[str] = set()
        self._last_suffix: dict[str, int] = {}

    def claim_all(self, wanted: Iterable[str]) -> list[str]:
        """A name that is legal as it stands goes before one that was altered to match it."""
        names = list(wanted)
        for at in sorted(range(len(names)), key=lambda at: self._legal(names[at]) != names[at]):
            names[at] = self.claim(names[at])
        return names

    def claim(self, wanted: str) -> str:
        name = stem = self._legal(wanted)
        while name in self._taken:
            self._last_suffix[stem] = self._last_suffix.get(stem, 1) + 1
            name = f"{stem}_{self._last_suffix[stem]}"
        self._taken.add(name)
        return name


@dataclass
class Portable:
    """Row 0 is the objective. There is no constant, and no bounds cross."""

    rows: list[str]
    columns: list[str]
    matrix: Matrix
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    Q: Matrix | None
    notes: Notes
    row_space: Namespace
    column_space: Namespace


def portable(
    problem: Problem,
    legal: Callable[[str], str],
    *,
    negate: bool = False,
    is_lp: bool = False,
) -> Portable:
    """An LP file has no ranges and no N rows, and needs a column."""
    sign = -1.0 if negate else 1.0
    row_space, column_space = Namespace(legal), Namespace(legal)
    constraints = row_space.claim_all(problem.constraints)
    costs = sparse.csr_array(sign * problem.c[None, :])
    is_free = np.isinf(problem.row_lower) & np.isinf(problem.row_upper)
    form = Portable(
        rows=[row_space.claim("objective"), *constraints],
        columns=column_space.claim_all(problem.variables),
        matrix=sparse.vstack([costs, sparse.csr_array(problem.A)], format="csr"),
        row_lower=np.append(-np.inf, problem.row_lower),
        row_upper=np.append(np.inf, problem.row_upper),
        lower=problem.lower,
        upper=problem.upper.copy(),
        Q=None if problem.Q is None else sign * sparse.csr_array(problem.Q),
        notes=Notes(
            negated=negate,
            free_rows=not is_lp and bool(is_free.any()),
            large_bounds=_has_large_bounds(problem),
        ),
        row_space=row_space,
        column_space=column_space,
    )
    lower, upper = form.row_lower, form.row_upper
    is_range = np.isfinite(lower) & np.isfinite(upper) & (lower != upper)
    _split_rows(form, np.flatnonzero(is_range if is_lp else lower > upper))
    _cap_crossed_columns(form)
    if problem.offset or (is_lp and not form.columns):
        _add_constant(form, sign * problem.offset)
    return form


def _has_large_bounds(problem: Problem) -> bool:
    # Half the limit, since a range may span from a bound to its negative.
    sizes = abs(np.r_[problem.row_lower, problem.row_upper, problem.lower, problem.upper])
    return bool((np.isfinite(sizes) & (sizes >= INFINITE_FROM / 2)).any())


def _split_rows(form: Portable, rows: Ints) -> None:
    """Where no range can hold both bounds of a row, the upper one moves to a copy of the row."""
    owners = [form.rows[row] for row in rows]
    form.notes.twins = _add_upper_rows(form, owners, form.matrix[rows], form.row_upper[rows])
    form.row_upper[rows] = np.inf


def _cap_crossed_columns(form: Portable) -> None:
    """GLPK and CBC take such bounds for an error, but call the same bound in a row infeasible."""
    crossed = np.flatnonzero(form.lower > form.upper)
    owners = [form.columns[column] for column in crossed]
    units = sparse.eye_array(len(form.columns), format="csr")[crossed]
    form.notes.caps = _add_upper_rows(form, owners, units, form.upper[crossed])
    form.upper[crossed] = np.inf


def _add_upper_rows(form: Portable, owners: list[str], A: Matrix, upper: Floats) -> dict[str, str]:
    """Add ``A x <= upper``, and give the name of each owner's new row."""
    names = {owner: form.row_space.claim(f"{owner}_upper") for owner in owners}
    form.rows.extend(names.values())
    form.matrix = sparse.vstack([form.matrix, A], format="csr")
    form.row_lower = np.append(form.row_lower, np.full(len(owners), -np.inf))
    form.row_upper = np.append(form.row_upper, upper)
    return names


def _add_constant(form: Portable, constant: float) -> None:
    """Readers disagree on the sign of an objective's RHS, but not on a column fixed at 1."""
    form.notes.constant = form.column_space.claim(CONSTANT)
    form.columns.append(form.notes.constant)
    column = sparse.csr_array(([constant], ([0], [0])), (len(form.rows), 1))
    form.matrix = sparse.hstack([form.matrix, column], format="csr")
    form.lower, form.upper = np.append(form.lower, 1.0), np.append(form.upper, 1.0)
