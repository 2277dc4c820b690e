"""The evidence of `working-set`: SVMs that meet the optimality conditions of (26) on all rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.data.class_pairs import class_pairs
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.kept_rows import Machines, check_kept_rows
from psvopt.reduction.result import Evidence, Explanation, rivals_of
from psvopt.reduction.task import Task


@dataclass(frozen=True)
class WorkingSetEvidence(Evidence):
    task: Task
    machines: Machines
    kept: Ints

    limit = "working-set holds for one C and kernel, to a tolerance, and not for future rows"

    def explain(self, i: int, other: Any) -> Explanation:
        found, label = least_margin(self.machines, self.task.samples, i, other)
        reason = f"{found}, and only rows up to about 1 can move that optimum"
        return Explanation(i, i in self.kept, None, reason, label)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if exact:
            return Verdict(False, f"there is no exact proof: {self.limit}")
        task = self.task
        for pair in class_pairs(task.samples):
            penalties, is_kept = task.C * task.weights_of(pair.numbers), np.isin(pair.numbers, kept)
            machine, threads = self.machines[pair.codes], task.settings.threads
            if not (verdict := check_kept_rows(machine, pair, penalties, is_kept, threads)):
                return verdict
        return Verdict(True)

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError(f"there is no proof file: {self.limit}")


def least_margin(machines: Machines, samples: Samples, i: int, other: Any) -> tuple[str, Any]:
    """Row i's margin in words, and the class against which it is least."""
    own, margins = int(samples.codes[i]), {}
    for rival in rivals_of(samples, i, other):
        score = machines[min(own, rival), max(own, rival)].scores(samples.X[[i]])[0]
        margins[samples.classes[rival]] = score if own > rival else -score
    label = min(margins, key=margins.__getitem__)
    where = f"at the soft-margin optimum against class {label!r}"
    return f"{where}, y f(x) is {margins[label]:.4g}", label
