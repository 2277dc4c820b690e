"""The check that a row is a positive combination of its support. proofs/rows/drops.py explains it.

Line 0 of a case is the row itself, with the weight -1, and the support follows. Line 1 is the
*anchor*, a heavy row from which all are measured: large terms that cancel would hide a residual.
Equation e is that of column e, and the last one adds up the weights. Nothing that `invert` and
`solve` compute is trusted: `encloses` bounds the error of whatever they give.
"""

cimport cython
from libc.float cimport DBL_EPSILON as EPSILON
from libc.math cimport INFINITY, fabs, floor, log2, log10, rint
from libc.stdint cimport int8_t, int64_t, uint8_t

from psvopt._native.error_free cimport two_sum
from psvopt._native.simd cimport axpy, copy, dot, fill

import numpy as np

cpdef enum:
    REFUSED, IN_DOUBT, PROVED

cdef double MOVE = 1e-14  # of itself: how far a rounded number may move
cdef double UNDERFLOW = 1e-300  # more than all that a sum of products can lose to it

# These only make the check stricter, or choose what it tries.
cdef double ANCHOR_SHARE = 0.05  # of the heaviest weight
cdef double ROUNDED_ZERO = 1e-11  # of all the weight, or of an equation's largest entry
cdef double MIN_MARGIN = 1e-8  # as a relative change of the differences that would undo the proof
cdef double WIDE_MARGIN = 1e-3
cdef double MAX_CONDITION = 1e9  # at which numbers may still move

cdef double[23] TENS = [float(10**power) for power in range(23)]  # all that floats hold exactly
# Residues of at most 2^25 and a little: a difference of two of their products is exact in floats.
cdef double[32] PRIMES = [2**26 - below for below in (
    5, 27, 45, 87, 101, 107, 111, 117, 125, 135, 143, 155, 171, 195, 197, 203, 215, 231, 267, 285,
    335, 353, 357, 371, 393, 401, 411, 425, 477, 491, 495, 513
)]


@cython.final
@cython.no_gc
cdef class _Case:
    cdef const double[:, ::1] X
    cdef const int8_t[::1] signs
    cdef const int64_t[::1] columns
    cdef const uint8_t[::1] may_move  # by column
    cdef double roundings  # between a value and its float
    cdef bint moves
    cdef Py_ssize_t n, count  # equations, and lines

    # By line.
    cdef int64_t[::1] rows, places, pivots
    cdef double[::1] weights, errors
    cdef double[:, ::1] lines
    cdef double[:, ::1] reduced  # after elimination, and then which mix of lines that is

    # By equation.
    cdef uint8_t[::1] is_fixed  # it has to hold exactly
    cdef double[::1] residual, terms, bound, slack, leak, offsets, scratch
    cdef double[:, ::1] wholes, residues

    def __init__(self, X, signs, columns, roundings, may_move, width):
        self.X, self.signs, self.columns, self.roundings = X, signs, columns, roundings
        self.may_move, self.moves = may_move, may_move.any()
        n = self.n = len(columns) + 1
        self.rows, self.places, self.pivots = np.zeros((3, width + 1), np.int64)
        self.weights, self.errors = np.zeros((2, width + 1))
        self.lines, self.reduced = np.zeros((width + 1, n)), np.zeros((width + 1, n + width + 1))
        self.is_fixed, sums = np.zeros(n, np.uint8), np.zeros((7, n))
        self.residual, self.terms, self.bound, self.slack, self.leak = sums[:5]
        self.offsets, self.scratch = sums[5:]
        self.wholes, self.residues = np.zeros((2, n, width + 1))

    cdef int8_t grade(self, double* weights, Py_ssize_t width) noexcept nogil:
        """Try the support, and then again without the rows whose weights are rounded zeros."""
        cdef int8_t grade = REFUSED
        cdef Py_ssize_t s, before = 0
        cdef double condition
        cdef bint holds
        while 1 < self.count != before:
            self.solve()
            condition = self.condition()
            if condition < INFINITY:
                holds = self.encloses()
                if not holds and self.moves and condition < MAX_CONDITION:
                    self.find_slack()
                    self.invert(ROUNDED_ZERO)
                    holds = self.encloses()
                if holds or grade == REFUSED:
                    fill(weights, 0, width)
                    for s in range(1, self.count):
                        weights[self.places[s]] = self.weights[s]
                if holds:
                    return PROVED
                grade = IN_DOUBT
            before, self.count = self.count, 1
            for s in range(1, before):
                if self.weights[s] > ROUNDED_ZERO * self.terms[self.n - 1]:
                    self.swap(s, self.count)
                    self.count += 1
        return grade

    cdef inline void swap(self, Py_ssize_t s, Py_ssize_t t) noexcept nogil:
        self.rows[s], self.rows[t] = self.rows[t], self.rows[s]
        self.places[s], self.places[t] = self.places[t], self.places[s]

    cdef inline double value(self, Py_ssize_t s, Py_ssize_t e) noexcept nogil:
        return self.X[self.rows[s], self.columns[e]]

    cdef inline double side(self, Py_ssize_t s) noexcept nogil:
        return self.lines[s, self.n - 1]

    cdef inline double misread(self, Py_ssize_t s, Py_ssize_t e) noexcept nogil:
        """How far an entry may be from the difference of the two numbers that it stands for.

        Each rounding costs half an epsilon of each number, and the subtraction as much again.
        """
        cdef double entry = fabs(self.lines[s, e])
        cdef double error = EPSILON * self.roundings * (self.offsets[e] + entry)
        return error if (entry != 0) | (self.roundings > 1) else 0

    cdef void solve(self) noexcept nogil:
        cdef Py_ssize_t n = self.n, s, e, heaviest, attempt
        cdef double side
        for attempt in range(5):
            for s in range(self.count):
                side = 1 if self.signs[self.rows[s]] == self.signs[self.rows[0]] else -1
                for e in range(n - 1):
                    self.lines[s, e] = side * (self.value(s, e) - self.value(1, e))
                self.lines[s, n - 1], self.weights[s] = side, -(s == 0)
            for e in range(n):
                self.is_fixed[e], self.residual[e] = True, self.lines[0, e]
                self.offsets[e] = fabs(self.value(1, e)) if e < n - 1 else 0
            self.invert(0)
            self.correct()
            heaviest = 1
            for s in range(2, self.count):
                if self.weights[s] > self.weights[heaviest]:
                    heaviest = s
            if attempt == 4 or not self.weights[1] < ANCHOR_SHARE * self.weights[heaviest]:
                break
            self.swap(1, heaviest)
        for attempt in range(8):  # iterative refinement
            if self.measure() <= 4 * EPSILON or attempt == 7:
                break
            self.correct()

    cdef void invert(self, double least) noexcept nogil:
        """Gauss-Jordan elimination. Each line takes a fixed equation as its pivot, if it can."""
        cdef Py_ssize_t n = self.n, s, t, e, pivot
        cdef double* units = &self.scratch[0]
        cdef double* line
        cdef double largest
        fill(units, UNDERFLOW, n)
        for s in range(1, self.count):
            copy(&self.reduced[s, 0], &self.lines[s, 0], n)
            fill(&self.reduced[s, n], 0, self.count)
            self.reduced[s, n + s] = 1
            for e in range(n):
                units[e] = max(units[e], fabs(self.lines[s, e]))
        for e in range(n):
            units[e] = self.is_fixed[e] / units[e]
        for s in range(1, self.count):
            line, pivot, largest = &self.reduced[s, 0], -1, least
            for e in range(n):
                if fabs(line[e]) * units[e] > largest:
                    pivot, largest = e, fabs(line[e]) * units[e]
            self.pivots[s] = pivot
            if pivot < 0:
                continue
            largest, units[pivot] = 1 / line[pivot], 0
            for e in range(n + s + 1):
                line[e] *= largest
            for t in range(1, self.count):
                if t != s and self.reduced[t, pivot] != 0:
                    axpy(&self.reduced[t, 0], -self.reduced[t, pivot], line, n + s + 1)

    cdef void correct(self) noexcept nogil:
        cdef Py_ssize_t s
        for s in range(1, self.count):
            if self.pivots[s] >= 0:
                axpy(
                    &self.weights[1], self.residual[self.pivots[s]],
                    &self.reduced[s, self.n + 1], self.count - 1,
                )

    cdef double measure(self) noexcept nogil:
        """Each equation's residual, the size of its terms, and a bound on its true residual.

        The sum is compensated, so it and the products err by less than an epsilon of the terms.
        Returns the largest residual of a pivot equation, as a share of its terms.
        """
        cdef Py_ssize_t s, e
        cdef double weight, term, error, total = 0, worst = 0
        for e in range(self.n):
            self.residual[e] = self.scratch[e] = self.terms[e] = self.bound[e] = 0
        for s in range(self.count):
            weight = self.weights[s]
            total += fabs(weight)
            for e in range(self.n):
                term = weight * self.lines[s, e]
                self.residual[e], error = two_sum(self.residual[e], -term)
                self.scratch[e] += error
                self.terms[e] += fabs(term)
                self.bound[e] += fabs(weight) * self.misread(s, e)
        for e in range(self.n):
            self.residual[e] += self.scratch[e]
            self.bound[e] += fabs(self.residual[e]) + EPSILON * self.terms[e] + UNDERFLOW * total
        for s in range(1, self.count):
            e = self.pivots[s]
            if e >= 0:
                worst = max(worst, fabs(self.residual[e]) / (self.terms[e] + UNDERFLOW))
        return worst

    cdef double condition(self) noexcept nogil:
        """How sensitive the margin, which is the weight on the other class, is to the rows.

        Infinite unless the weights seem to be a proof, with a margin that noise cannot have made.
        A small one may be a tie that was broken on the data's way here, so it is asked for more.
        """
        cdef Py_ssize_t s, t, e
        cdef double margin = 0, terms = 0, noise = 0, slope
        for e in range(self.n):
            if not fabs(self.residual[e]) <= 1e-10 * self.terms[e]:
                return INFINITY
        for s in range(1, self.count):
            if not self.weights[s] > 0:
                return INFINITY
            margin += self.weights[s] * (self.side(s) < 0)
            if self.pivots[s] >= 0:
                slope = 0
                for t in range(1, self.count):
                    slope += self.reduced[s, self.n + t] * (self.side(t) < 0)
                terms += fabs(slope) * self.terms[self.pivots[s]]
                noise += fabs(slope) * self.bound[self.pivots[s]]
        if margin > 64 * noise + (MIN_MARGIN * terms if margin < WIDE_MARGIN else 0):
            return terms / self.terms[self.n - 1]
        return INFINITY

    cdef bint encloses(self) noexcept nogil:
        """Whether positive weights near ours solve the fixed equations, and the rest within slack.

        Let G be the mixes, and ``G @ lines = I + E`` in the pivot equations. The correction
        ``y @ G`` cancels their true residuals r if ``y + y @ E = r``. If ``|r| + Y @ |E| < Y``,
        there is one such y, and ``|y| <= Y`` (Rump, Verification Methods). Y is 5/4 of `bound`, and
        `leak` is ``Y @ |E|``; in any other equation it bounds what the correction changes. Asking
        for 1/5 in place of 1/4 leaves room for the rounding of these sums of positive terms.
        """
        cdef Py_ssize_t n = self.n, rank = 0, fixed = 0, s, t, e
        cdef double* product = &self.scratch[0]
        cdef double* leak = &self.leak[0]
        cdef double reach, summing = self.count * EPSILON
        fill(leak, 0, n)
        fill(&self.errors[0], 0, self.count)
        for s in range(1, self.count):
            if self.pivots[s] >= 0:
                rank, reach = rank + 1, 1.25 * self.bound[self.pivots[s]]
                fill(product, 0, n)
                for t in range(1, self.count):
                    axpy(product, self.reduced[s, n + t], &self.lines[t, 0], n)
                    self.errors[t] += reach * fabs(self.reduced[s, n + t])
                product[self.pivots[s]] -= 1
                for e in range(n):
                    leak[e] += reach * fabs(product[e])
        for t in range(1, self.count):
            if not self.weights[t] > 16 * self.errors[t] + 1e-200:  # so no bound has underflowed
                return False
            for e in range(n):
                leak[e] += self.errors[t] * (self.misread(t, e) + summing * fabs(self.lines[t, e]))
        for s in range(1, self.count):
            if self.pivots[s] >= 0 and not 5 * leak[self.pivots[s]] < self.bound[self.pivots[s]]:
                return False
        for e in range(n):
            fixed += self.is_fixed[e]
            if not (self.is_fixed[e] or self.bound[e] + leak[e] <= self.slack[e] < INFINITY):
                return False
        return fixed == rank or (self.roundings == 1 and self.rank_is_at_most(rank))

    cdef void find_slack(self) noexcept nogil:
        """What its rounded numbers can take from each residual. Weights may still lose 1/16."""
        cdef Py_ssize_t s, e
        for e in range(self.n - 1):
            self.slack[e] = 0
            for s in range(self.count if self.may_move[e] else 0):
                if is_rounded(self.value(s, e)):
                    self.slack[e] += 0.9 * MOVE * fabs(self.weights[s] * self.value(s, e))
            self.is_fixed[e] = not self.slack[e] > 1.25 * self.bound[e]

    cdef bint rank_is_at_most(self, Py_ssize_t rank) noexcept nogil:
        """Whether the fixed equations all follow from the `rank` pivot equations, exactly.

        Scaled to whole numbers, each larger minor is at most the product of the equations' lengths
        (Hadamard). So it is 0 if primes whose product exceeds that all divide it.
        """
        cdef Py_ssize_t e, used = 0, prime
        cdef double bits = 1, length
        cdef double* wholes
        for e in range(self.n):
            wholes = &self.wholes[used, 0]
            if self.is_fixed[e]:
                if not self.as_wholes(e, wholes):
                    return False
                length = dot(wholes, wholes, self.count)
                if length > 0:
                    used, bits = used + 1, bits + log2(length) / 2
        if used <= rank:
            return True
        for prime in range(32):
            if self.modular_rank(used, PRIMES[prime]) > rank:
                return False
            bits -= 25.99
            if bits < 0:
                return True
        return False

    cdef bint as_wholes(self, Py_ssize_t e, double* wholes) noexcept nogil:
        """Equation e in units of its last decimal place. False if that takes over 15 digits."""
        cdef Py_ssize_t places = 0, s = 0
        cdef double digits
        cdef bint varies = False
        for s in range(self.count):
            wholes[s] = self.lines[s, e]
            varies |= wholes[s] != 0
        s = 0
        while varies and e < self.n - 1 and s < self.count:
            digits = rint(self.value(s, e) * TENS[places])
            if not fabs(digits) < 1e15 or places == 22:
                return False
            if digits / TENS[places] == self.value(s, e):
                wholes[s] = self.side(s) * (digits - rint(self.value(1, e) * TENS[places]))
                s += 1
            else:
                places, s = places + 1, 0
        return True

    cdef Py_ssize_t modular_rank(self, Py_ssize_t count, double prime) noexcept nogil:
        cdef Py_ssize_t rank = 0, width = self.count, i, other, j, pivot
        cdef double inverse = 1 / prime, a, b, entry
        for i in range(count):
            for j in range(width):
                self.residues[i, j] = self.wholes[i, j] - prime * rint(self.wholes[i, j] * inverse)
        for i in range(count):
            pivot = 0
            while pivot < width and self.residues[i, pivot] == 0:
                pivot += 1
            rank += pivot < width
            for other in range(i + 1, count if pivot < width else 0):
                a, b = self.residues[i, pivot], self.residues[other, pivot]
                for j in range(width if b != 0 else 0):
                    entry = a * self.residues[other, j] - b * self.residues[i, j]
                    self.residues[other, j] = entry - prime * rint(entry * inverse)
        return rank


cdef bint is_rounded(double x) noexcept nogil:
    """Whether x surely has twelve or more significant digits, and is not a whole float."""
    if x == rint(x) and fabs(x) <= 2.0**53:
        return False
    cdef int places = 10 - <int>floor(log10(fabs(x)))
    if 0 <= places <= 22:
        return rint(x * TENS[places]) / TENS[places] != x
    x *= 10.0**places  # eleven digits, and an error of a few epsilons
    return fabs(x - rint(x)) > 1e-3


def grade(pair, const int64_t[::1] rows, const int64_t[:, ::1] supports, may_move):
    """The grade of each row's support, and its weights. Indices must be those of the pair."""
    cdef Py_ssize_t width = supports.shape[1], q, place
    cdef _Case case = _Case(*pair, may_move, width)
    results = np.zeros(len(rows), np.int8), np.zeros((len(rows), width))
    cdef int8_t[::1] grades = results[0]
    cdef double[:, ::1] weights = results[1]
    with nogil:
        for q in range(rows.shape[0]):
            case.rows[0], case.count = rows[q], 1
            for place in range(width):
                if 0 <= supports[q, place] != rows[q]:
                    case.rows[case.count], case.places[case.count] = supports[q, place], place
                    case.count += 1
            grades[q] = case.grade(&weights[q, 0], width)
    return results
