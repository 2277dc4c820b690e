# instructions: avx2
"""The parametric active-set method for convex QPs, on a dense inverse.

check_enclosures.pyx defines K, z and the members. Each column and row has one *watched* value,
which must stay in an interval: its level if it is loose, and its multiplier if it is held on a
limit. The intervals are widened until the first active set is optimal, and shrink back with a
pivot wherever one binds.
"""

cimport cython
from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs

from psvopt._native.simd cimport axpy, combine, copy, fill

import numpy as np

cpdef enum:
    PIVOTED, OPTIMAL, STUCK

cdef double NOISE = 1e-14  # of a watched value's terms
cdef double CANCELLED = 1e-10  # of a correction: less is zero, or the next round brings it back
cdef int MAX_ROUNDS = 20
cdef double MIN_PIVOT = 1e-10  # of the largest entry in its column of the scaled tableau


@cython.final
cdef class ActiveSet:
    """`sides` is -1 or 1 for what is held on its lower or upper limit, and 0 for the rest."""

    cdef object system
    cdef bint is_polished
    cdef Py_ssize_t n, total
    cdef const double[::1] costs, low, high, scales
    cdef readonly signed char[::1] sides
    cdef readonly Py_ssize_t size
    cdef readonly Py_ssize_t[::1] members
    cdef Py_ssize_t[::1] place
    cdef readonly double[:, ::1] inverse
    cdef readonly double[::1] z
    cdef double[::1] offsets, values, sizes, packed, move, zeros
    cdef double[:, ::1] margins, goals  # to each end of the intervals: now, and when they are true
    cdef double[:, ::1] edges, rates  # how z and K z move, for each of two pivots

    def __init__(self, system, scales, sides, members, inverse, room):
        self.system, self.n, self.total, self.scales = system, system.n, system.total, scales
        self.costs, self.low, self.high, self.sides = system.costs, system.low, system.high, sides
        self.size, self.inverse = len(members), np.zeros((room + 2, room + 2))
        self.members, place = np.resize(members, room + 2), np.full(self.total, -1, np.intp)
        np.asarray(self.inverse)[: self.size, : self.size] = inverse
        place[members] = np.arange(self.size)
        cdef double[:, ::1] work = np.zeros((15, self.total))
        self.place, self.z, self.offsets, self.values = place, work[0], work[1], work[2]
        self.sizes, self.packed, self.move, self.zeros = work[3], work[4], work[5], work[6]
        self.margins, self.goals = work[7:9], work[9:11]
        self.edges, self.rates = work[11:13], work[13:15]

    def start(self):
        """Take on the system's vectors. Intervals widen unevenly, so that they do not tie."""
        cdef Py_ssize_t k, end
        fill(&self.z[0], 0, self.total)
        self.solve(2)
        for end in range(2):
            for k in range(self.total):
                self.margins[end, k] = fabs(self.goals[end, k]) * (1 + k * 0.618034 % 1)

    def step(self):
        """Shrink the intervals until one binds, and pivot on it."""
        cdef Py_ssize_t k, end, first = -1
        cdef double share = 2, now, goal
        cdef int side = 0
        for end in range(2):
            for k in range(self.total):
                now, goal = self.margins[end, k], self.goals[end, k]
                if goal < 0 and now < share * (now - goal):
                    share, first, side = now / (now - goal), k, 2 * end - 1
        if first < 0:
            if not self.is_polished:
                self.solve(1)
            return OPTIMAL
        for end in range(2):
            for k in range(self.total):
                now = self.margins[end, k]
                if now < INFINITY:
                    self.margins[end, k] = max(now + share * (self.goals[end, k] - now), 0)
        if self.size + 2 > self.inverse.shape[0] or not self.pivot(first, side):
            return STUCK
        self.solve(0)
        return PIVOTED

    cdef inline double limit(self, Py_ssize_t k) noexcept:
        """Where k is held. Without that limit it is near zero, and its multiplier must vanish."""
        cdef double limit = self.low[k] if self.sides[k] < 0 else self.high[k]
        return limit if fabs(limit) < INFINITY else min(max(self.low[k], 0), self.high[k])

    cdef inline (double, double) interval(self, Py_ssize_t k) noexcept:
        if not self.sides[k]:
            return self.low[k], self.high[k]
        cdef double rises = INFINITY if self.limit(k) == self.low[k] else 0
        cdef double falls = INFINITY if self.limit(k) == self.high[k] else 0
        return (-falls, rises) if k < self.n else (-rises, falls)

    cdef solve(self, int full_rounds):
        """Iterative refinement, which later leaves alone the lines that are met to rounding."""
        cdef Py_ssize_t k, p, done
        cdef double value, noise, low, high
        cdef bint is_rough
        self.is_polished = full_rounds > 0
        for k in range(self.total):
            self.offsets[k] = -self.limit(k) if k >= self.n and self.sides[k] else self.costs[k]
            if self.place[k] < 0:
                self.z[k] = self.limit(k) if k < self.n else 0
        for done in range(MAX_ROUNDS):
            self.system.multiply(self.z, self.offsets, self.values, self.sizes)
            is_rough = False
            for p in range(self.size):
                k, self.packed[p] = self.members[p], 0
                if done < full_rounds or fabs(self.values[k]) > 4 * DBL_EPSILON * self.sizes[k]:
                    self.packed[p], is_rough = -self.values[k], True
            if not is_rough:
                break
            self.apply_inverse()
            noise = 0
            for p in range(self.size):
                noise = max(noise, CANCELLED * fabs(self.move[p]) / self.scales[self.members[p]])
            for p in range(self.size):
                k = self.members[p]
                value = self.z[k] + self.move[p]
                self.z[k] = value if fabs(value) > noise * self.scales[k] else 0
        for k in range(self.total):
            value = self.z[k] if self.place[k] >= 0 else self.values[k]
            noise = NOISE * (fabs(value) if self.place[k] >= 0 else self.sizes[k])
            low, high = self.interval(k)
            self.goals[0, k], self.goals[1, k] = value - low + noise, high - value + noise

    cdef inline void apply_inverse(self) noexcept:
        cdef Py_ssize_t size = self.size, stride = self.inverse.shape[1]
        combine(&self.move[0], &self.packed[0], size, &self.inverse[0, 0], stride, size)

    cdef find_edge(self, Py_ssize_t k, int slot):
        """As the complement of k's watched value rises by 1, and the other equations hold."""
        cdef double[::1] edge = self.edges[slot], rates = self.rates[slot]
        cdef Py_ssize_t p
        fill(&edge[0], 0, self.total)
        if self.place[k] < 0:
            edge[k] = 1
            self.system.multiply(edge, self.zeros, rates, self.sizes)
        for p in range(self.size):
            self.packed[p] = -rates[self.members[p]] if self.place[k] < 0 else p == self.place[k]
        self.apply_inverse()
        for p in range(self.size):
            edge[self.members[p]] = self.move[p]
        self.system.multiply(edge, self.zeros, rates, self.sizes)

    cdef inline double tableau(self, Py_ssize_t k, int slot) noexcept:
        """Row k of the symmetric tableau. For a member, the watched value moves against it."""
        return -self.edges[slot, k] if self.place[k] >= 0 else self.rates[slot, k]

    cdef inline double unit(self, Py_ssize_t k) noexcept:
        return 1 / self.scales[k] if self.place[k] >= 0 else self.scales[k]

    cdef bint pivot(self, Py_ssize_t k, int side) except -1:
        """If that alone would leave the members' block singular, exchange k with another."""
        cdef double least = 1 / self.unit(k), drive = -side if k < self.n else side
        cdef double length = INFINITY, rate, margin, a, b, c
        cdef Py_ssize_t j, other = -1
        self.find_edge(k, 0)
        for j in range(self.total):
            least = max(least, fabs(self.tableau(j, 0)) * self.unit(j))
        least, a = MIN_PIVOT * least, self.tableau(k, 0)
        if fabs(a) * self.unit(k) > least:
            self.update(k, k, 1 / a, 0, 0)
            self.toggle(k, side, 0)
            return True
        cdef double* rates = &self.values[0]
        for j in range(self.total):
            rate = rates[j] = drive * self.tableau(j, 0) * (-1 if self.place[j] >= 0 else 1)
            margin = self.margins[rate > 0, j]
            if fabs(rate) * self.unit(j) > least and margin < length * fabs(rate):
                length, other = margin / fabs(rate), j
        if self.sides[k] and self.high[k] - self.low[k] <= length:  # it may just change sides
            length, other = self.high[k] - self.low[k], k
        if length == INFINITY:
            return False
        for j in range(self.total):
            self.margins[0, j] = max(self.margins[0, j] + length * rates[j], 0)
            self.margins[1, j] = max(self.margins[1, j] - length * rates[j], 0)
        if other == k:
            self.sides[k] = 0
            self.toggle(k, 1 if drive > 0 else -1, 0)
            return True
        self.find_edge(other, 1)
        b, c = self.tableau(other, 0), self.tableau(other, 1)
        self.update(k, other, c / (a * c - b * b), -b / (a * c - b * b), a / (a * c - b * b))
        self.toggle(k, side, drive * length)
        self.toggle(other, 1 if rates[other] > 0 else -1, 0)
        return True

    cdef void toggle(self, Py_ssize_t k, int side, double moved) noexcept:
        cdef double low, high, value = moved + (self.limit(k) if self.sides[k] else 0)
        self.sides[k] = 0 if self.sides[k] else side
        low, high = self.interval(k)
        self.margins[0, k], self.margins[1, k] = max(value - low, 0), max(high - value, 0)

    cdef void update(self, Py_ssize_t k, Py_ssize_t other, double a, double b, double c) noexcept:
        """Add ``[u v] [[a, b], [b, c]] [u v]'`` of the edges, as k and `other` join or leave."""
        cdef double* u = &self.packed[0]
        cdef double* v = &self.move[0]
        cdef bint leaves = self.place[k] >= 0, other_leaves = self.place[other] >= 0
        cdef Py_ssize_t p
        self.admit(k)
        self.admit(other)
        for p in range(self.size):
            u[p], v[p] = self.edges[0, self.members[p]], self.edges[other != k, self.members[p]]
        for p in range(self.size):
            axpy(&self.inverse[p, 0], a * u[p] + b * v[p], u, self.size)
            if other != k:
                axpy(&self.inverse[p, 0], b * u[p] + c * v[p], v, self.size)
        if leaves:
            self.dismiss(k)
        if other_leaves and other != k:
            self.dismiss(other)

    cdef void admit(self, Py_ssize_t k) noexcept:
        cdef Py_ssize_t p, last = self.size
        if self.place[k] < 0:
            self.members[last], self.place[k], self.size = k, last, last + 1
            for p in range(self.size):
                self.inverse[p, last] = self.inverse[last, p] = 0

    cdef void dismiss(self, Py_ssize_t k) noexcept:
        """The last member fills the gap."""
        cdef Py_ssize_t p, gap = self.place[k], last = self.size - 1
        copy(&self.inverse[gap, 0], &self.inverse[last, 0], self.size)
        for p in range(last):
            self.inverse[p, gap] = self.inverse[p, last]
        self.members[gap], self.place[self.members[last]] = self.members[last], gap
        self.place[k], self.size = -1, last
