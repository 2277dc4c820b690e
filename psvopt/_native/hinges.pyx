# rounding: any order
"""The linear trainer's passes over the rows, and the pivots of its crossover.

A row's distance from its margin is in units of how far an error of the model would move it, so
that a row far from the others counts as near.
"""

from libc.math cimport fabs, sqrt
from libc.stdint cimport int8_t, int64_t, uint8_t

from psvopt._native.rows cimport Row, Rows, column, entry, row_at, rows_in
from psvopt._native.simd cimport axpy, dot

cdef enum:
    RUN = 240  # rows whose scores stay in the nearest cache


cdef class Passes:
    """Over rows that are seen from `origin`. `precisions` weigh the columns in a row's unit.

    `count` rows may have twice as many entries, as in `Dual`.
    """

    cdef object arrays
    cdef Rows X
    cdef Py_ssize_t count
    cdef const int8_t[::1] signs
    cdef const double[::1] costs, targets, origin, precisions

    def __init__(self, arrays, count, signs, costs, targets, origin, precisions):
        self.arrays, self.X, self.signs, self.costs = arrays, rows_in(arrays), signs, costs
        self.targets, self.origin, self.precisions, self.count = targets, origin, precisions, count

    def score(
        self, Py_ssize_t first, Py_ssize_t end, const double[::1] model, double smoothing,
        float[::1] distances, double[::1] total,
    ):
        """The rows' distances. With `smoothing`, `total` gets their loss's descent, then the loss.

        The smoothed hinge is a parabola for the rows within that distance of their margins. A run
        of rows goes through one stage after another, so that no branch waits for a square root.
        """
        cdef double scores[RUN]
        cdef double units[RUN]
        cdef double found[RUN]
        cdef double pulls[RUN]
        cdef int places[RUN + 1]
        cdef double loss = 0, share, cost
        cdef Py_ssize_t run = first, count, near, r, place, at
        with nogil:
            while run < end:
                count, at = min(RUN, end - run), run
                self._measure(run, count, &model[0], scores, units)
                for r in range(count):
                    units[r], pulls[r] = sqrt(units[r]), 0
                while at < self.signs.shape[0]:
                    for r in range(count):
                        found[r] = self.signs[at + r] * scores[r] - entry(self.targets, at + r)
                    for r in range(count):
                        found[r] /= units[r]
                        distances[at + r] = <float>found[r]
                    for r in range(count if smoothing > 0 else 0):
                        share = min(max(0.5 - found[r] * (0.5 / smoothing), 0.0), 1.0)
                        cost = self.costs[at + r] if self.costs.shape[0] > 1 else self.costs[0]
                        pulls[r] += cost * share * self.signs[at + r]
                        share = smoothing * share**2 + max(-found[r] - smoothing, 0.0)
                        loss += cost * units[r] * share
                    at += self.count
                near = 0
                for r in range(count):
                    places[near], near = r, near + (pulls[r] != 0)
                for place in range(near):
                    self._add_row(&total[0], pulls[places[place]], run + places[place])
                run += RUN
        total[self.X.width + 1] = loss

    def weigh(self, const int64_t[::1] rows, double stride, double[:, ::1] block):
        """Fill `block` with ``(x, 1) * sqrt(cost / unit)``. Returns its rows and ``cost @ unit``.

        About one row in `stride` stands for the others, but one far from them only for itself.
        """
        cdef double total = 0, credit = 0.5, chance, unit, cost
        cdef Py_ssize_t filled = 0, place, i
        with nogil:
            for place in range(rows.shape[0]):
                i = rows[place] - self.count * (rows[place] >= self.count)
                self._measure(i, 1, &block[filled, 0], &cost, &unit)
                chance = min(unit / (2 * stride), 1.0) if stride > 1 else 1.0
                credit += chance
                if credit >= 1:
                    cost, unit = entry(self.costs, rows[place]) / chance, sqrt(unit)
                    self._add_row(&block[filled, 0], sqrt(cost / unit), i)
                    total, credit, filled = total + cost * unit, credit - 1, filled + 1
        return filled, total

    def add_sizes(self, Py_ssize_t first, Py_ssize_t end, double[:, ::1] totals):
        """Each column's sum of absolute values, and of squares."""
        cdef Py_ssize_t i, k
        cdef double x
        cdef Row row
        with nogil:
            for i in range(first, end):
                row = row_at(self.X, i)
                for k in range(row.count):
                    x = row.values[k] - self.origin[column(row, k)]
                    totals[0, column(row, k)] += fabs(x)
                    totals[1, column(row, k)] += x * x

    def add_up(
        self, Py_ssize_t first, Py_ssize_t end, const uint8_t[::1] sides,
        const uint8_t[::1] in_band, double[:, ::1] totals,
    ):
        """Each group's sum of ``cost * (x, 1, target)``, without the rows of the band."""
        cdef Py_ssize_t i, at
        cdef double* total
        cdef double cost
        with nogil:
            for i in range(first, end):
                at = i
                while at < self.signs.shape[0]:
                    if not in_band[at]:
                        total = &totals[2 * sides[at] + (self.signs[at] > 0), 0]
                        cost = entry(self.costs, at)
                        self._add_row(total, cost, i)
                        total[self.X.width + 1] += cost * entry(self.targets, at)
                    at += self.count

    def judge(
        self, const uint8_t[::1] sides, const float[::1] distances, const double[::1] shares,
        uint8_t[::1] violates, uint8_t[::1] supports,
    ):
        """Whether the share of its cost that a row has from its group is at odds with its side."""
        cdef Py_ssize_t i
        cdef double share, distance
        with nogil:
            for i in range(sides.shape[0]):
                share, distance = shares[2 * sides[i] + (self.signs[i] > 0)], distances[i]
                supports[i] = share > 0
                violates[i] = (distance < -1e-11) & (share < 1) | (distance > 1e-11) & (share > 0)

    cdef inline void _measure(
        self, Py_ssize_t first, Py_ssize_t count, const double* w, double* scores, double* squares
    ) noexcept nogil:
        """Dense rows go in threes, since starting a loop costs as much as a short row does."""
        cdef Py_ssize_t width = self.X.width, r, j, k
        cdef Py_ssize_t grouped = count - count % 3 if self.X.starts == NULL else 0
        cdef const double* origin = &self.origin[0]
        cdef const double* precisions = &self.precisions[0]
        cdef const double* one
        cdef double a, b, c, p, q, s, x, y, z
        cdef Row row
        for r in range(0, grouped, 3):
            one = self.X.values + (first + r) * width
            a = b = c = w[width]
            p = q = s = 1
            for j in range(width):
                x, y = one[j] - origin[j], one[width + j] - origin[j]
                z = one[2 * width + j] - origin[j]
                a, p = a + x * w[j], p + x * x * precisions[j]
                b, q = b + y * w[j], q + y * y * precisions[j]
                c, s = c + z * w[j], s + z * z * precisions[j]
            scores[r], scores[r + 1], scores[r + 2] = a, b, c
            squares[r], squares[r + 1], squares[r + 2] = p, q, s
        for r in range(grouped, count):
            row, a, p = row_at(self.X, first + r), w[width], 1
            for k in range(row.count):
                j = column(row, k)
                x = row.values[k] - origin[j]
                a, p = a + x * w[j], p + x * x * precisions[j]
            scores[r], squares[r] = a, p

    cdef inline void _add_row(self, double* total, double factor, Py_ssize_t i) noexcept nogil:
        cdef Row row = row_at(self.X, i)
        cdef const double* origin = &self.origin[0]
        for k in range(row.count):
            total[column(row, k)] += factor * (row.values[k] - origin[column(row, k)])
        total[self.X.width] += factor


def push(
    const double[:, ::1] Z, const double[::1] costs, Py_ssize_t first, Py_ssize_t end,
    double[::1] alpha, int64_t[::1] basis, double[:, ::1] inverse, double[::1] shares, double tiny,
):
    """Each multiplier moves to its nearer bound, unless one of the basis meets a bound first.

    The basis makes up for the move. A place of -1 in it is empty, and can make up for nothing.
    """
    cdef Py_ssize_t size = basis.shape[0], i, j, k, leaving
    cdef double move, pivot, after
    with nogil:
        for i in range(first, end):
            move = -alpha[i] if 2 * alpha[i] < costs[i] else costs[i] - alpha[i]
            leaving, pivot = -1, tiny
            for k in range(size):
                shares[k], j = dot(&inverse[k, 0], &Z[i, 0], size), basis[k]
                if j < 0 and fabs(shares[k]) > pivot:
                    move, leaving, pivot = 0, k, fabs(shares[k])
                elif j >= 0 and fabs(shares[k]) > tiny:
                    after = alpha[j] - move * shares[k]
                    if move != 0 and (after < 0 or after > costs[j]):
                        move, leaving = (alpha[j] - min(max(after, 0), costs[j])) / shares[k], k
            for k in range(size):
                j = basis[k]
                if j >= 0:
                    alpha[j] = min(max(alpha[j] - move * shares[k], 0), costs[j])
            alpha[i] += move
            if leaving >= 0:
                basis[leaving] = i
                for k in range(size):
                    inverse[leaving, k] /= shares[leaving]
                for k in range(size):
                    if k != leaving:
                        axpy(&inverse[k, 0], -shares[k], &inverse[leaving, 0], size)
