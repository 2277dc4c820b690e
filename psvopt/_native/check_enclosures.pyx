# instructions: avx2
"""An enclosure of the exact solution of a QP's KKT equations (Rump, "Verification Methods").

With K = [[Q, A'], [A, 0]] and z = (x, -duals), line k of K gives a column's reduced cost or a row's
activity. The *members* are the free columns and the active rows: their lines are equations, and
their entries of z the unknowns. Every float stands for a decimal within EPSILON / 2 of its size.
"""

cimport cython
from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY, fabs

from psvopt._native.error_free cimport two_product, two_sum
from psvopt._native.simd cimport axpy, combine, fill

import numpy as np

from psvopt._native.check_sums import allowances

# Vectors are multiplied by this, which is exact. Subnormal numbers would be slow and coarse.
LIFT = 2.0**400
cdef double lift = LIFT
cdef double FLOOR = DBL_MIN * LIFT  # added to a size, it covers a subnormal number's decimal
cdef double ROUNDING = 3 * DBL_EPSILON
cdef double SAFELY = 1 + 1e-6  # more than the rounding in a sum of 2**31 positive terms
# No theorem needs these two. They keep a certificate near enough for `check` to complete it.
cdef double MAX_RESIDUAL = 1e-13, MAX_RADIUS = 1e-7


@cython.final
cdef class System:
    """K in CSR form, with the lifted costs and limits of the columns and then the rows."""

    cdef const int[::1] starts, indices
    cdef const double[::1] entries
    cdef readonly Py_ssize_t n, total
    cdef readonly double[::1] costs, low, high

    def __init__(self, K, n):
        self.starts, self.indices = K.indptr.astype(np.intc), K.indices.astype(np.intc)
        self.entries, self.n, self.total = K.data, n, K.shape[0]
        self.costs, self.low, self.high = np.zeros((3, self.total))

    def load(self, problem):
        """A limit that overflows is beyond every value that can pass."""
        put(self.costs[: self.n], problem.c, problem.sign * lift)
        put(self.low[: self.n], problem.lower, lift)
        put(self.high[: self.n], problem.upper, lift)
        put(self.low[self.n :], problem.row_lower, lift)
        put(self.high[self.n :], problem.row_upper, lift)

    cpdef multiply(self, double[::1] z, double[::1] offsets, double[::1] out, double[::1] sizes):
        """``K z + offsets``, by Ogita, Rump and Oishi's Dot2: within EPSILON / 2 of its size.

        So are the decimals of the entries, of z and of the offset. `ROUNDING` leaves room for the
        terms of second order, and `FLOOR` for underflow.
        """
        cdef double value, lost, size, a, x, term, error, more
        cdef Py_ssize_t k, at
        for k in range(self.total):
            value, lost, size = offsets[k], 0, fabs(offsets[k]) + FLOOR
            for at in range(self.starts[k], self.starts[k + 1]):
                a, x = self.entries[at], z[self.indices[at]]
                if x != 0:
                    term, error = two_product(a, x)
                    value, more = two_sum(value, term)
                    lost += error + more
                    size += (fabs(a) + DBL_MIN) * (fabs(x) + FLOOR)
            out[k], sizes[k] = value + lost, size


@cython.final
cdef class Enclosure:
    """Any `inverse` R and any `weights` will do: poor ones prove nothing.

    Let B be the members' block of K. If G = |I - R'B| at most halves the weights, B is regular.
    An error e with the residual r then has |e| <= |R'||r| + G|e|, and so, in the weighted maximum
    norm, |e| <= |R'||r| + 2 G weights norm(|R'||r|).
    """

    cdef readonly System system
    cdef Py_ssize_t[::1] members, place
    cdef double[:, ::1] magnitudes  # |R|
    cdef double[::1] weights, images  # the second is at least G times the first
    cdef double[::1] z, offsets, values, sizes, radii, errors, spread
    cdef readonly double contraction  # at least the weighted norm of G

    def __init__(self, System system not None, members, const double[:, :] inverse, weights):
        cdef Py_ssize_t size = len(members), p, q, k, at
        place = np.full(system.total, -1, np.intp)
        place[members] = np.arange(size)
        if (inverse.shape[0], inverse.shape[1], np.count_nonzero(place >= 0)) != (size,) * 3:
            raise ValueError("the inverse does not fit the members")
        self.system, self.members, self.place = system, np.array(members, np.intp), place
        self.weights = np.clip(weights[members], 1e-100, 1e100)
        cdef double[:, ::1] work = np.zeros((8, system.total + 1)), R = np.array(inverse, order="C")
        self.z, self.offsets, self.values, self.sizes = work[0], work[1], work[2], work[3]
        self.radii, self.errors, self.spread, self.images = work[4], work[5], work[6], work[7]
        cdef double* line = &self.spread[0]
        cdef double* images = &self.images[0]
        cdef double terms, weight
        for p in range(size):  # B is symmetric, so row p of BR - I is column p of R'B - I
            k, terms, weight = self.members[p], 0, self.weights[p]
            fill(line, 0, size)
            for at in range(system.starts[k], system.starts[k + 1]):
                q = self.place[system.indices[at]]
                if q >= 0:
                    axpy(line, system.entries[at], &R[q, 0], size)
                    terms += (fabs(system.entries[at]) + DBL_MIN) * self.weights[q]
            line[p] -= 1
            # A sum of so many products errs by `size` EPSILON / 2, and the decimals by one more.
            terms = (size + 2) * DBL_EPSILON * terms + DBL_MIN
            for q in range(size):
                images[q] += weight * fabs(line[q]) + terms * fabs(R[p, q])
        self.magnitudes = np.abs(R, np.asarray(R))
        for p in range(size):  # the last term covers underflow, given the range of the weights
            images[p] = SAFELY * images[p] + DBL_EPSILON * self.weights[p]
        self.contraction = (np.asarray(self.images)[:size] / self.weights).max(initial=0)

    def proof(self, problem, x, duals):
        """``exact`` if the solution near these floats has every sign of an optimum.

        ``nearby`` if a rounded side had to move for that, and None if a sign is in doubt.
        """
        cdef System s = self.system
        cdef Py_ssize_t k, at
        cdef double z, value, radius, low, high
        cdef bint holds, has_moved = False
        s.load(problem)
        put(self.z[: s.n], x, lift)
        put(self.z[s.n : s.total], duals, -problem.sign * lift)
        if not (self.contraction < 0.5 and self.enclose(s)):
            return None
        self.find_exact(s, 0)
        self.find_exact(s, 2)
        for k in range(s.total):
            z, value, radius = self.z[k], self.values[k], self.radii[k]
            low, high = s.low[k], s.high[k]
            if self.place[k] < 0:
                radius = self.radius_of_line(s, k)
                if k >= s.n:  # a row with no dual
                    holds = z == 0 and is_within(value, radius, low, high)
                elif low == high or value == radius == 0:  # a column that is its float's decimal
                    holds = low <= z <= high
                else:
                    holds = fabs(value) > radius and z == (low if value > 0 else high)
            elif k >= s.n:  # an active row
                holds = low == high or fabs(z) > radius or radius == 0
            else:  # a free column
                holds = is_within(z, radius, low, high)
                if not holds and low <= z <= high and (at := self.fixing_row(s, k)) > 0:
                    holds, has_moved = True, has_moved or self.values[at] != 0
            if not (holds and low <= high and self.sizes[k] + fabs(z) < 1e300):
                return None
        return "nearby" if has_moved else "exact"

    cdef bint enclose(self, System s) except -1:
        """Fill in the radii. The sign of an active row's dual names its side."""
        cdef Py_ssize_t size = self.members.shape[0], p, k
        cdef double norm = 0, largest = 0
        for k in range(s.total):
            self.offsets[k] = s.costs[k]
            if k >= s.n and self.place[k] >= 0:
                is_low = self.z[k] < 0 or (self.z[k] == 0 and s.high[k] == INFINITY)
                self.offsets[k] = -s.low[k] if is_low else -s.high[k]
        s.multiply(self.z, self.offsets, self.values, self.sizes)
        for p in range(size):
            k = self.members[p]
            self.errors[p] = fabs(self.values[k]) + ROUNDING * self.sizes[k]
            if not fabs(self.values[k]) <= MAX_RESIDUAL * self.sizes[k] < 1e300:
                return False
        combine(&self.spread[0], &self.errors[0], size, &self.magnitudes[0, 0], size, size)
        for p in range(size):
            self.spread[p] += DBL_MIN
            norm = max(norm, self.spread[p] / self.weights[p] + DBL_MIN)
            largest = max(largest, (fabs(self.z[self.members[p]]) + FLOOR) / self.weights[p])
        for p in range(size):
            self.radii[self.members[p]] = SAFELY * (self.spread[p] + 2 * self.images[p] * norm)
        return norm <= MAX_RADIUS * largest < 1e300

    cdef void find_exact(self, System s, int most_terms) noexcept:
        """Take the radius from unknowns that are their floats' decimals, since these may tie.

        Some equations plainly hold at the floats: they have no term, or two that cancel. They are
        independent, so if they are as many as the unknowns in them, they have no other solution.
        """
        cdef Py_ssize_t size = self.members.shape[0], surplus = 0, p, q, k, at
        cdef double* is_met = &self.errors[0]
        fill(is_met, 0, size)
        for p in range(size):
            k = self.members[p]
            if self.values[k] == 0 and self.plain_terms(s, k) <= most_terms:
                surplus -= 1
                for at in range(s.starts[k], s.starts[k + 1]):
                    q = self.place[s.indices[at]]
                    if q >= 0 and not is_met[q]:
                        is_met[q], surplus = 1, surplus + 1
        for p in range(size):
            if is_met[p] and not surplus:
                self.radii[self.members[p]] = 0

    cdef int plain_terms(self, System s, Py_ssize_t k) noexcept:
        """How many terms are not zero. 3 stands for more, and for a factor that is not 1 or -1."""
        cdef int count = self.offsets[k] != 0
        cdef Py_ssize_t at
        for at in range(s.starts[k], s.starts[k + 1]):
            if self.z[s.indices[at]] != 0:
                count += 1
                if count > 2 or fabs(s.entries[at]) != 1:
                    return 3
        return count

    cdef double radius_of_line(self, System s, Py_ssize_t k) noexcept:
        """0 if its value is its float's decimal. Otherwise `FLOOR` covers what underflows here."""
        cdef double radius = ROUNDING * self.sizes[k]
        cdef bint is_exact = self.plain_terms(s, k) <= (2 if self.values[k] == 0 else 1)
        cdef Py_ssize_t at
        for at in range(s.starts[k], s.starts[k + 1]):
            radius += (fabs(s.entries[at]) + DBL_MIN) * self.radii[s.indices[at]]
            is_exact &= self.radii[s.indices[at]] == 0
        return 0 if is_exact else SAFELY * radius

    cdef Py_ssize_t fixing_row(self, System s, Py_ssize_t column) except -1:
        """An equation ``x = side`` that makes a column the decimal of its float, or else 0.

        A controller's first state is fixed so, and may be on a limit. If the side moves to the
        float, the residual only shrinks, so the radii hold.
        """
        cdef Py_ssize_t at, k
        for at in range(s.starts[column], s.starts[column + 1]):
            k = s.indices[at]
            if k >= s.n and s.starts[k + 1] - s.starts[k] == 1 and fabs(s.entries[at]) == 1:
                if self.place[k] >= 0 and s.low[k] == s.high[k]:
                    move = lift * allowances(np.array([s.low[k] / lift]), 0.0)[0]
                    miss = fabs(self.values[k])
                    if miss == 0 or miss + ROUNDING * self.sizes[k] < move:
                        return k
        return 0


cdef inline bint is_within(double value, double radius, double low, double high) noexcept:
    """A limit's size is at most the value's and the distance, which bounds its decimal's error."""
    if radius == 0:  # decimals are in the order of their floats
        return low <= value <= high
    cdef double margin = SAFELY * (radius + DBL_EPSILON * (fabs(value) + FLOOR))
    return value - low > margin and high - value > margin and margin < 1e300


cdef put(double[::1] target, const double[:] source, double factor):
    cdef Py_ssize_t k
    if source.shape[0] != target.shape[0]:
        raise ValueError("the shapes differ")
    for k in range(source.shape[0]):
        target[k] = factor * source[k]
