"""The proofs of a reduction of Dask data: one for each partition, and one for each merge.

They are kept without their rows. A check reads the rows again, and takes the same steps.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import dask

from psvopt._base.arrays import Ints
from psvopt.data.samples import Samples, encode
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.rows.reductions import ReductionProof
from psvopt.reduction.engine.evidence import verify_proof
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.candidates import require_unchanged
from psvopt.reduction.streams.cluster import for_tasks, gathered, shared
from psvopt.reduction.streams.partitions import Partitions
from psvopt.reduction.streams.rows import Rows, joined, reduce_rows


@dataclass(frozen=True, eq=False)
class Step:
    """One reduction: of what `earlier` steps left, or of a partition and the pilot rows."""

    earlier: tuple["Step", ...]
    count: int
    kept: Ints | None = None  # positions among those rows; None if nothing was dropped
    proof: ReductionProof | None = None

    def leaves(self) -> Iterator["Step"]:
        if not self.earlier:
            yield self
        for step in self.earlier:
            yield from step.leaves()

    def checked(self, rows: Rows, exact: bool, threads: int) -> Rows:
        """The rows that this step keeps, if its proof holds on them."""
        if len(rows) != self.count:
            raise Refusal("the rows are not those that were reduced")
        if self.kept is None:
            return rows
        if self.proof is None:
            raise Refusal("the rows are not proved separable")
        verdict = verify_proof(
            self.proof, Samples(rows.X, *encode(rows.y)), self.kept, exact, threads
        )
        if not verdict:
            span = f"{rows.numbers[0]:,} to {rows.numbers[-1]:,}"
            raise Refusal(f"among {len(rows):,} rows from {span}, {verdict.reason}")
        return rows[self.kept]


@dataclass(frozen=True, eq=False)
class Proof:
    pilot: Rows
    last: Step

    def ended_by(self, reduction: Reduction) -> "Proof":
        """With the last reduction, that of the rows which `prove` has returned."""
        last = replace(self.last, kept=reduction.indices, proof=reduction._evidence.proof)
        return replace(self, last=last)

    def check(self, partitions: Partitions, exact: bool, settings: Settings) -> Rows:
        """The rows that must be kept. Partitions are checked on the workers, and merges here."""
        pilot, threads = shared(self.pilot), for_tasks(settings).threads
        check = partial(_check_partition, exact=exact, threads=threads)
        arguments = ((pilot, shared(step)) for step in self.last.leaves())
        found = iter(dask.compute(*partitions.tasks("psvopt-check", check, arguments, exact)))

        def left_by(step: Step) -> Rows:
            if step.earlier:
                return step.checked(joined(map(left_by, step.earlier)), exact, settings.threads)
            if isinstance(rows := next(found), str):
                raise Refusal(rows)
            assert isinstance(rows, Rows)
            return rows

        return left_by(self.last)


def prove(partitions: Partitions, pilot: Rows, settings: Settings) -> tuple[Proof, Rows]:
    """All steps but the last, and the rows that are left for it."""
    own = for_tasks(settings)
    leaves = partitions.tasks_of("psvopt-candidates", partial(_of_partition, own, pilot))
    parts = gathered(leaves, partial(_of_parts, own))
    rows = joined(rows for _, rows in parts)
    return Proof(pilot, Step(tuple(step for step, _ in parts), len(rows))), rows


def _of_partition(settings: Settings, pilot: Rows, rows: Rows) -> tuple[Step, Rows]:
    require_unchanged(rows, pilot)
    return _taken((), joined([pilot, rows]), settings)


def _of_parts(settings: Settings, parts: Sequence[tuple[Step, Rows]]) -> tuple[Step, Rows]:
    return _taken(tuple(step for step, _ in parts), joined(rows for _, rows in parts), settings)


def _taken(earlier: tuple[Step, ...], rows: Rows, settings: Settings) -> tuple[Step, Rows]:
    reduction = reduce_rows(rows, settings)
    if not reduction.lossless or len(reduction.indices) == len(rows):
        return Step(earlier, len(rows)), rows
    step = Step(earlier, len(rows), reduction.indices, reduction._evidence.proof)
    return step, rows[reduction.indices]


def _check_partition(rows: Rows, pilot: Rows, step: Step, exact: bool, threads: int) -> Rows | str:
    """The kept rows, or why the proof fails."""
    require_unchanged(rows, pilot)
    try:
        return step.checked(joined([pilot, rows]), exact, threads)
    except Refusal as refusal:
        return refusal.verdict.reason
