# rounding: any order
"""The primal simplex. docs/simplex.md explains the method.

With n columns, *variable* j < n is column j, and variable n + i is the activity of row i.
A *slot* is something that may move on its own: slot j < n is a nonbasic column, and slot n + p is
the p-th tight row. The basic columns follow, so that the other tight rows stay put.
"""

cimport cython
from libc.stdint cimport int8_t, int32_t, int64_t

from psvopt._native.simd cimport axpy, combine, copy, dot, fill

import numpy as np

cpdef enum:  # those of `backends.Outcome`, after two of our own
    NOT_STARTED = -2, PAUSED, UNKNOWN, OPTIMAL, UNBOUNDED, INFEASIBLE, CUTOFF

cdef Py_ssize_t POOL_BYTES = 2**26


@cython.final
@cython.no_gc
cdef class Lines:
    """The rows or the columns of a matrix, end to end. A full line needs no indices."""

    cdef const int64_t[::1] starts
    cdef const int32_t[::1] indices
    cdef const double[::1] values
    cdef readonly Py_ssize_t entries

    def __init__(self, starts, indices, values):
        self.starts, self.indices, self.values, self.entries = starts, indices, values, len(values)


@cython.final
@cython.no_gc
cdef class State:
    """It starts from an empty basis, with each column as near zero as its bounds allow."""

    cdef readonly Lines rows, columns
    cdef readonly Py_ssize_t n, total
    cdef public double[::1] lower, upper  # by variable

    # The basis: k columns and k tight rows, whose square block of the matrix is invertible.
    cdef public Py_ssize_t k
    cdef readonly int32_t[::1] basic, tight
    cdef readonly int32_t[::1] place  # by variable: its position in one of those two lists, or -1
    cdef readonly double[:, ::1] inverse  # row p moves the basic columns so that tight row p rises
    cdef readonly double[::1] weights  # by slot: the squared length of its edge
    cdef readonly double[::1] reduced  # by slot: the objective's slope along its edge

    # The step under way, for a unit rise of the entering slot.
    cdef readonly Py_ssize_t entering
    cdef readonly double[::1] change  # by variable
    cdef double[::1] move  # of the basic columns
    cdef double[::1] pivot_row  # by slot: how fast the leaving variable moves along its edge
    cdef double[::1] overlaps  # by slot: its edge times the entering one
    cdef double[::1] gathered  # scratch
    cdef int32_t[::1] listed  # scratch

    # The point.
    cdef readonly double[::1] value  # by variable
    cdef readonly double[::1] low, high  # the bounds, as perturbed
    cdef readonly int8_t[::1] side  # -1 below its bounds, 1 above them, 0 within
    cdef double[::1] gradient  # of the sum of infeasibilities
    cdef public int64_t steps, infeasible, settlings
    cdef int64_t stalls, reinversions, work
    cdef bint is_perturbed, is_settled, is_fresh

    def __init__(self, Lines rows not None, Lines columns not None, lower, upper):
        self.rows, self.columns, self.lower, self.upper = rows, columns, lower, upper
        self.n, self.total = len(columns.starts) - 1, len(lower)
        cdef Py_ssize_t n = self.n, total = self.total
        cdef Py_ssize_t room = min(n, total - n) + 1  # a pivot may grow the basis, then shrink it
        cdef int32_t[:, ::1] lists = np.full((4, max(room, total)), -1, np.int32)
        self.basic, self.tight, self.place, self.listed = lists[0], lists[1], lists[2], lists[3]
        cdef double[:, ::1] vectors = np.zeros((11, total + 1))
        self.value, self.change = vectors[0, :total], vectors[1, :total]
        self.low, self.high = vectors[2, :total], vectors[3, :total]
        self.weights = vectors[4, :n + room]
        self.reduced, self.pivot_row, self.overlaps = vectors[5], vectors[6], vectors[7]
        self.gradient, self.move, self.gathered = vectors[8], vectors[9], vectors[10]
        self.inverse, self.side = np.zeros((room, room)), np.zeros(total, np.int8)
        self.weights[:] = 1

    def install(self, basic, tight):
        """Make an empty basis into one of as many of these columns and rows as are independent."""
        np.asarray(self.place)[self.n + tight] = WANTED
        columns = np.asarray(basic, np.int32)
        pivot_in(self, columns, len(basic))


include "simplex_basis.pxi"
include "simplex_primal.pxi"


@cython.final
@cython.no_gc
cdef class Batch:
    """Objectives that are solved in turn, each from the best vertex that earlier ones ended on."""

    cdef State s
    cdef const double[:, ::1] objectives
    cdef double cutoff
    cdef Py_ssize_t current
    cdef int8_t[::1] outcomes
    cdef double[:, ::1] points, duals
    cdef int32_t[:, ::1] supports

    # The pool of vertices, a ring.
    cdef Py_ssize_t stored, capacity
    cdef double[:, ::1] vertices  # a column each, so that scoring all of them is vectorised
    cdef double[::1] scores
    cdef int32_t[::1] sizes
    cdef int32_t[:, ::1] basic, tight
    cdef double[:, ::1] tight_values, weights
    cdef double[:, :, ::1] inverses

    def __init__(self, State s not None, objectives, cutoff, outcomes, points, supports, duals):
        count, room = len(objectives), len(s.inverse)
        if objectives.shape != (count, s.n):
            raise ValueError(f"each objective needs {s.n} costs")
        self.s, self.objectives, self.cutoff = s, objectives, cutoff
        self.outcomes, self.points, self.supports, self.duals = outcomes, points, supports, duals
        outcomes[:] = NOT_STARTED
        # Scoring a vertex costs as much as one row does in a step.
        affordable = POOL_BYTES // (8 * (room * room + 2 * len(s.weights)))
        size = self.capacity = max(min(count - 1, 64 + 2 * s.total, affordable), 0)
        if size:
            self.vertices, self.scores = np.empty((s.n, size)), np.empty(size)
            self.basic, self.tight = np.empty((2, size, room), np.int32)
            self.sizes, self.tight_values = np.empty(size, np.int32), np.empty((size, room))
            self.weights, self.inverses = np.empty((size, s.n + room)), np.empty((size, room, room))

    def run(self, int64_t work):
        """Go on until about `work` entries have been touched. True once all are solved."""
        self.s.work = work
        with nogil:
            while self.current < self.objectives.shape[0] and self.solve(self.s, self.current):
                self.current += 1
        return self.current == self.objectives.shape[0]

    cdef bint solve(self, State s, Py_ssize_t q) noexcept nogil:
        cdef const double* cost = &self.objectives[q, 0]
        cdef Py_ssize_t p
        if self.outcomes[q] == NOT_STARTED:
            if q == 0 or s.is_perturbed or s.infeasible:
                settle(s)
            if self.stored and not s.infeasible:
                self.recall(s, self.best_vertex(cost))
            s.steps = s.stalls = s.settlings = s.reinversions = 0
            s.is_fresh = False
        cdef int outcome = iterate(s, cost, self.cutoff, self.objectives.shape[0] == 1)
        self.outcomes[q] = outcome
        if outcome == PAUSED:
            return False
        copy(&self.points[q, 0], &s.value[0], s.n)
        for p in range(s.k if outcome == OPTIMAL else 0):
            self.supports[q, p], self.duals[q, p] = s.tight[p], s.reduced[s.n + p]
        if outcome in (OPTIMAL, CUTOFF) and s.steps and self.capacity:
            self.remember(s, self.stored % self.capacity)
        return True

    cdef Py_ssize_t best_vertex(self, const double* cost) noexcept nogil:
        cdef Py_ssize_t count = min(self.stored, self.capacity), best = 0, i
        cdef double* scores = &self.scores[0]
        combine(scores, cost, self.s.n, &self.vertices[0, 0], self.capacity, count)
        cdef double least = scores[0]
        for i in range(count):
            if scores[i] < least:
                best, least = i, scores[i]
        return best

    cdef void remember(self, State s, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t j, p
        self.stored += 1
        self.sizes[i] = s.k
        for j in range(s.n):
            self.vertices[j, i] = s.value[j]
        for p in range(s.k):
            self.basic[i, p], self.tight[i, p] = s.basic[p], s.tight[p]
            self.tight_values[i, p] = s.value[s.n + s.tight[p]]
            copy(&self.inverses[i, p, 0], &s.inverse[p, 0], s.k)
        copy(&self.weights[i, 0], &s.weights[0], s.weights.shape[0])

    cdef void recall(self, State s, Py_ssize_t i) noexcept nogil:
        cdef Py_ssize_t j, p
        for p in range(s.k):
            s.place[s.basic[p]] = s.place[s.n + s.tight[p]] = -1
        for j in range(s.n):
            s.value[j] = self.vertices[j, i]
        multiply(s, &s.value[0])
        s.k = self.sizes[i]
        for p in range(s.k):
            s.basic[p], s.tight[p] = self.basic[i, p], self.tight[i, p]
            s.place[s.basic[p]] = s.place[s.n + s.tight[p]] = p
            s.value[s.n + s.tight[p]] = self.tight_values[i, p]
            copy(&s.inverse[p, 0], &self.inverses[i, p, 0], s.k)
        copy(&s.weights[0], &self.weights[i, 0], s.weights.shape[0])
