"""The method `working-set`: the rows on or inside the margin of the soft-margin optimum.

No other row adds to the objective there, so the kept rows have the optimum of all rows.
"""

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.proofs.margins.machine import Machine
from psvopt.reduction.evidence.working_set import WorkingSetEvidence
from psvopt.reduction.result import Choice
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
