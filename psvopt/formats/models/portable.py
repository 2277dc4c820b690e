"""A problem restated within what all readers agree on, with notes on how to undo that."""

from collections.abc import Callable, Iterable
from typing import IO, Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, Matrix
from psvopt._native.model_files import fill
from psvopt.formats.models.notes import Note, Notes
from psvopt.formats.models.numerals import INFINITE_FROM
from psvopt.modeling.problem import Problem

CONSTANT = "constant"  # the column that carries the objective's constant


class Namespace:
    """Hands out legal names, each of them once."""

    def __init__(self, legal: Callable[[list[str]], list[str]]) -> None:
        self._legal = legal
        self._taken: set[str] = set()
        self._last_suffix: dict[str, int] = {}

    def claim_all(self, wanted: Iterable[str]) -> list[str]:
        """A name that is legal as it stands goes before one that was altered to match it."""
        names = self._legal(given := list(wanted))
        if len(fresh := set(names)) == len(names) and self._taken.isdisjoint(fresh):
            self._taken = self._taken | fresh if self._taken else fresh
            return names
        for at in sorted(range(len(names)), key=lambda at: names[at] != given[at]):
            names[at] = self.claim(names[at])
        return names

    def claim(self, stem: str) -> str:
        """It must be legal already."""
        name = stem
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
        self, problem: Problem, legal: Callable[[list[str]], list[str]], negate: bool, is_lp: bool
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
        Q = sparse.csr_array((0, 0) if problem.Q is None else sign * problem.Q)
        self.products = sparse.triu(Q, format="csr").tocoo()

        # Half the limit is large, since a range may span from a bound to its negative.
        sizes = abs(np.r_[lower, upper, self.lower, self.upper])
        flags = {
            Note.NEGATED: negate,
            Note.FREE_ROWS: not is_lp and (np.isinf(lower) & np.isinf(upper))[1:].any(),
            Note.LARGE_BOUNDS: (np.isfinite(sizes) & (sizes >= INFINITE_FROM / 2)).any(),
        }
        self.notes = Notes({note: [""] for note, holds in flags.items() if holds})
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
            bounds = f"{self.lower[at]} {self.upper[at]}"
            self.notes.add(Note.WHOLE_BOUNDS, f"{self.columns[at]} {bounds}")
            self.lower[at], self.upper[at] = lower[at], upper[at]

    def _move_to_rows(
        self, note: Note, names: list[str], chosen: Ints, A: Matrix, upper: Floats
    ) -> None:
        """Add the chosen rows of ``A x <= upper``."""
        if not len(chosen):
            return
        names = [names[at] for at in chosen.tolist()]
        added = self.row_space.claim_all([f"{name}_upper" for name in names])
        self.rows += added
        self.notes[note] = [f" {name} {twin}" for name, twin in zip(names, added, strict=True)]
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


def entries_of(matrix: Matrix) -> tuple[Ints, Ints, Floats, Mask, Mask]:
    """Each entry's row, column and value, and whether it is its row's first or its last.

    Only an entry can declare a row, so an empty one gains a zero.
    """
    counts = np.diff(matrix.indptr)
    empty = matrix.indptr[:-1][counts == 0]
    rows = np.arange(len(counts), dtype=np.int32).repeat(counts.clip(min=1))
    starts = np.diff(rows, prepend=-1, append=-1) != 0
    columns, values = (np.insert(it, empty, 0) for it in (matrix.indices, matrix.data))
    return rows, columns, values, starts[:-1], starts[1:]


def write_records(
    stream: IO[bytes], templates: dict[str, Any], title: str = "", /, **fields: Any
) -> None:
    """For each record, write the templates whose masks hold. The title goes before the first.

    A field is an array of numbers, or a list of texts and an array that picks among them.
    """
    texts = {key: it for key, it in fields.items() if isinstance(it, tuple)}
    numbers = {key: it for key, it in fields.items() if key not in texts}
    codes = {key: chr(k) for k, key in [*enumerate(texts, 1), *enumerate(numbers, 5)]}
    lists, choices = zip(*texts.values(), strict=True)
    applies = np.array(np.broadcast_arrays(choices[0], *templates.values())[1:], np.uint8)
    stream.write(title.encode() * int(applies.any()))
    coded = [template.format(**codes).encode() for template in templates]
    arrays = np.array(choices, np.int32), np.array(list(numbers.values()), float, ndmin=2)
    fill(stream.write, coded, applies, list(lists), *arrays)
