"""Optimising the rows near the margin, one working set after another.

A working set's kernel matrix is the only one that is ever stored. The scheme is that of Wen et al.,
"ThunderSVM: A Fast SVM Library on GPUs and CPUs".
"""

from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.svm.kernel import interior, smo
from psvopt.svm.kernel.dual import Dual, rough_noise
from psvopt.svm.kernel.subproblem import Subproblem

MOST_WORKING_ROWS = 4096  # 64 MB in single precision, and 192 MB at the peak in double
_LEAST_NEW, _MOST_NEW = 96, 448  # rows at their bounds in a working set, unless many are free
_ROWS_A_WORST = 8
_REDUCTION = 0.1  # of the violation, by a working set that leaves violators out
_PATIENCE = 30  # working sets without progress, beside those that it takes to visit every row
_STEPS_A_ROW = 300  # of SMO, after which the interior-point method is quicker


class Band:
    """Some rows of a dual. Their values are written back as they change, but not their slopes."""

    def __init__(self, dual: Dual, rows: Ints) -> None:
        self.dual, self.rows, self.X = dual, rows, dual.X[rows]
        self.state, self.noise, self.value = dual.state.on(rows), dual.noise, dual.value()
        self._generator = np.random.default_rng(0)
        self._stored: tuple[Ints, Any] = (rows[:0], None)

    def optimise(self, accuracy: float, tol: float) -> bool:
        """Until both the violation and the relative gap are that small, or progress ends."""
        floor, least_gap, mark, idle = self.dual.rounding(), np.inf, self.value, 0
        while idle < _PATIENCE + len(self.rows) // _MOST_NEW:
            violation = self.state.violation()
            if self.noise > max(violation, accuracy / 4) / 4:
                self.state.slopes, self.noise = self.dual.exact_slopes(self.rows), 0.0
                continue
            gap, allowed = self.state.gap(), tol * self.value if self.value > 0 else np.inf
            if violation <= 4 * floor or (violation <= accuracy and gap <= allowed):
                return True
            wanted = min(accuracy, violation * allowed / gap if gap > 0 else np.inf)
            self._improve(violation, max(wanted / 2, floor))
            idle += 1
            if gap < 0.9 * least_gap or self.value > 1.001 * mark:
                least_gap, mark, idle = min(gap, least_gap), self.value, 0
        return False

    def _improve(self, violation: float, wanted: float) -> None:
        working, has_all_violators = self._working_set()
        before, dual = self.state.on(working), self.dual
        target = max(wanted, violation * _REDUCTION ** (2 if has_all_violators else 1))
        values = self._solved(before, working, target, wanted)
        changed = np.flatnonzero(values != before.values)
        moves, K = (values - before.values)[changed], self._stored[1]
        noise = rough_noise(moves) * (K.dtype == np.float32)
        if len(working) == len(self.rows) and noise <= violation / 100:
            scores = np.einsum("i,ij->j", moves, K[changed])
        else:
            scores, noise = dual.scores(self.X, self.rows[working[changed]], moves, violation / 100)
        self.state.values[working] = dual.state.values[self.rows[working]] = values
        self.state.slopes -= scores
        self.noise = float(np.hypot(self.noise, noise))
        self.value += before.gain_to(self.state.on(working))

    def _working_set(self) -> tuple[Ints, bool]:
        """The free values and others that want to rise or to fall, and whether that is all such."""
        is_chosen, intercept = self.state.is_free(), self.state.intercept()
        keys = intercept - self.state.rising(), self.state.falling() - intercept
        free = int(np.count_nonzero(is_chosen))
        violators = max(int(np.count_nonzero((it < 0) & ~is_chosen)) for it in keys)
        new = max(min(max(3 * violators, _LEAST_NEW), _MOST_NEW), free // 2)
        whole = MOST_WORKING_ROWS if self.dual.is_costly else (free + new) * 5 // 4
        if len(self.rows) <= min(whole, MOST_WORKING_ROWS):
            return np.arange(len(self.rows)), True
        if free > MOST_WORKING_ROWS - _MOST_NEW:
            is_chosen[:], free, new, violators = False, 0, MOST_WORKING_ROWS, len(self.rows)
        count = min(new, MOST_WORKING_ROWS - free) // 2
        for it in keys:
            it[is_chosen] = np.inf
            is_chosen[_most_negative(it, count, self._generator)] = True
        return np.flatnonzero(is_chosen), violators <= count

    def _solved(self, problem: Subproblem, working: Ints, target: float, wanted: float) -> Floats:
        kernel, threads, pulse = self.dual.kernel, self.dual.threads, self.dual.pulse
        rows = self.X[working]
        pulse()
        if not np.array_equal(working, self._stored[0]):
            self._stored = working[:0], None  # so that two matrices are never held
            self._stored = working, kernel.between(rows, rows, True, threads)
        budget = _STEPS_A_ROW * len(working) * max(1, len(working) // 512)
        values, is_done = smo.improve(problem, self._stored[1], target, budget, pulse)
        if is_done or len(working) > interior.MOST_ROWS:
            return values
        K = kernel.between(rows, rows, False, threads)
        crawled = problem.moved_to(values, K)
        jumped = problem.moved_to(interior.improve(problem, K, min(wanted, target), pulse), K)
        is_better = crawled.gain_to(jumped) > 0 or jumped.violation() < target
        return jumped.values if is_better else values


def _most_negative(keys: Floats, count: int, generator: np.random.Generator) -> Ints:
    """The worst rows lie together and mend one another, so most places go to random violators."""
    violators = np.flatnonzero(keys < 0)
    if len(violators) <= count:
        return np.argpartition(keys, count)[:count]
    worst = np.argpartition(keys[violators], count // _ROWS_A_WORST)[: count // _ROWS_A_WORST]
    return violators[np.append(worst, generator.choice(len(violators), count - len(worst), False))]
