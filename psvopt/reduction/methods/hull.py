"""The method `hull`: Algorithm 2, which drops the interior of each class's convex hull.

Interior rows are discardable only if the data is separable (Cor. 10). The proof of `psv` shows
that, and is the proof of every drop as well: a row that it keeps is never dropped here.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import without_offsets
from psvopt.proofs.certificates import Verdict
from psvopt.reduction.hulls import boundary, spanning_columns
from psvopt.reduction.methods.psv import psvs_in
from psvopt.reduction.result import Choice, Evidence, Explanation
from psvopt.reduction.spaces import space_of
from psvopt.reduction.task import Task


def choose(task: Task) -> Choice:
    space = space_of(task)
    psvs = psvs_in(space, task)
    if len(psvs.indices) == len(space.samples.X):
        return psvs
    X = without_offsets(space.samples.X)
    columns, kept = spanning_columns(X), psvs.indices
    for code in range(len(space.samples.classes)):
        rows = np.flatnonzero(space.samples.codes == code)
        kept = np.union1d(kept, rows[boundary(X[np.ix_(rows, columns)], task.settings)])
    choice = replace(psvs, indices=kept, evidence=_HullEvidence(psvs, kept))
    return replace(choice, lossless=True, notes=()) if len(kept) == len(X) else choice


@dataclass(frozen=True)
class _HullEvidence(Evidence):
    psvs: Choice
    kept: Ints

    def explain(self, i: int, other: Any) -> Explanation:
        found = self.psvs.evidence.explain(i, other)
        if found.kept:
            return found
        if i in self.kept:
            reason = f"it is on the boundary of its class's hull, although {found.reason}"
            return replace(found, kept=True, reason=reason)
        return replace(found, reason=f"it is inside its class's hull, so {found.reason}")

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        return self.psvs.evidence.witness(i, other)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        lost = np.setdiff1d(self.psvs.indices, kept)
        if len(lost):
            return Verdict(False, f"row {lost[0]} is dropped without a proof")
        return self.psvs.evidence.verify(self.psvs.indices, exact)

    def stored(self, kept: Ints) -> dict[str, Any]:
        none = {"rows": kept[:0], "supports": kept[:0, None]}
        return self.psvs.evidence.stored(self.psvs.indices) | {"kept": kept, "combinations": none}
