"""The evidence of `working-set`: SVMs that meet the optimality conditions of (26) on all rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.errors import InputError
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.rows.proof import refuse
from psvopt.reduction.result import Explanation, rivals_of
from psvopt.reduction.task import Task
from psvopt.svm.training import TOLERANCE, Machine

_SCOPE = "working-set holds for one C and kernel, to the tolerance of SVC"
_GAP = 10 * TOLERANCE  # of the objective


@dataclass(frozen=True)
class OptimalityEvidence:
    task: Task
    machines: dict[tuple[int, int], Machine]
    kept: Ints

    def explain(self, i: int, other: Any) -> Explanation:
        samples, margins = self.task.samples, {}
        own = int(samples.codes[i])
        for rival in rivals_of(samples, i, other):
            score = self.machines[min(own, rival), max(own, rival)].scores(samples.X[[i]])[0]
            margins[samples.classes[rival]] = score if own > rival else -score
        label, is_kept = min(margins, key=margins.__getitem__), i in self.kept
        reason = f"at the soft-margin optimum against class {label!r}, y f(x) is "
        reason += f"{margins[label]:.4g}, and only rows up to about 1 can move that optimum"
        return Explanation(i, is_kept, None, reason, label)

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        raise InputError(f"there is no witness: {_SCOPE}, not for future rows. Use the method psv")

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if exact:
            return Verdict(False, f"there is no exact proof: {_SCOPE}")
        try:
            for pair in class_pairs(self.task.samples):
                self._require_optimal(pair, np.isin(pair.numbers, kept))
        except Refusal as refusal:
            return refusal.verdict
        return Verdict(True)

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError(f"there is no proof file: {_SCOPE}")

    def _require_optimal(self, pair: ClassPair, is_kept: Any) -> None:
        """The dropped rows add nothing to the objective, and the dual's value all but meets it."""
        machine = self.machines[pair.codes]
        scores = machine.scores(pair.X)
        margins = pair.signs * scores
        refuse(pair.numbers, ~is_kept & ~(margins >= 1), "is dropped, but lies inside the margin")
        refuse(pair.numbers[machine.support], ~is_kept[machine.support], "is a support vector")
        squared_norm = machine.coefficients @ (scores[machine.support] - machine.intercept)
        penalties = self.task.parameters.C * self.task.weights_of(pair.numbers)
        # `SVC` stops when no margin is off by more than its tolerance.
        primal = squared_norm / 2 + penalties @ np.maximum(1 - 2 * TOLERANCE - margins, 0)
        dual = abs(machine.coefficients).sum() - squared_norm / 2
        if not primal - dual <= _GAP * primal:
            raise Refusal(f"the SVM of the classes {pair.labels} is not optimal")
