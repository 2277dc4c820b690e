"""Rows of zero weight, which are left out before a method sees them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.errors import InputError
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.machine import Machine
from psvopt.reduction.evidence.summary import SummaryEvidence
from psvopt.reduction.result import Choice, Evidence, Explanation
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.task import Task


def choose_among_weighted(choose: Callable[[Task], Choice], task: Task) -> Choice:
    if task.weights is None or task.weights.all():
        return choose(task)
    rows = np.flatnonzero(task.weights)
    weighted = task.on(rows)
    if len(weighted.samples.classes) < 2:
        raise InputError("the weights are zero in all classes, or in all but one; two are needed")
    try:
        choice = choose(weighted)
    except NotSeparableError as error:
        raise error._renumbered(rows) from None
    note = (
        f"The rows of zero weight, {len(task.weights) - len(rows):,} in all, were left out first."
    )
    return replace(
        choice,
        indices=rows[choice.indices],
        undecided=rows[choice.undecided],
        evidence=_AmongWeighted(choice.evidence, rows),
        notes=(*choice.notes, note),
    )


@dataclass(frozen=True)
class _AmongWeighted(Evidence):
    """Certificates are those of the problems on the weighted rows alone."""

    evidence: Evidence
    rows: Ints

    @property
    def machines(self) -> dict[tuple[int, int], Machine]:
        assert isinstance(self.evidence, SummaryEvidence)
        return self.evidence.machines

    def explain(self, i: int, other: Any) -> Explanation:
        if i not in self.rows:
            return Explanation(i, False, None, "its weight is zero")
        return self.evidence.explain(self._position(i), other).renumbered(self.rows)

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        if i not in self.rows:
            raise InputError("the row has no witness: its weight is zero")
        return self.evidence.witness(self._position(i), other)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if not np.isin(kept, self.rows).all():
            return Verdict(False, "a row of zero weight is kept")
        return self.evidence.verify(np.searchsorted(self.rows, kept), exact)

    def stored(self, kept: Ints) -> dict[str, Any]:
        if isinstance(self.evidence, SummaryEvidence):
            return self.evidence.stored(np.searchsorted(self.rows, kept))
        raise InputError("this proof has no weights: leave out the rows of zero weight yourself")

    def _position(self, i: int) -> int:
        return int(np.searchsorted(self.rows, i))
