"""The proof of a hard-margin reduction in parts: one for each chunk, and one for each merge.

A row that is discardable against some rows is discardable against all (Prop. 11). The proofs are
kept without their rows, so a check reads the rows again and takes the same steps.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.data.chunks import ChangedError, Rows, joined
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.rows.proof import refuse
from psvopt.proofs.rows.reductions import ReductionProof


@dataclass(frozen=True, eq=False)
class Step:
    """One reduction: of what `earlier` steps left, or of a chunk and the pilot rows."""

    earlier: tuple["Step", ...]
    count: int
    kept: Ints | None = None  # positions among those rows; None if nothing was dropped
    proof: ReductionProof | None = None

    def leaves(self) -> Iterator["Step"]:
        if not self.earlier:
            yield self
        for step in self.earlier:
            yield from step.leaves()

    def checked(self, rows: Rows, options: dict[str, Any]) -> Rows:
        """The rows that this step keeps, if its proof holds on them."""
        if len(rows) != self.count:
            raise Refusal("the rows are not those that were reduced")
        if self.kept is None:
            return rows
        if self.proof is None:
            raise Refusal("the rows are not proved separable")
        if not (verdict := self.proof.check(rows.samples(), self.kept, **options)):
            span = f"{rows.numbers[0]:,} to {rows.numbers[-1]:,}"
            raise Refusal(f"among {len(rows):,} rows from {span}, {verdict.reason}")
        return rows[self.kept]


@dataclass(frozen=True, eq=False)
class MergeTree:
    pilot: Rows
    last: Step

    def require_kept(
        self, kept: Ints, each: Callable[[Any, Iterable[Step]], Iterable[Any]], **options: Any
    ) -> None:
        """``each(work, steps)`` gives every chunk its step. `options` go to each proof's check."""
        found = iter(each(partial(_of_chunk, self.pilot, options), self.last.leaves()))

        def left_by(step: Step) -> Rows:
            if step.earlier:
                return step.checked(joined(map(left_by, step.earlier)), options)
            if isinstance(rows := next(found), Rows):
                return rows
            raise Refusal(rows)

        refuse(np.setdiff1d(left_by(self.last).numbers, kept), None, "is dropped without a proof")


def with_pilot(pilot: Rows, chunk: Rows) -> Rows:
    """The pilot comes from an earlier reading, so its rows must be the chunk's of those numbers."""
    _, before, now = np.intersect1d(pilot.numbers, chunk.numbers, True, return_indices=True)
    if not np.array_equal(chunk.X[now], pilot.X[before]) or (
        chunk.y[now].tolist() != pilot.y[before].tolist()
    ):
        raise ChangedError
    return joined([pilot, chunk])


def _of_chunk(pilot: Rows, options: dict[str, Any], chunk: Rows, step: Step) -> Rows | str:
    """The kept rows, or why the proof fails."""
    try:
        return step.checked(with_pilot(pilot, chunk), options)
    except Refusal as refusal:
        return refusal.verdict.reason
