# rounding: any order
"""The sweeps of dual coordinate descent, which `svm/linear/descent.py` explains."""

from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport int64_t, uint64_t

from psvopt._native.rows cimport Row, Rows, row_at, rows_in
from psvopt._native.simd cimport axpy, dot

cdef extern from *:
    """
    #ifndef __GNUC__
    #define __builtin_prefetch(address) ((void)0)
    #endif
    """
    void prefetch "__builtin_prefetch" (const void* address) nogil

cdef double MOMENTUM = 0.35  # from about 0.65, sweeps in random order diverge
cdef double GAIN = 0.25  # the share of their way that centres go; with all of it they circle

cdef enum:  # the columns of `entries`, which fill one line of the cache
    SIGN, COST, TARGET, SQUARE, ALPHA, MOVE, BEFORE_LEAP, AFTER_LEAP
    SWEEPS_A_LEAP = 5
    LEAPS_TO_WAIT = 12  # an easy problem is solved sooner without them


cdef class Descent:
    """It changes ``model = (w, b)`` and the entries' multipliers in place.

    The weight of each `large` column is held near a centre, and goes with it by `carry`.
    """

    cdef object arrays
    cdef Rows X
    cdef double[:, ::1] entries
    cdef double[::1] model, carry, centres
    cdef int64_t[::1] large
    cdef double rho, rise  # of the dual, since the last leap began
    cdef uint64_t random
    cdef Py_ssize_t count, sweeps, leaps
    cdef readonly double surplus, drift, motion

    def __init__(self, arrays, count, entries, model, rho, large, carry):
        self.arrays, self.X, self.count, self.rho = arrays, rows_in(arrays), count, rho
        self.entries, self.model, self.large, self.carry = entries, model, large, carry
        self.centres, self.leaps = 0 * carry, -LEAPS_TO_WAIT

    def run(self, int64_t[::1] active, double goal, Py_ssize_t most):
        """Sweep until the active entries' gap is at most `goal`, or `most` times."""
        cdef Py_ssize_t size = active.shape[0]
        cdef double gap, worst = INFINITY
        with nogil:
            for _ in range(most):
                self.sweeps += 1
                if self.sweeps % SWEEPS_A_LEAP == 0:
                    self._leap(&active[0], size)
                self._shuffle(&active[0], size)
                size, gap, worst = self._sweep(&active[0], size, worst)
                self._move_centres()
                if gap + fabs(self.surplus) + self.drift <= goal or worst == 0 == self.drift:
                    break
                worst += SWEEPS_A_LEAP * self.motion

    cdef void _shuffle(self, int64_t* active, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t i, j
        for i in range(1, size):
            self.random = self.random * 6364136223846793005ULL + 1
            j = ((self.random >> 32) * (i + 1)) >> 32
            active[i], active[j] = active[j], active[i]

    cdef (Py_ssize_t, double, double) _sweep(
        self, int64_t* active, Py_ssize_t size, double limit
    ) noexcept nogil:
        """How many entries stay active, their gap, and the worst error of a margin.

        An entry leaves if its margin holds it at a bound by more than `limit`.
        """
        cdef double* own
        cdef double gap = 0, worst = 0, lack, alpha, cost
        cdef Py_ssize_t kept = 0, place, i
        for place in range(size):
            self._prefetch(active[min(place + 2, size - 1)])
            i = active[place]
            own, lack = &self.entries[i, 0], self._lack(i)
            alpha, cost = own[<int>ALPHA], own[<int>COST]
            if (alpha == 0 and lack < -limit) or (alpha == cost and lack > limit):
                continue
            active[kept], kept, gap = i, kept + 1, gap + (cost * (lack > 0) - alpha) * lack
            own[<int>MOVE] = lack / (own[<int>SQUARE] + self.rho) + MOMENTUM * own[<int>MOVE]
            self._move(i, own[<int>MOVE], lack)
            own[<int>MOVE] *= 0 < own[<int>ALPHA] < cost
            worst = max(worst, fabs(lack) * (own[<int>ALPHA] != alpha))
        return kept, gap, worst

    cdef void _leap(self, int64_t* active, Py_ssize_t size) noexcept nogil:
        """Nesterov's extrapolation, which starts afresh if the sweeps undid it or the dual fell."""
        cdef double* own
        cdef double along = 0, share, alpha
        cdef Py_ssize_t i
        for i in active[:size]:
            own = &self.entries[i, 0]
            alpha = own[<int>ALPHA]
            along += (alpha - own[<int>AFTER_LEAP]) * (alpha - own[<int>BEFORE_LEAP])
        self.leaps = self.leaps + 1 if min(along, self.rise) >= 0 or self.leaps < 0 else 0
        self.rise = 0
        share = self.leaps / (self.leaps + 3.0) if self.leaps > 0 else 0
        for i in active[:size]:
            own = &self.entries[i, 0]
            alpha = own[<int>ALPHA]
            if share > 0 and 0 < alpha < own[<int>COST]:
                self._move(i, share * (alpha - own[<int>BEFORE_LEAP]), self._lack(i))
            own[<int>BEFORE_LEAP], own[<int>AFTER_LEAP] = alpha, own[<int>ALPHA]

    cdef void _move_centres(self) noexcept nogil:
        """That costs the gap about `drift`, and moves a margin by about `motion`."""
        cdef double* weight
        cdef double change
        self.model[self.X.width] += self.rho * self.surplus * (GAIN if self.large.shape[0] else 1)
        self.drift, self.motion = 0, fabs(self.rho * self.surplus)
        for k in range(self.large.shape[0]):
            weight = &self.model[self.large[k]]
            change = weight[0] - self.centres[k]
            self.centres[k] += GAIN * change
            weight[0] += GAIN * change * self.carry[k]
            self.drift += fabs(change * weight[0])
            self.motion += fabs(change) * sqrt(self.rho)

    cdef inline double _lack(self, Py_ssize_t i) noexcept nogil:
        cdef double score = _product(self._row(i), &self.model[0]) + self.model[self.X.width]
        return self.entries[i, <int>TARGET] - self.entries[i, <int>SIGN] * score

    cdef inline void _move(self, Py_ssize_t i, double step, double lack) noexcept nogil:
        """Entry i's multiplier, as far as its bounds allow, and the model with it."""
        cdef double* own = &self.entries[i, 0]
        cdef double alpha = min(max(own[<int>ALPHA] + step, 0.0), own[<int>COST])
        step, own[<int>ALPHA] = own[<int>SIGN] * (alpha - own[<int>ALPHA]), alpha
        if step != 0:
            _add(&self.model[0], step, self._row(i))
            self.model[self.X.width] += self.rho * step
            self.surplus += step
            self.rise += step * (own[<int>SIGN] * lack - step * (own[<int>SQUARE] + self.rho) / 2)

    cdef inline void _prefetch(self, Py_ssize_t i) noexcept nogil:
        """In random order, the processor cannot guess the next row."""
        cdef Row row = self._row(i)
        cdef Py_ssize_t k
        prefetch(&self.entries[i, 0])
        for k in range(0, min(row.count, 128) if row.columns != NULL else 0, 8):
            prefetch(row.values + k)
            prefetch(row.columns + k)

    cdef inline Row _row(self, Py_ssize_t i) noexcept nogil:
        return row_at(self.X, i - self.count * (i >= self.count))


cdef inline double _product(Row row, const double* w) noexcept nogil:
    cdef double total = 0
    if row.columns == NULL:
        return dot(row.values, w, row.count)
    for k in range(row.count):
        total += row.values[k] * w[row.columns[k]]
    return total


cdef inline void _add(double* w, double factor, Row row) noexcept nogil:
    if row.columns == NULL:
        axpy(w, factor, row.values, row.count)
    else:
        for k in range(row.count):
            w[row.columns[k]] += factor * row.values[k]
