"""The evidence of `aggregate`: for each pair of classes, optima that are checked on all rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints, Mask
from psvopt._base.rounding import require_exact
from psvopt.data.class_pairs import class_pair
from psvopt.formats.proof_files import encode_summary, for_C
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files import summaries
from psvopt.proofs.margins.kept_rows import Machines
from psvopt.proofs.margins.summaries import Knots, Summary, verify_summary, weighted_pair
from psvopt.reduction.result import Evidence, Explanation, Reduction, rivals_of
from psvopt.reduction.task import Task


@dataclass(frozen=True)
class SummaryEvidence(Evidence):
    """`inside` says for each row against which classes it lies inside the margin."""

    task: Task
    summary: Summary
    knots: Knots
    inside: Mask

    @property
    def limit(self) -> str:  # type: ignore[override]
        return f"aggregate holds {self.scope}, not for future rows. Use the method psv"

    @property
    def scope(self) -> str:
        return for_C(*self.task.settings.C_range)

    def explain(self, i: int, other: Any) -> Explanation:
        samples, margins = self.task.samples, {}
        own = int(samples.codes[i])
        for rival in rivals_of(samples, i, other):
            path = self.knots[min(own, rival), max(own, rival)]
            models = np.array([knot.model for knot in path], float)
            scores = (samples.X[[i]] @ models[:, :-1].T).ravel() + models[:, -1]
            margins[rival] = scores if own > rival else -scores
        is_kept = i in self.summary.kept
        rival = min(
            margins, key=lambda it: (abs(margins[it] - 1) if is_kept else margins[it]).min()
        )
        low, high = (f"{end:.4g}" for end in (margins[rival].min(), margins[rival].max()))
        found = f"y f(x) is {low}" if low == high else f"y f(x) runs from {low} to {high}"
        reason = f"{self._fate(i, is_kept)}: against class {samples.classes[rival]!r}, {found}"
        return Explanation(i, is_kept, None, f"{self.scope} {reason}", samples.classes[rival])

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        task = self.task
        if exact:
            require_exact(task.samples.rounded)
            if not task.settings.exact:
                return Verdict(False, summaries.IN_FLOATS)
        summary = replace(self.summary, kept=kept)
        return verify_summary(
            task.samples, task.weights, summary, self.knots, task.settings.threads
        )

    def stored(self, kept: Ints) -> dict[str, Any]:
        task, summary = self.task, replace(self.summary, kept=kept)
        class_weight = task.settings.class_weight
        return encode_summary(task.samples, task.weights, class_weight, summary, self.knots)

    def _fate(self, i: int, is_kept: bool) -> str:
        if is_kept and isinstance(self.task.settings.C, tuple):
            return "it may meet a margin"
        if is_kept:
            return "it lies on a margin or bounds an intercept"
        if self.inside[i].any():
            return "it lies inside a margin, so a centroid stands for it"
        return "it lies outside the margin, so it does not move the optimum"


def machines_of(reduction: Reduction) -> Machines:
    """The SVM of each pair of classes, for the least C."""
    evidence = reduction._evidence
    assert isinstance(evidence, SummaryEvidence)
    task, machines = evidence.task, {}
    for codes, (knot, *_) in evidence.knots.items():
        machines[codes] = knot.machine(weighted_pair(class_pair(task.samples, codes), task.weights))
    return machines
