"""The method `working-set`: the rows on or inside the margin of the soft-margin optimum.

No other row adds to the objective there, so the kept rows have the optimum of all rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.data.class_pairs import class_pairs
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.kept_rows import Machines, check_kept_rows
from psvopt.proofs.margins.machine import Machine
from psvopt.reduction.result import Choice, Evidence, Explanation, rivals_of
from psvopt.reduction.task import Task

_SURELY_BEYOND = 2.0  # a margin that rough scores can be trusted with
_ON_THE_MARGIN = 5e-4
_TIED = 0.01  # ten times as far as `SVC` leaves a margin off
_ROUNDING = 1e-9


def choose(task: Task) -> Choice:
    kept, machines, threads = np.zeros(len(task.samples.X), bool), {}, task.settings.threads
    for pair in task.pairs():
        machines[pair.codes] = machine = task.train(pair)
        margins = pair.signs * machine.scores(pair.X, rough=True, threads=threads)
        close = np.flatnonzero(margins < _SURELY_BEYOND)
        margins[close] = pair.signs[close] * machine.scores(pair.X[close], threads=threads)
        kept[pair.numbers[_needed(machine, margins, pair.signs)]] = True
    indices = np.flatnonzero(kept)
    return Choice(indices, False, WorkingSetEvidence(task.quiet(), machines, indices))


def _needed(machine: Machine, margins: Floats, signs: Ints) -> Mask:
    needed = margins < 1 + _TIED
    needed[machine.support] = True
    if not (abs(margins[machine.support] - 1) < _ON_THE_MARGIN).any():
        # With no support vector on the margin, the nearest rows beyond it settle the intercept.
        for sign in (-1, 1):
            beyond = ~needed & (signs == sign)
            needed |= beyond & (margins <= (1 + _ROUNDING) * margins[beyond].min(initial=np.inf))
    return needed


@dataclass(frozen=True)
class WorkingSetEvidence(Evidence):
    """SVMs that meet the optimality conditions of the soft margin on all rows."""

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
