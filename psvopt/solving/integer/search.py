"""The search for a tree: cuts at the root, then depth first, and rationals where floats fail."""

import logging
import time
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq
from scipy import sparse

from psvopt._base.arrays import Floats
from psvopt._base.progress import showing_progress
from psvopt._base.rationals import fractions, nearest_floats, objects, rationals
from psvopt._native.branching import Log, Relaxation
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Optimal, rounded
from psvopt.proofs.integer.checking import MAX_GAP
from psvopt.proofs.integer.trees import Tree, objective_step
from psvopt.proofs.lp.checking import exact_objective, exact_vectors
from psvopt.solving.caller import Deadline
from psvopt.solving.integer.incumbent import Incumbent
from psvopt.solving.integer.root import Root
from psvopt.solving.proving import prove

MAX_ENTRIES = 20_000_000  # of a tree: its steps and multipliers, at 12 bytes each
_FRACTION_ENTRIES = 25  # what a multiplier in rationals counts for
# Shares of the time, by which each stage ends. The rest is for the check.
_CUTTING, _CLOSING, _BOUNDING = 0.3, 0.72, 0.9
_MAX_ROUNDS = 50
_log = logging.getLogger(__name__)


class _Stop(Exception):
    """Time or memory has run out, or a node cannot be settled."""


class Search:
    """Objectives here are to be minimised, and have no offset."""

    def __init__(self, incumbent: Incumbent, seconds: float) -> None:
        self.problem = problem = incumbent.problem
        self.incumbent = incumbent
        self.start, self.seconds = time.monotonic(), seconds
        self.offset = rationals(np.array([problem.offset]))[0]
        self.step, self.log = objective_step(problem), Log(sum(problem.shape))
        self.fractions: list[dict[int, Fraction]] = []
        self.fraction_entries = 0
        self.weakest: fmpq | None = None  # the least bound of a leaf in rationals
        self.aim: fmpq | None = None  # the bound that the tree is to prove
        self.finished: tuple[Any, ...] | None = None  # the last whole tree, and its bound
        self.is_complete = False  # whether that one leaves nothing to prove

    def run(self) -> None:
        progress = showing_progress("proving", in_logs=False)
        with progress as self.meter, suppress(_Stop), np.errstate(all="ignore"):
            self.root = Root(self.problem, self.log)
            if self._cut():
                self._finish(self._mark(), True)
                return
            mark = self._mark()
            try:
                self._until(_CLOSING if self.incumbent.point else _BOUNDING)
                self.lp.search()
                self._finish(mark, True)
            except _Stop:
                self._rewind(mark)
                self._deepen()

    def tree(self) -> tuple[Tree | None, Fraction | None]:
        """With its bound, in the problem's own sense."""
        if self.finished is None:
            return None, None
        (values, codes, _), forms, multipliers, exact, bound = self.finished
        signs, n, count = np.sign(codes).astype(np.int8), self.problem.shape[1], len(forms[2]) - 1
        lines = self.log.objective + 1 + count
        tree = Tree(
            signs,
            np.where(signs, abs(codes) - 1, values).astype(np.int32),
            np.where(signs, values, 0.0),
            sparse.csr_array(forms, shape=(count, n)),
            sparse.csr_array(multipliers, shape=(len(multipliers[2]) - 1, lines)),
            exact,
        )
        if bound is None:
            return tree, None
        return tree, fractions(objects([self.problem.sign * bound + self.offset]))[0]

    def pulse(self) -> None:
        self.meter(round(1000 * (time.monotonic() - self.start) / self.seconds), 1000)
        entries = self.log.steps.size + self.log.multipliers.size + self.fraction_entries
        if self.deadline.passed() or entries > MAX_ENTRIES:
            raise _Stop

    def improves(self, x: Floats, exactly: bool = False) -> bool:
        is_better = self.incumbent.offer(self.root.whole(x, self.root.lower), exactly)
        if is_better:
            self._aim_at(self.aim)
        return is_better

    def settle(self, lower: Floats, upper: Floats) -> tuple[int, float] | None:
        """Solve a node exactly. Close it, or give a variable and a value to branch on."""
        self.pulse()
        multipliers, bound, x = self._solved_exactly(*self.root.bounds_at(lower, upper))
        if not self._is_enough(bound):
            columns = self.root.kept[self.root.kept < self.root.n]
            parts = [it % 1 for it in x[columns] * self.problem.integer[columns]]
            if any(parts):
                j = min(range(len(columns)), key=lambda j: abs(2 * parts[j] - 1))
                return j, x[columns[j]] // 1 + 0.5
            if not (self.improves(x[columns].astype(float), True) and self._is_enough(bound)):
                raise _Stop
        self._close_exactly(multipliers, bound)
        return None

    def _cut(self) -> bool:
        """Presolve and cut, while that raises the bound. Whether that has closed the root."""
        root, values = self.root, []
        self._until(_CLOSING)
        if self.incumbent.point:  # this limit gives bounds to variables that have none
            terms = abs(self.problem.c) @ abs(rounded(self.incumbent.point).x)
            root.upper[-1] = _float(self._best()) + 1e-9 * terms + 1e-30
        for _ in range(3):
            if self._presolve(with_lp=False):
                return True
            self.lp = root.relaxation(self, with_lp=False)
            if not root.add_cuts(self.lp, 0, tighten=True):
                break
        while True:
            if self._presolve() or (bound := self.lp.relax()) is None:
                return True
            root.take_bounds(self.lp)
            root.take_basis(self.lp)
            self._finish_at_root(bound)
            values.append(self.lp.value)
            _log.debug("with %d cuts, the root's LP gives %r", root.is_cut.sum(), values[-1])
            if not self._is_worth_cutting(values) or not root.add_cuts(self.lp, 100):
                break
        root.keep(~(root.is_cut & root.is_basic))
        return self._presolve()

    def _presolve(self, with_lp: bool = True) -> bool:
        self.lp: Relaxation = self.root.relaxation(self, with_lp)
        self._aim_at(None)
        is_open = self.lp.presolve()
        self.root.take_bounds(self.lp)
        return not is_open

    def _is_worth_cutting(self, values: list[float]) -> bool:
        if values[-1] == np.inf or time.monotonic() > self.start + _CUTTING * self.seconds:
            return False
        gap = self.lp.cutoff - values[-1] if self.incumbent.point else values[-1] - values[0]
        return len(values) < 4 or (len(values) < _MAX_ROUNDS and values[-1] - values[-4] > gap / 50)

    def _finish_at_root(self, bound: float) -> None:
        """Keep the tree that ends here, in case no larger one is finished."""
        mark = self._mark()
        if bound > -np.inf:
            self.lp.close()
            self.log.weakest = min(self.log.weakest, bound)
        elif self.finished is None:
            self._close_exactly(*self._solved_exactly(*self.root.bounds_at(*self.lp.limits()))[:2])
        else:
            return
        self._finish(mark, False)

    def _deepen(self) -> None:
        """Where the whole gap is too much, prove ever more of it (iterative deepening)."""
        self._until(_BOUNDING)
        share, last = fmpq(1, 32), 0.0
        while self.incumbent.point and self.finished and not self.is_complete:
            mark, start, bound = self._mark(), time.monotonic(), self.finished[-1]
            self._aim_at(bound + share * (self._best() - bound))
            self.lp.search()
            self._finish(mark, self.aim == self._wanted())
            last, before = time.monotonic() - start, last
            share = min(2 * share, 1) if last < 2 * before + 0.01 else share

    def _best(self) -> fmpq:
        return self.problem.sign * (self.incumbent.objective - self.offset)

    def _wanted(self) -> fmpq:
        """The bound that makes the point optimal."""
        best = self._best()
        size = min(abs(best), abs(self.incumbent.objective))
        is_exact = self.incumbent.tolerance is None or self.step * 10**9 >= size
        return best if is_exact else best - MAX_GAP * size * fmpq(9, 10)

    def _aim_at(self, bound: fmpq | None) -> None:
        if self.incumbent.point is None:
            return
        self.aim = self._wanted() if bound is None else min(bound, self._wanted())
        below = self.step * ((self.aim / self.step).ceil() - 1) if self.step else self.aim
        cutoff, gap = np.nextafter(_float(below), np.inf), _float(self._best() - below)
        # With no gap to spare, a node that ties with the point needs rationals.
        noise = 1e-9 * (abs(cutoff) + 1e-3 * abs(self.problem.c).max())
        self.lp.cutoff, self.lp.doubt = cutoff, cutoff + (gap / 100 or -noise)

    def _is_enough(self, bound: fmpq | None) -> bool:
        return bound is None or (self.aim is not None and self._raised(bound) >= self.aim)

    def _raised(self, bound: fmpq) -> fmpq:
        return self.step * (bound / self.step).ceil() if self.step else bound

    def _solved_exactly(self, lower: Floats, upper: Floats) -> tuple[dict[int, Fraction], Any, Any]:
        """The multipliers for a leaf, and the optimum with its point unless the node is empty."""
        problem, root = self.problem, self.root
        cuts = np.flatnonzero(root.lines > self.log.objective)
        node = Problem(
            root.cost,
            sparse.vstack([sparse.csr_array(problem.A), root.A[cuts - root.n]], format="csr"),
            np.append(problem.row_lower, root.lower[cuts]),
            np.append(problem.row_upper, root.upper[cuts]),
            *(lower, upper),
        )
        lines = [*range(root.n, self.log.objective), *root.lines[cuts].tolist()]
        proof = prove(node, "auto", self.deadline.remaining(), exact=True)[1]
        found = proof and proof.certificate
        if isinstance(found, Infeasible):
            return {k: y for k, y in zip(lines, found.multipliers, strict=True) if y}, None, None
        if not isinstance(found, Optimal):
            raise _Stop
        multipliers = {k: y for k, y in zip(lines, found.duals, strict=True) if y}
        bound = exact_objective(node, exact_vectors(node, found)[0])
        return multipliers | {self.log.objective: Fraction(-1)}, bound, found.x

    def _close_exactly(self, multipliers: dict[int, Fraction], bound: fmpq | None) -> None:
        self.fractions.append(multipliers)
        self.fraction_entries += _FRACTION_ENTRIES * len(multipliers)
        self.log.leaf(-len(self.fractions))
        if bound is not None:
            self.weakest = bound if self.weakest is None else min(self.weakest, bound)

    def _finish(self, mark: tuple[Any, ...], is_complete: bool) -> None:
        """Keep a copy of the tree in the log, and go back to the mark."""
        log = self.log
        log.steps.close()
        bounds = [] if self.weakest is None else [self.weakest]
        bounds += [self._best()] if self.incumbent.point else []
        bounds += [*rationals(np.array([log.weakest]))] if log.weakest < np.inf else []
        arrays = (store.arrays() for store in (log.steps, log.forms, log.multipliers))
        bound = min(map(self._raised, bounds), default=None)
        self.finished, self.is_complete = (*arrays, tuple(self.fractions), bound), is_complete
        self._rewind(mark)

    def _mark(self) -> tuple[Any, ...]:
        counts = self.log.steps.close() + 1, self.log.multipliers.count, len(self.fractions)
        return *counts, self.fraction_entries, self.log.weakest, self.weakest

    def _rewind(self, mark: tuple[Any, ...]) -> None:
        steps, multipliers, exact, self.fraction_entries, self.log.weakest, self.weakest = mark
        self.log.steps.truncate(steps)
        self.log.multipliers.truncate(multipliers)
        del self.fractions[exact:]

    def _until(self, share: float) -> None:
        self.deadline = Deadline(self.start + share * self.seconds)


def _float(number: fmpq) -> float:
    return float(nearest_floats(objects([number]))[0])
