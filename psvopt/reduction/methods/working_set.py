"""The method `working-set`: the soft-margin optimum of all rows, from training on a few.

If no other row lies inside the margin of the working set's SVM, that SVM is optimal for all rows.
"""

from dataclasses import dataclass, replace

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.duplicates import distinct
from psvopt.data.class_pairs import ClassPair
from psvopt.data.sampling import sample_of_both
from psvopt.reduction.evidence.optimality import OptimalityEvidence
from psvopt.reduction.result import Choice
from psvopt.reduction.task import Task
from psvopt.svm import training
from psvopt.svm.training import TOLERANCE, Machine

_FIRST_ROWS = 4000
_LEAST_ADDED = 1000
_NEAR = 0.08  # rows this close to the margin may enter it in the next round
_SURELY_BEYOND = 2.0
_GROWTH = 3  # rows added in a round, for each support vector
_ROUGH = 0.05  # the tolerance while many rows are still missing
_FEW = 0.3  # missing rows, for each support vector
_TIED = 10 * TOLERANCE


@dataclass(frozen=True)
class _Merged:
    """The distinct rows of a pair, each with the weight of all its copies."""

    X: Floats
    signs: Ints
    weights: Floats


def choose(task: Task) -> Choice:
    kept, machines = np.zeros(len(task.samples.X), bool), {}
    for pair in task.pairs():
        merged, first, copies = _merge(pair, task.weights_of(pair.numbers))
        machine, margins = _optimum(task, merged)
        kept[pair.numbers[_needed(machine, margins, merged.signs)[copies]]] = True
        machines[pair.codes] = replace(machine, support=first[machine.support])
    indices = np.flatnonzero(kept)
    return Choice(indices, False, OptimalityEvidence(task.quiet(), machines, indices))


def _merge(pair: ClassPair, weights: Floats) -> tuple[_Merged, Ints, Ints]:
    first, copies = distinct(pair.X, pair.signs)
    totals = np.bincount(copies, weights).astype(float)
    return _Merged(pair.X[first], pair.signs[first], totals), first, copies


def _optimum(task: Task, rows: _Merged) -> tuple[Machine, Floats]:
    """The SVM of all rows, and their margins."""
    generator = task.settings.generator()
    working = sample_of_both(rows.signs, _FIRST_ROWS, generator)
    has_left = np.zeros(len(rows.X), bool)
    tolerance = TOLERANCE if len(working) == len(rows.X) else _ROUGH
    while True:
        machine = _train(task, rows, working, tolerance)
        margins = rows.signs * task.scores(machine, rows.X, rough=True)
        if tolerance == TOLERANCE:  # only a row near the margin needs all its digits
            close = margins < _SURELY_BEYOND
            margins[close] = rows.signs[close] * task.scores(machine, rows.X[close])
        near = np.setdiff1d(np.flatnonzero(margins < 1 + _NEAR), working, assume_unique=True)
        inside = near[margins[near] < 1 - tolerance]
        if not len(inside) and tolerance == TOLERANCE:
            return machine, margins
        if len(inside) <= _FEW * len(machine.support):
            tolerance = TOLERANCE
        room = max(_LEAST_ADDED, _GROWTH * len(machine.support))
        if len(inside) > room:  # the worst would all be of a kind: a random choice is balanced
            added = generator.choice(inside, room, replace=False)
        else:
            added = near[np.argsort(margins[near])[: len(inside) + room // 2]]
        # A row leaves at most once, so the loop ends.
        leaves = (margins[working] > 1 + _NEAR) & ~has_left[working]
        leaves &= ~np.isin(working, machine.support)
        has_left[working[leaves]] = True
        working = np.union1d(working[~leaves], added)


def _train(task: Task, rows: _Merged, working: Ints, tolerance: float) -> Machine:
    X, signs, weights = rows.X[working], rows.signs[working], rows.weights[working]
    machine = training.fit(task.kernel, X, signs, task.parameters.C, weights, tolerance)
    return replace(machine, support=working[machine.support])


def _needed(machine: Machine, margins: Floats, signs: Ints) -> Mask:
    needed = margins < 1 + _TIED
    needed[machine.support] = True
    if not (abs(margins[machine.support] - 1) < TOLERANCE / 2).any():
        # With no support vector on the margin, the nearest rows beyond it settle the intercept.
        for sign in (-1, 1):
            beyond = np.flatnonzero(~needed & (signs == sign))
            needed[beyond[np.argsort(margins[beyond])[:1]]] = True
    return needed
