"""The method `minimal`: the first copy of each PSV that is a vertex of its class's hull.

No smaller set of rows has the same version space.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.duplicates import first_copies
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.rationals import fractions
from psvopt.proofs.rows.combinations import Combinations, convex_weights, require_covered
from psvopt.proofs.rows.reductions import ReductionProof
from psvopt.reduction.methods.psv import NUMERICAL_RANK, psvs_in
from psvopt.reduction.result import Choice, Evidence, Explanation
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import Space, space_of
from psvopt.reduction.task import Task
from psvopt.reduction.vertices import non_vertices


def choose(task: Task) -> Choice:
    space = space_of(task)
    psvs = psvs_in(space, task)
    combinations = _combinations(space, psvs.indices, task.settings)
    kept = np.setdiff1d(psvs.indices, combinations.rows)
    evidence = _MinimalEvidence(psvs, space.samples, combinations)
    choice = Choice(kept, psvs.lossless, evidence, np.intersect1d(psvs.undecided, kept), psvs.notes)
    if space.is_factor and psvs.lossless and len(combinations.rows):
        return replace(choice, lossless=False, notes=(*choice.notes, NUMERICAL_RANK))
    return choice


def _combinations(space: Space, psvs: Ints, settings: Settings) -> Combinations:
    X, codes = space.samples.X, space.samples.codes
    first = psvs[first_copies(X[psvs])]  # in separable data, equal rows are of one class
    distinct = np.unique(first)
    found: dict[int, Ints] = {}
    # Rounding on the way to feature space leaves no exact combination but a copy.
    if space.is_exact and not space.is_independent:
        for code in range(len(space.samples.classes)):
            rows = distinct[codes[distinct] == code]
            found |= {rows[i]: rows[s] for i, s in non_vertices(X[rows], settings).items()}
    supports = np.full((len(distinct), max(map(len, found.values()), default=1)), -1)
    supports[:, 0] = distinct
    for i, support in found.items():
        supports[np.searchsorted(distinct, i), : len(support)] = support
    supports = supports[np.searchsorted(distinct, first)]
    is_needless = supports[:, 0] != psvs
    return Combinations(psvs[is_needless], supports[is_needless])


@dataclass(frozen=True)
class _MinimalEvidence(Evidence):
    psvs: Choice
    samples: Samples
    combinations: Combinations

    @property
    def proof(self) -> ReductionProof | None:
        inner = self.psvs.evidence.proof
        return replace(inner, combinations=self.combinations) if inner else None

    def explain(self, i: int, other: Any) -> Explanation:
        found = self.psvs.evidence.explain(i, other)
        if i not in self.combinations.rows:
            return found
        support = self.combinations.supports[self.combinations.rows == i][0]
        support = support[support >= 0]
        reason = "it is a copy of a kept row"
        if len(support) > 1:
            weights = convex_weights(self.samples.X, i, support)
            assert weights is not None
            shown = ", ".join(map(str, fractions(weights)))
            reason = f"it is exactly the mean of kept rows of its class, with the weights {shown}"
        # (18) is unbounded for this row, so none of its certificates would speak for the drop.
        return Explanation(i, False, None, reason, found.other_class, support)

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        if i in self.combinations.rows:
            raise InputError(f"row {i} has no witness: it is a combination of kept rows")
        return self.psvs.evidence.witness(i, other)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        try:
            require_covered(self.samples, self.psvs.indices, kept, self.combinations)
        except Refusal as refusal:
            return refusal.verdict
        return self.psvs.evidence.verify(self.psvs.indices, exact)

    def stored(self, kept: Ints) -> dict[str, Any]:
        changes = {"kept": kept, "combinations": vars(self.combinations)}
        return self.psvs.evidence.stored(self.psvs.indices) | changes
