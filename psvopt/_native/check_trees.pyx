# instructions: plain
"""The walk through a tree of proofs/integer/trees.py, and its leaves in floats."""

from cpython.exc cimport PyErr_CheckSignals
from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport fabs, floor
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t

import numpy as np


cdef class Walk:
    """Visits the leaves in turn, and keeps `lower` and `upper` at the limits that hold there.

    The caller has made sure that the steps form a tree, and that every index is in range.
    """

    cdef const int64_t[::1] line_starts, starts
    cdef const int32_t[::1] columns, weighted
    cdef const double[::1] entries, multipliers
    cdef double[::1] lower, upper, sums, sizes
    cdef int64_t[::1] support
    cdef Py_ssize_t count, combined, crossed

    def __init__(self, lines, multipliers, lower, upper):
        self.line_starts, self.starts = (it.indptr.astype(np.int64) for it in (lines, multipliers))
        self.columns = lines.indices.astype(np.int32, copy=False)
        self.weighted = multipliers.indices.astype(np.int32, copy=False)
        self.entries, self.multipliers = lines.data, multipliers.data
        self.lower, self.upper, self.crossed = lower, upper, np.count_nonzero(lower > upper)
        self.sums, self.sizes = np.zeros((2, lines.shape[1]))
        self.support, self.count, self.combined = np.empty(lines.shape[1], np.int64), 0, -1

    def leaves(
        self,
        const int8_t[::1] signs,
        const int32_t[::1] indices,
        const double[::1] values,
        const uint8_t[::1] is_whole,
        bint in_floats,
    ):
        """Yield the step of each leaf that floats do not settle."""
        cdef Py_ssize_t step, branch, k
        cdef double value
        path = []  # of each open branch: its step, the limits before it, and which child is on
        for step in range(signs.shape[0]):
            if signs[step]:
                k = indices[step]
                path.append((step, self.lower[k], self.upper[k], False))
                self.narrow(k, signs[step], values[step])
                continue
            PyErr_CheckSignals()
            if not (self.crossed or in_floats and indices[step] >= 0 and self.holds(indices[step])):
                yield step
            while path:
                branch, lower, upper, is_second = path.pop()
                k, value = indices[branch], values[branch]
                self.limit(k, lower, upper)
                if not is_second:
                    if is_whole[k] and value == floor(value) and fabs(value) < 2.0**52:
                        value += signs[branch]
                    self.narrow(k, -signs[branch], value)
                    path.append((branch, lower, upper, True))
                    break

    cdef void narrow(self, Py_ssize_t k, int sign, double value) noexcept:
        if sign > 0:
            self.limit(k, self.lower[k], min(self.upper[k], value))
        else:
            self.limit(k, max(self.lower[k], value), self.upper[k])

    cdef void limit(self, Py_ssize_t k, double lower, double upper) noexcept:
        self.crossed += (lower > upper) - (self.lower[k] > self.upper[k])
        self.lower[k], self.upper[k] = lower, upper

    cdef bint holds(self, Py_ssize_t leaf) noexcept:
        """Whether the weighted lines demand more than the variables' bounds allow.

        A sum of n products errs by under n + 2 half epsilons of their sizes, with the reading of
        each factor as a decimal, or as any number that rounds to it. Whole epsilons leave room for
        the rounding of these bounds, and DBL_MIN in each size for an underflow. An overflow ends
        in infinity or NaN, which fail.
        """
        cdef Py_ssize_t first = self.starts[leaf], end = self.starts[leaf + 1], e, j, k
        cdef Py_ssize_t terms = end - first
        cdef double gain = 0, size = 0, term, error, high, low
        self.combine(leaf)
        for e in range(first, end):
            k, term = self.weighted[e], self.multipliers[e]
            term *= self.lower[k] if term > 0 else self.upper[k]
            gain, size = gain + term, size + fabs(term) + DBL_MIN
        for e in range(self.count):
            # The true sum is within the error, and its product is largest at one end of the range.
            j = self.support[e]
            error = (end - first + 4) * DBL_EPSILON * self.sizes[j]
            high = self.upper[j] * (self.sums[j] + (error if self.upper[j] > 0 else -error))
            low = self.lower[j] * (self.sums[j] + (error if self.lower[j] > 0 else -error))
            if high != high or low != low:
                return False
            term = max(high, low)
            gain, size, terms = gain - term, size + fabs(term) + DBL_MIN, terms + (term != 0)
        return gain > (terms + 4) * DBL_EPSILON * size

    cdef void combine(self, Py_ssize_t leaf) noexcept:
        """Add up the weighted lines, unless the last leaf had the same multipliers."""
        cdef Py_ssize_t e, f, j, k
        cdef double term
        if leaf == self.combined:
            return
        for e in range(self.count):
            self.sums[self.support[e]] = self.sizes[self.support[e]] = 0
        self.count, self.combined = 0, leaf
        for e in range(self.starts[leaf], self.starts[leaf + 1]):
            k = self.weighted[e]
            for f in range(self.line_starts[k], self.line_starts[k + 1]):
                j, term = self.columns[f], self.multipliers[e] * self.entries[f]
                if self.sizes[j] == 0:
                    self.support[self.count] = j
                    self.count += 1
                self.sums[j] += term
                self.sizes[j] += fabs(term) + DBL_MIN
