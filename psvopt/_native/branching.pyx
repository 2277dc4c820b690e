# instructions: plain
"""Branch and cut, which writes down a tree for proofs/integer/trees.py as it goes.

No proof rests on this. It estimates each leaf's rounding with room to spare, so that the check
seldom needs rationals.
"""

cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, ceil, fabs, floor, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memset

import numpy as np

include "stores.pxi"
include "propagation.pxi"
include "dual_simplex.pxi"
include "mir_cuts.pxi"

cdef enum:
    CLOSED = -1, AGAIN = -2, WHOLE = -3, ERROR = -4  # in the place of a variable to branch on
    RELIABLE = 4  # strong branchings, after which a pseudocost is believed
    LOOKAHEAD = 6
    STRONG_PIVOTS = 40

cdef double FRACTIONAL = 1e-6


@cython.final
cdef class Relaxation(Domain):
    """The LP over a domain, at one node after another.

    `owner` is a `Search`, which proves points and settles the nodes that floats cannot.
    """

    cdef DualSimplex simplex
    cdef public double cutoff, doubt  # a bound above the second ought to be above the first
    cdef readonly double value  # of the LP
    cdef double constant, unit, gamma, bound
    cdef object owner
    cdef Vector y  # the rows' multipliers
    cdef Vector sizes  # of the terms in each reduced cost
    cdef double *reduced
    cdef double *cost
    cdef double *scale
    cdef double *x
    cdef double *scores
    cdef double *gains  # pseudocosts, down and up for each variable, and then for all together
    cdef double *trials

    def __init__(self, part, Log log, owner):
        super().__init__(part, log, owner.pulse)
        kept, m, n = self.kept, self.m, self.n
        self.owner, self.cost, self.constant = owner, floats(kept, part.cost), part.constant
        self.y, self.sizes, self.reduced = Vector(m), Vector(n), zeros(kept, n)
        self.x, self.scores = zeros(kept, n + m), zeros(kept, n)
        self.gains, self.trials = zeros(kept, 2 * n + 2), zeros(kept, 2 * n + 2)
        self.gamma, self.cutoff, self.doubt = 2 * DBL_EPSILON * (m + 8), INFINITY, INFINITY

    def load(self, scale, double unit, *arguments):
        """The LP times `scale` for each variable, and `unit` for the objective."""
        self.scale, self.unit = floats(self.kept, scale), unit
        self.simplex = DualSimplex(*arguments)

    def solution(self):
        """The values, the steepest-edge weights, and which variables are basic."""
        cdef Py_ssize_t size = self.n + self.m
        is_basic = np.asarray(<Py_ssize_t[:size + 1]> self.simplex.place)[:size] >= 0
        return copy_of(self.x, size), copy_of(self.simplex.weight, size), is_basic

    def relax(self):
        """The root's LP bound, after fixing what it allows. None if that closes the node."""
        return None if self.visit(False) == CLOSED else self.bound

    def close(self):
        """End the tree with a leaf for the bound that `relax` gave."""
        self.log.leaf(self.record(self.log.objective, -1))
        self.log.weakest = min(self.log.weakest, self.bound)

    def separate(self, Py_ssize_t most, bint tightens):
        """Prove cuts, or else tighter rows. Give the row that each came from, and its limit."""
        separator = Separator(self)
        return separator.tightened() if tightens else separator.cuts(most)

    def search(self):
        """Depth first, until every node is closed. The bounds are left as they were."""
        cdef Py_ssize_t j, last, mark, root = self.trail.size
        cdef int sign
        cdef double value, parent, start
        path = []
        try:
            j = self.visit(True)
            while j != CLOSED or path:
                if j == CLOSED:
                    mark, j, sign, value, parent, start = path.pop()
                    self.undo(mark)
                else:
                    parent, start = self.value, self.x[j]
                    sign = -1 if start - floor(start) > 0.3 else 1
                    if self.upper[j] - self.lower[j] == INFINITY:  # the finite child comes first
                        sign = 1 if self.lower[j] > -INFINITY else -1
                    value = floor(start) + (sign < 0)
                    self.log.branch(self.line[j], sign, value)
                    path.append((self.trail.size, j, -sign, value + sign, parent, start))
                self.narrow(j, sign, value)
                last, self.value = j, -INFINITY
                j = self.visit(True)
                self.learn(last, sign, min(self.value, self.cutoff) - parent, fabs(value - start))
        finally:
            self.undo(root)

    cdef Py_ssize_t visit(self, bint branches) except ERROR:
        """Close the node, or give a variable whose `x` to branch on.

        Unless it `branches`, it stops after the LP, whose `value` is infinite if it has failed.
        """
        cdef Py_ssize_t j, leaf, before
        cdef int status
        while self.propagate(False):
            status = self.solve(self.cutoff)
            leaf = self.refutation(status)
            if leaf < 0 and status != OPTIMAL:  # with a fresh inverse, and on to the end
                self.simplex.waste = INFINITY
                status = self.solve(INFINITY)
                leaf = self.refutation(status)
            if leaf >= 0:
                self.log.leaf(leaf)
                break
            j = WHOLE
            if status == OPTIMAL and self.value <= self.doubt:
                before = self.trail.size
                self.fix()
                if not branches:
                    return AGAIN
                if not self.propagate(False):
                    break
                j = self.choose() if self.still_holds(before) else AGAIN
                if j == WHOLE and self.owner.improves(self.solution()[0][:self.n]):
                    j = AGAIN
            if j == WHOLE and not branches:
                self.value, self.bound = INFINITY, -INFINITY
                return AGAIN
            if j == WHOLE:
                j, value = self.owner.settle(copy_of(self.y.at, self.m)) or (CLOSED, 0)
                self.x[max(j, 0)] = value
            if j != AGAIN:
                return j
        return CLOSED

    cdef int solve(self, double cutoff) except -1:
        cdef Py_ssize_t k
        cdef DualSimplex simplex = self.simplex
        cdef double low, high
        for k in range(self.n + self.m):
            low, high = self.lower[k] * self.scale[k], self.upper[k] * self.scale[k]
            simplex.low[k], simplex.high[k] = min(low, high), max(low, high)
        status = simplex.solve(self.in_simplex(cutoff), self.pulse)
        self.value = simplex.objective / self.unit + self.constant
        for k in range(self.n + self.m):
            self.x[k] = simplex.x[k] / self.scale[k]
        if status == INFEASIBLE:
            self.value = INFINITY
        return status

    cdef inline double in_simplex(self, double objective) noexcept:
        """A little above it, so that a bound which passes this one survives `least`."""
        cdef double margin = FEASIBLE * (1 + 1e-3 * fabs(objective * self.unit))
        return (objective - self.constant) * self.unit + margin

    cdef Py_ssize_t refutation(self, int status) except ERROR:
        """The multipliers that close the node, or -1. Else `bound` and `reduced` are its own."""
        cdef DualSimplex simplex = self.simplex
        cdef Py_ssize_t k
        cdef bint is_ray = status == INFEASIBLE
        cdef double y
        self.clear()
        for k in range(self.n, self.n + self.m):
            y = -simplex.alpha[k] if is_ray else simplex.d[k] * (simplex.place[k] < 0)
            if y:
                self.y.add(k - self.n, y * self.scale[k] / (1 if is_ray else self.unit))
        for k in range(0 if is_ray else self.n):
            self.add(k, self.cost[k])
        self.bound = self.least(0 if is_ray else self.constant)
        if not self.bound > (0 if is_ray else self.cutoff):
            return -1
        if not is_ray:
            self.log.weakest = min(self.log.weakest, self.bound)
        return self.record(self.log.objective, 0 if is_ray else -1)

    cdef void clear(self) noexcept:
        """Start a new leaf. Its work is in proportion to its entries, since a cut has few."""
        cdef Py_ssize_t j
        for j in self.sizes.used[:self.sizes.count]:
            self.reduced[j] = 0
        self.sizes.clear()
        self.y.clear()

    cdef inline void add(self, Py_ssize_t j, double term) noexcept:
        if term:
            self.reduced[j] += term
            self.sizes.add(j, fabs(term))

    cdef double least(self, double constant) noexcept:
        """A safe bound on ``reduced.x + constant`` from `y` (Neumaier and Shcherbina)."""
        cdef Py_ssize_t i, j, e
        cdef Sparse rows = self.rows
        cdef double y, term, error, low, high, total = constant, size = fabs(constant)
        for i in self.y.used[:self.y.count]:
            y = self.y.entry(i)
            term = y * (self.lower[self.n + i] if y > 0 else self.upper[self.n + i])
            if y == 0 or not fabs(term) < INFINITY:
                self.y.at[i] = 0
                continue
            total, size = total + term - fabs(y) * self.slop[i], size + fabs(term)
            for e in range(rows.start[i], rows.start[i + 1]):
                self.add(rows.index[e], -y * rows.value[e])
        for j in self.sizes.used[:self.sizes.count]:
            error, low, high = self.gamma * self.sizes.at[j], self.lower[j], self.upper[j]
            low *= self.reduced[j] - error if low > 0 else self.reduced[j] + error
            high *= self.reduced[j] - error if high > 0 else self.reduced[j] + error
            term = min(low, high)
            total, size = total + term, size + fabs(term)
        return total - (self.gamma + 2 * DBL_EPSILON * self.n) * size - 1e-200

    cdef Py_ssize_t record(self, Py_ssize_t line, double multiplier) except -1:
        """`y`, and the multiplier of one more line, as a row of the log."""
        cdef Py_ssize_t i
        cdef Store multipliers = self.log.multipliers
        for i in self.y.used[:self.y.count]:
            if self.y.at[i]:
                multipliers.push(self.line[self.n + i], self.y.at[i])
        if multiplier:
            multipliers.push(line, multiplier)
        return multipliers.close()

    cdef int fix(self) except -1:
        """Refute the values of the integers that their reduced costs rule out."""
        cdef Py_ssize_t j, leaf = -1
        cdef double rate, units, gap = (self.cutoff - self.bound) * (1 + 1e-9)
        for j in range(self.n):
            rate = fabs(self.reduced[j]) - 2 * self.gamma * self.sizes.at[j]
            if self.is_whole[j] and rate > 0 and rate * (self.upper[j] - self.lower[j]) > gap:
                units = floor(gap / rate) + 1
                if units > min(self.upper[j] - self.lower[j], 1e9):
                    continue
                if leaf < 0:
                    leaf = self.record(self.log.objective, -1)
                self.log.weakest = min(self.log.weakest, self.bound + units * rate * (1 - 1e-10))
                if self.reduced[j] > 0:
                    self.refute(j, -1, self.lower[j] + units, leaf)
                else:
                    self.refute(j, 1, self.upper[j] - units, leaf)

    cdef bint still_holds(self, Py_ssize_t since) noexcept:
        """Whether the LP's point is within the bounds that have changed."""
        cdef Py_ssize_t t, j
        for t in range(since, self.trail.size):
            j = self.trail.index[t] // 2
            if not self.lower[j] - 1e-9 <= self.x[j] <= self.upper[j] + 1e-9:
                return False
            self.simplex.low[j] = self.lower[j] * self.scale[j]
            self.simplex.high[j] = self.upper[j] * self.scale[j]
        return True

    cdef Py_ssize_t choose(self) except ERROR:
        """Reliability branching (Achterberg, Koch and Martin)."""
        cdef Py_ssize_t j, k, best = WHOLE, idle = 0
        cdef double score, best_score = -1
        for j in range(self.n):
            self.scores[j] = -1
            if self.is_whole[j] and self.lower[j] < self.x[j] < self.upper[j]:
                if FRACTIONAL < self.x[j] - floor(self.x[j]) < 1 - FRACTIONAL:
                    self.scores[j] = self.estimate(j, 1) * self.estimate(j, -1)
        while idle < LOOKAHEAD:
            j = 0
            for k in range(self.n):
                j = k if self.scores[k] > self.scores[j] else j
            score, self.scores[j] = self.scores[j], -1
            if not self.n or score < 0:
                break
            if min(self.trials[2 * j], self.trials[2 * j + 1]) < RELIABLE:
                score = self.strong_branch(j, 1)
                score = score if score < 0 else score * self.strong_branch(j, -1)
                if score < 0:
                    return AGAIN
            idle += 1
            if score > best_score:
                best, best_score, idle = j, score, 0
        return best

    cdef inline double estimate(self, Py_ssize_t j, int sign) noexcept:
        cdef Py_ssize_t k = 2 * (j if self.trials[2 * j + (sign < 0)] else self.n) + (sign < 0)
        cdef double distance = fabs(floor(self.x[j]) + (sign < 0) - self.x[j])
        return max(distance * (self.gains[k] + 1e-9) / max(self.trials[k], 1), 1e-6)

    cdef void learn(self, Py_ssize_t j, int sign, double gain, double distance) noexcept:
        cdef Py_ssize_t k
        if -INFINITY < gain < INFINITY and distance > FRACTIONAL:
            for k in (2 * j + (sign < 0), 2 * self.n + (sign < 0)):
                self.gains[k] += max(gain * self.unit, 0) / distance
                self.trials[k] += 1

    cdef double strong_branch(self, Py_ssize_t j, int sign) except? -2:
        """What some pivots gain in one child, or -1 if they refute it."""
        cdef DualSimplex simplex = self.simplex
        cdef double *own = (self.upper if sign > 0 else self.lower) + j
        cdef double *scaled = (simplex.high if sign > 0 else simplex.low) + j
        cdef double value = floor(self.x[j]) + (sign < 0), old = own[0], old_scaled = scaled[0]
        cdef Py_ssize_t leaf = -1
        simplex.save()
        own[0], scaled[0] = value, value * self.scale[j]
        status = simplex.iterate(self.in_simplex(self.cutoff), STRONG_PIVOTS, False)
        if status == INFEASIBLE or status == CUT_OFF:
            leaf = self.refutation(status)
        gain = min(simplex.objective / self.unit + self.constant, self.cutoff) - self.value
        own[0], scaled[0] = old, old_scaled
        simplex.restore()
        self.learn(j, sign, gain, fabs(value - self.x[j]))
        if leaf < 0:
            return max(gain * self.unit, 1e-6)
        self.refute(j, sign, value, leaf)
        return -1
