"""The search for a tree: cuts at the root, then depth first, and rationals where floats fail."""

import logging
import time
from contextlib import suppress
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Floats
from psvopt._base.progress import showing_progress
from psvopt._base.rationals import nearest_float, nearest_floats, rational, rationals
from psvopt._native.branching import Relaxation
from psvopt.proofs.certificates import rounded
from psvopt.proofs.integer.checking import MAX_GAP
from psvopt.proofs.integer.trees import Tree, objective_step
from psvopt.solving.caller import Deadline
from psvopt.solving.integer import nodes
from psvopt.solving.integer.drafts import Draft
from psvopt.solving.integer.incumbent import Incumbent
from psvopt.solving.integer.root import Root

MAX_ENTRIES, _MAX_DEPTH = 20_000_000, 200_000
# Shares of the time, by which each stage ends. The rest is for the check.
_BOXING, _CUTTING, _CLOSING, _DEEPENING = 0.1, 0.3, 0.75, 0.9
_MAX_ROUNDS, _CUTS_A_ROUND = 50, 100
_log = logging.getLogger(__name__)


class _Stop(Exception):
    """Time or memory has run out, or a node cannot be settled."""


class Search:
    """Objectives here are to be minimised, and have no offset."""

    def __init__(self, incumbent: Incumbent, seconds: float) -> None:
        self.problem = problem = incumbent.region()
        self.incumbent, self.start, self.seconds = incumbent, time.monotonic(), seconds
        self.offset = rational(problem.offset)
        self.step, self.draft = objective_step(problem), Draft(*problem.shape)
        self.aim: fmpq | None = None  # the bound that the tree is to prove
        self.finished: tuple[Tree, fmpq | None] | None = None  # the last whole tree, and its bound

    def run(self) -> None:
        progress = showing_progress("proving", in_logs=False)
        with progress as self.meter, suppress(_Stop), np.errstate(all="ignore"):
            self.root, self.deadline = Root(self.problem, self.draft.log), self._after(_CLOSING)
            self._finish_by_bounds()
            if self.is_complete():
                return
            if self._presolve() or self._cut():
                self._finish(self.draft.mark())
                return
            mark = self.draft.mark()
            try:
                self.deadline = self._after(_CLOSING if self.incumbent.point else _DEEPENING)
                self.lp.search()
                self._finish(mark)
            except _Stop:
                self.draft.rewind(mark)
                self._deepen()

    def is_complete(self) -> bool:
        """Whether the last tree shows that the point is optimal, or that there is none."""
        if self.finished is None or (bound := self.finished[1]) is None:
            return self.finished is not None
        return self.incumbent.point is not None and bool(bound >= self._wanted())

    def pulse(self) -> None:
        self.meter(round(1000 * (time.monotonic() - self.start) / self.seconds), 1000)
        is_endless = self.lp.trail.size > _MAX_DEPTH + 10 * self.root.n  # integers without bounds
        if is_endless or self.deadline.passed() or self.draft.entries > MAX_ENTRIES:
            raise _Stop

    def improves(self, x: Floats, exactly: bool = False) -> bool:
        is_better = self.incumbent.offer(self.root.whole(x, self.root.lower), exactly)
        if is_better:
            self._aim_at(self.aim)
        return is_better

    def settle(self, y: Floats) -> tuple[int, float] | None:
        """Close the present node in rationals, or give a variable and a value to branch on."""
        self.pulse()
        root, lp, bounds = self.root, self.lp, self.root.bounds_of(self.lp)
        cutoff = np.inf if lp.value == np.inf else lp.cutoff
        if lp.value >= cutoff and (multipliers := nodes.completed(root, bounds, y, cutoff)):
            self.draft.close(multipliers, None if cutoff == np.inf else self.aim)
            return None
        leaf = self._solved(bounds)
        if not self._is_enough(leaf.bound):
            columns = root.kept[root.kept < root.n]
            x = leaf.x[columns]
            if any(parts := [it % 1 for it in x * self.problem.integer[columns]]):
                j = min(range(len(x)), key=lambda j: abs(2 * parts[j] - 1))
                if abs(x[j]) >= 2**52:  # floats cannot tell the two children apart
                    raise _Stop
                return j, x[j] // 1 + 0.5
            tries = (self.improves(nearest_floats(x), exactly) for exactly in (False, True))
            if not any(is_better and self._is_enough(leaf.bound) for is_better in tries):
                raise _Stop
        self.draft.close(leaf.multipliers, leaf.bound)
        return None

    def _finish_by_bounds(self) -> None:
        """The variables' bounds alone give a first tree, which with no objective is enough."""
        root, used = self.root, np.flatnonzero(self.problem.c)
        corner = np.where(root.cost[used] > 0, root.lower[used], root.upper[used])
        if np.isfinite(corner).all():
            mark, terms = self.draft.mark(), rationals(root.cost[used]) * rationals(corner)
            self.draft.close({root.log.objective: Fraction(-1)}, fmpq(terms.sum()))
            self._finish(mark)

    def _presolve(self) -> bool:
        """Tighten bounds and coefficients. Whether that has closed the root."""
        root, cutoff = self.root, np.inf
        if self.incumbent.point:  # this gives bounds to many variables that have none
            terms = abs(self.problem.c) @ abs(rounded(self.incumbent.point).x)
            cutoff = root.upper[-1] = nearest_float(self.best()) + 1e-9 * float(terms) + 1e-30
        if self._propagate() or nodes.refute_by_divisor(root, self.draft, self._after(_BOXING)):
            return True
        while not self._after(_BOXING).passed() and self._bound_a_variable(cutoff):
            if self._propagate():
                return True
        for _ in range(3):
            if not root.add_cuts(root.relaxation(self, with_lp=False), 0, tighten=True):
                break
            if self._propagate():
                return True
        return False

    def _bound_a_variable(self, cutoff: float) -> bool:
        """By an LP. A leaf in floats needs finite bounds to pay for its rounding."""
        root = self.root
        bounds = np.array([root.lower[: root.n], root.upper[: root.n]])
        for side, j in np.argwhere(np.isinf(bounds))[:1].tolist():
            sign, costs = 1 - 2 * side, np.zeros(root.n)
            costs[j] = sign
            leaf = nodes.solved(root, bounds, costs, cutoff, self._after(_BOXING))
            if leaf and leaf.bound is not None and abs(leaf.bound) < 10**14:
                limit = sign * float(leaf.bound.ceil() - 1)
                root.log.branch(j, sign, limit)
                self.draft.close(leaf.multipliers)
                (root.lower, root.upper)[side][j] = limit + sign * root.integer[j]
                return True
        return False

    def _cut(self) -> bool:
        """For as long as that raises the bound. Whether it has closed the root."""
        root = self.root
        values: list[float] = []
        while True:
            if self._propagate(with_lp=True) or (bound := self.lp.relax()) is None:
                return True
            root.take_bounds(self.lp)
            root.take_basis(self.lp)
            self._finish_at_root(bound, is_first=not values)
            values.append(self.lp.value)
            _log.debug("with %d cuts, the root's LP gives %r", root.is_cut.sum(), values[-1])
            if not self._is_worth_cutting(values) or not root.add_cuts(self.lp, _CUTS_A_ROUND):
                break
        root.keep(~(root.is_cut & root.is_basic))
        return self._propagate(with_lp=True)

    def _propagate(self, with_lp: bool = False) -> bool:
        """On a new relaxation. Whether that has closed the root."""
        self.lp: Relaxation = self.root.relaxation(self, with_lp)
        self._aim_at(None)
        is_open = self.lp.presolve()
        self.root.take_bounds(self.lp)
        return not is_open

    def _is_worth_cutting(self, values: list[float]) -> bool:
        if values[-1] == np.inf or len(values) > _MAX_ROUNDS or self._after(_CUTTING).passed():
            return False
        gap = self.lp.cutoff - values[-1] if self.incumbent.point else values[-1] - values[0]
        return len(values) < 4 or values[-1] - values[-4] > gap / 50

    def _finish_at_root(self, bound: float, is_first: bool) -> None:
        """Keep the tree that ends here, in case no larger one is finished."""
        mark = self.draft.mark()
        if bound > -np.inf:
            self.lp.close()
            self._finish(mark)
        elif is_first:
            self.draft.close(*self._solved(self.root.bounds_of(self.lp))[:2])
            self._finish(mark)

    def _deepen(self) -> None:
        """Where the whole gap is too much, prove ever more of it (iterative deepening)."""
        self.deadline, share, last = self._after(_DEEPENING), fmpq(1, 32), 0.0
        while self.incumbent.point and self.finished and not self.is_complete():
            mark, start, bound = self.draft.mark(), time.monotonic(), self.finished[1]
            self._aim_at(bound + share * (self.best() - bound))
            self.lp.search()
            self._finish(mark)
            last, before = time.monotonic() - start, last
            share = min(2 * share, 1) if last < 2 * before + 0.01 else share

    def _finish(self, mark: tuple[Any, ...]) -> None:
        tree, bounds = self.draft.tree()
        bound = min(map(self._raised, bounds), default=None)
        if self.finished is None or bound is None or bound > self.finished[1]:
            self.finished = tree, bound
        self.draft.rewind(mark)

    def _solved(self, bounds: Floats) -> nodes.Solved:
        leaf = nodes.solved(self.root, bounds, self.root.cost, np.inf, self.deadline)
        if leaf is None:
            raise _Stop
        if leaf.bound is not None:
            leaf.multipliers[self.root.log.objective] = Fraction(-1)
        return leaf

    def best(self) -> fmpq:
        return self.problem.sign * (self.incumbent.objective - self.offset)

    def _wanted(self) -> fmpq:
        """The bound that makes the point optimal."""
        best = self.best()
        size = min(abs(best), abs(self.incumbent.objective))
        is_exact = self.incumbent.tolerance is None or self.step * 10**9 >= size
        return best if is_exact else best - MAX_GAP * size * fmpq(9, 10)

    def _aim_at(self, bound: fmpq | None) -> None:
        if self.incumbent.point is None:
            return
        self.aim = self._wanted() if bound is None else min(bound, self._wanted())
        below = self._raised(self.aim) - self.step
        cutoff, gap = np.nextafter(nearest_float(below), np.inf), nearest_float(self.best() - below)
        # With no gap to spare, a node that ties with the point needs rationals.
        noise = 1e-9 * (abs(cutoff) + 1e-3 * abs(self.problem.c).max()) + 1e-300
        self.lp.cutoff, self.lp.doubt = cutoff, cutoff + (gap / 100 or -noise)

    def _is_enough(self, bound: fmpq | None) -> bool:
        return bound is None or (self.aim is not None and self._raised(bound) >= self.aim)

    def _raised(self, bound: fmpq) -> fmpq:
        return self.step * (bound / self.step).ceil() if self.step else bound

    def _after(self, share: float) -> Deadline:
        return Deadline(self.start + share * self.seconds)
