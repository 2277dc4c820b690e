"""Optimising the rows near the margin, one working set after another.

A working set's kernel matrix is the only one that is stored here. The scheme is that of Wen et al.,
"ThunderSVM: A Fast SVM Library on GPUs and CPUs".
"""

from functools import cached_property
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.svm.kernel.dual import KernelDual, rough_noise
from psvopt.svm.kernel.subproblem import Status, Subproblem

MAX_WORKING_ROWS = 4096  # 67 MB in single precision, and 134 MB in double
_WHOLE = 2100  # rows that make one working set, even if their kernel values come cheaply
_MIN_NEW, _MAX_NEW = 96, 448  # rows at their bounds in a working set, unless many are free
_ROWS_A_WORST = 8
_REDUCTION = 0.1  # of the violation, by a working set that leaves violators out
_PATIENCE = 30  # working sets without progress, beside those that it takes to visit every row


class Band:
    """Some rows of a dual. Their values are written back as they change, but not their slopes."""

    def __init__(self, dual: KernelDual, rows: Ints) -> None:
        self.dual, self.rows = dual, rows
        self.state, self.noise, self.value = dual.state.on(rows), dual.noise, dual.value()
        self._stored: tuple[Ints, Any] = (rows[:0], None)
        self._has_stalled = False

    def optimise(self, accuracy: float, tol: float) -> bool:
        """Until both the violation and the relative gap are that small, or progress ends."""
        floor, least_gap, mark, idle = self.dual.rounding(), np.inf, self.value, 0
        while idle < _PATIENCE + len(self.rows) // _MAX_NEW:
            status = self.state.status()
            violation, gap = status.violation, status.gap
            if self.noise > max(violation, accuracy) / 4:
                self.state.slopes[:], self.noise = self.dual.exact_slopes(self.rows), 0.0
                continue
            allowed = tol * abs(self.value) if self.value else np.inf
            if violation <= 4 * floor or (violation <= accuracy and gap <= allowed):
                return True
            if violation <= accuracy:
                accuracy = violation * allowed / gap
            self._improve(status, max(accuracy / 2, floor))
            idle += 1
            if gap < 0.9 * least_gap or self.value - mark > abs(mark) / 1000:
                least_gap, mark, idle = min(gap, least_gap), self.value, 0
        return False

    def _improve(self, status: Status, wanted: float) -> None:
        working, reduction = self._working_set(status.intercept)
        before, dual = self.state.on(working), self.dual
        target = max(wanted, reduction * status.violation)
        after, noise = self._solved(before, working, status.violation, target)
        moves = after.values - before.values
        if len(working) == len(self.rows):
            self.state = after
        else:
            changed, allowed = np.flatnonzero(moves), status.violation / 100
            scores, noise = dual.scores(
                self.rows, self.rows[working[changed]], moves[changed], allowed
            )
            self.state.values[working] = after.values
            self.state.slopes[:] -= scores
        dual.state.values[self.rows[working]] = after.values
        self.noise = (self.noise**2 + noise**2) ** 0.5
        self.value += before.gain_to(after, status.intercept)
        if self._has_stalled:
            dual.require_provable()

    def _working_set(self, intercept: float) -> tuple[Ints, float]:
        """The free values, and others that want to rise or to fall; and how far to go with them."""
        is_chosen = self.state.is_free()
        free = int(np.count_nonzero(is_chosen))
        whole = MAX_WORKING_ROWS if self.dual.is_costly else _WHOLE
        if len(self.rows) <= max(_rows_for(free), 0 if self._has_stalled else whole):
            return np.arange(len(self.rows)), _REDUCTION**5
        excesses, kept = self.state.excesses(intercept), free
        if free > MAX_WORKING_ROWS - _MAX_NEW:
            is_chosen[:], kept = False, 0
        excesses[is_chosen] = -np.inf
        would_rise = np.where(
            excesses > 0, self.state.slopes > intercept, self.state.slopes < intercept
        )
        sides = [np.where(side, excesses, -np.inf) for side in (would_rise, ~would_rise)]
        violators = max(int(np.count_nonzero(side > 0)) for side in sides)
        new = max(min(max(3 * violators, _MIN_NEW), _MAX_NEW), free // 2)
        count = (min(free + new, MAX_WORKING_ROWS) - kept) // 2
        for side in sides:
            is_chosen[self._worst(side, count)] = True
        return np.flatnonzero(is_chosen), _REDUCTION ** (2 if violators <= count else 1)

    def _worst(self, excesses: Floats, count: int) -> Ints:
        """The very worst lie together and mend one another, so most places go to random ones."""
        violators = np.flatnonzero(excesses > 0)
        if len(violators) <= count:
            return np.argpartition(-excesses, count)[:count]
        few = count // _ROWS_A_WORST
        drawn = self._generator.choice(len(violators), count - few, replace=False)
        return violators[np.append(np.argpartition(-excesses[violators], few)[:few], drawn)]

    @cached_property
    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def _solved(
        self, problem: Subproblem, working: Ints, violation: float, target: float
    ) -> tuple[Subproblem, float]:
        """The problem after it, and the noise in its slopes.

        Once SMO has stalled, the matrix is in double precision, so that Newton's steps can help.
        """
        kernel, threads, pulse = self.dual.kernel, self.dual.threads, self.dual.pulse
        rows = self.dual.rows(self.rows[working])
        pulse()
        needed = _rows_for(np.count_nonzero(problem.is_free()))
        count = min(len(working), needed)
        visits = count**3 / 8 + 300 * count**2 + 1e7  # about ten of Newton's steps
        if self._has_stalled and len(working) <= needed:
            self._stored = working[:0], None
            K = kernel.between(rows, rows, False, threads)
            return problem.after_smo(K, target, 100 * visits, pulse)[0], 0.0
        if not np.array_equal(working, self._stored[0]):
            self._stored = working[:0], None  # so that two matrices are never held
            self._stored = working, kernel.between(rows, rows, True, threads)
        later, is_done = problem.after_smo(self._stored[1], target, visits, pulse)
        noise = rough_noise(later.values - problem.values, self.dual.lengths[self.rows[working]])
        # With more noise, the steps were too long to be trusted.
        self._has_stalled |= not (is_done and noise < _REDUCTION * violation)
        return later, noise


def _rows_for(free: Any) -> int:
    """The most rows in a working set that has so many free values."""
    return int(min(2 * free + _MAX_NEW, MAX_WORKING_ROWS))
