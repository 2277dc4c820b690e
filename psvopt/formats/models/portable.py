"""A problem restated within what all readers agree on, with notes on how to undo that."""

from collections.abc import Callable, Iterable

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.formats.models.notes import Note, Notes
from psvopt.formats.models.numerals import INFINITE_FROM, numeral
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


class Portable:
    """Row 0 is the objective. There is no constant, and no bounds cross.

    An LP file also has no ranges and no N rows, and needs a column.
    """

    def __init__(
        self, problem: Problem, legal: Callable[[str], str], negate: bool, is_lp: bool
    ) -> None:
        sign = -1.0 if negate else 1.0
        self.row_space, self.column_space = Namespace(legal), Namespace(legal)
        self.columns = self.column_space.claim_all(problem.variables)
        self.rows = self.row_space.claim_all(problem.constraints)
        self.rows.insert(0, self.row_space.claim("objective"))
        costs = sparse.csr_array(sign * problem.c[None, :])
        self.matrix = sparse.vstack([costs, sparse.csr_array(problem.A)], format="csr")
        self.row_lower = lower = np.append(-np.inf, problem.row_lower)
        self.row_upper = upper = np.append(np.inf, problem.row_upper)
        self.lower, self.upper = problem.lower.copy(), problem.upper.copy()
        self.integer = problem.integer
        self.products: list[tuple[str, str, float]] = []  # one triangle of Q
        if problem.Q is not None:
            Q = sparse.triu(sign * sparse.csr_array(problem.Q), format="csr").tocoo()
            names = (map(self.columns.__getitem__, side) for side in Q.coords)
            self.products = list(zip(*names, Q.data.tolist(), strict=True))

        # Half the limit is large, since a range may span from a bound to its negative.
        sizes = abs(np.r_[lower, upper, self.lower, self.upper])
        flags = {
            Note.NEGATED: negate,
            Note.FREE_ROWS: not is_lp and (np.isinf(lower) & np.isinf(upper))[1:].any(),
            Note.LARGE_BOUNDS: (np.isfinite(sizes) & (sizes >= INFINITE_FROM / 2)).any(),
        }
        self.notes = Notes({note: [[]] for note, holds in flags.items() if holds})
        self._make_bounds_whole()
        is_range = np.isfinite(lower) & np.isfinite(upper) & (lower != upper)
        split = np.flatnonzero(is_range if is_lp else lower > upper)
        self._move_to_rows(Note.SPLIT_ROW, self.rows, split, self.matrix, upper)
        self.row_upper[split] = np.inf
        # GLPK and CBC take crossed bounds for an error, but call the same in a row infeasible.
        crossed = np.flatnonzero(self.lower > self.upper)
        units = sparse.eye_array(len(self.columns), format="csr")
        self._move_to_rows(Note.UPPER_ROW, self.columns, crossed, units, self.upper)
        self.upper[crossed] = np.inf
        if problem.offset or (is_lp and not self.columns):
            self._add_constant(sign * problem.offset)

    def _make_bounds_whole(self) -> None:
        """GLPK refuses other bounds on an integer column, and the rest round them as they like."""
        lower, upper = np.ceil(self.lower) + 0.0, np.floor(self.upper)
        for at in np.flatnonzero(self.integer & ((lower != self.lower) | (upper != self.upper))):
            bounds = (numeral(float(side[at])) for side in (self.lower, self.upper))
            self.notes.add(Note.WHOLE_BOUNDS, self.columns[at], *bounds)
            self.lower[at], self.upper[at] = lower[at], upper[at]

    def _move_to_rows(
        self, note: Note, names: list[str], chosen: Ints, A: Matrix, upper: Floats
    ) -> None:
        """Add the chosen rows of ``A x <= upper``."""
        for at in chosen:
            self.rows.append(self.row_space.claim(f"{names[at]}_upper"))
            self.notes.add(note, names[at], self.rows[-1])
        self.matrix = sparse.vstack([self.matrix, A[chosen]], format="csr")
        self.row_lower = np.append(self.row_lower, np.full(len(chosen), -np.inf))
        self.row_upper = np.append(self.row_upper, upper[chosen])

    def _add_constant(self, constant: float) -> None:
        """Readers disagree on the sign of an objective's RHS, but not on a column fixed at 1."""
        self.columns.append(self.column_space.claim(CONSTANT))
        self.notes.add(Note.CONSTANT, self.columns[-1])
        column = sparse.csr_array(([constant], ([0], [0])), (len(self.rows), 1))
        self.matrix = sparse.hstack([self.matrix, column], format="csr")
        self.lower, self.upper = np.append(self.lower, 1.0), np.append(self.upper, 1.0)
        self.integer = np.append(self.integer, False)
