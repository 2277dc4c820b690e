# instructions: avx2
"""Float sums with error bounds, and how far the numbers in them may move."""

import numpy as np

from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY, fabs, floor, frexp, pow, rint

cdef double ARITHMETIC = 1e-14  # of itself, the least by which a rounded number may move
cdef double ROUNDING = 3 * DBL_EPSILON
cdef double SAFELY = 1 - 1e-6  # more than the rounding in a sum of 2**31 allowances
cdef double[23] TENS = [float(f"1e{k}") for k in range(23)]  # the powers that floats hold exactly


cdef struct Decimal:
    long long digits  # with no zero at the end
    int exponent


cdef struct Line:
    const double *entries
    Py_ssize_t stride  # of a dense line; 0 if the entries are packed
    const int *columns
    Py_ssize_t count


cdef inline bint is_whole(double a) noexcept:
    return fabs(a) <= 9007199254740992.0 and a == <long long> a


cdef Decimal printed(double a):
    mantissa, _, exponent = repr(a).partition("e")
    whole, _, fraction = mantissa.partition(".")
    return stripped(int(whole + fraction), int(exponent or 0) - len(fraction))


cdef inline Decimal stripped(long long digits, int exponent) noexcept:
    while digits and digits % 10 == 0:
        digits, exponent = digits // 10, exponent + 1
    return Decimal(digits, exponent)


cdef inline Decimal short_form(double a):
    """The decimal of at most 14 digits that rounds to `a`, which is not whole. 0 if there is none.

    No two decimals of 15 digits share a float, and a quotient of two floats is rounded rightly.
    """
    cdef int binary
    frexp(a, &binary)
    cdef int places = 14 - <int> floor(binary * 0.30102999566398120)  # for 14 or 15 digits
    cdef Decimal found = Decimal(0, 0)
    if not 0 <= places <= 22:
        found = printed(a)
    elif rint(a * TENS[places]) / TENS[places] == a:
        found = stripped(<long long> rint(a * TENS[places]), -places)
    return found if -1e14 < found.digits < 1e14 else Decimal(0, 0)


cdef inline double allowance(double a, double tolerance):
    if fabs(a) == INFINITY:
        return 0
    if is_whole(a):
        return tolerance * fabs(a)
    cdef Decimal number = short_form(a)
    if number.digits == 0:
        return max(tolerance, ARITHMETIC) * fabs(a)
    if -1e11 < number.digits < 1e11:
        return tolerance * fabs(a)
    return max(tolerance * fabs(a), pow(10, number.exponent))


def allowances(const double[:] values, tolerance):
    """How far each number may move: by `tolerance` of itself, or further if it is rounded.

    A rounded number is not whole and has twelve digits or more. It may move by a unit in its last
    digit, or by 1e-14 of itself if that is more. With no `tolerance`, nothing may move.
    """
    result = np.zeros(len(values))
    if tolerance is None:
        return result
    result += tolerance
    cdef double[::1] out = result
    cdef Py_ssize_t k
    for k in range(values.shape[0]):
        out[k] = SAFELY * allowance(values[k], out[k])
    return result


def decimals(const double[:] values):
    """The digits and the exponent of the shortest decimal that prints each finite float."""
    digits, exponents = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    cdef long long[::1] digits_out = digits, exponents_out = exponents
    cdef Decimal number
    cdef Py_ssize_t k
    for k in range(values.shape[0]):
        number = Decimal(<long long> values[k], 0) if is_whole(values[k]) else short_form(values[k])
        if number.digits == 0 and values[k] != 0:
            number = printed(values[k])
        digits_out[k], exponents_out[k] = number.digits, number.exponent
    return digits, exponents


def tight_lines(matrix, const double[::1] v, const double[:] low, const double[:] high, tolerances):
    """The lines of ``low <= matrix @ v <= high`` that do not plainly hold, and a row of `Lines`.

    Each entry of `v` may be the rounding of an exact number. With no `tolerances`, nothing moves.
    """
    cdef const double[:, :] dense
    cdef const double[::1] data
    cdef const int[::1] columns, starts
    cdef Line line = Line(NULL, 0, NULL, 0)
    cdef bint is_dense = isinstance(matrix, np.ndarray), may_move = tolerances is not None
    if matrix.shape != (len(low), len(v)) or len(high) != len(low):
        raise ValueError("the shapes differ")
    if is_dense:
        dense, columns = matrix, np.flatnonzero(v).astype(np.intc)
        line = Line(NULL, dense.strides[1] // sizeof(double), &columns[0], len(columns))
    else:
        data, columns = matrix.data, np.asarray(matrix.indices, np.intc)
        starts = np.asarray(matrix.indptr, np.intc)
    cdef const double[::1] shares = np.array(tolerances if may_move else -1, float, ndmin=1)
    cdef const double[::1] sizes = np.abs(v) + DBL_MIN * np.not_equal(v, 0)
    numbers, grades = np.empty(len(low), np.intp), np.empty((len(low), 8))
    cdef Py_ssize_t[::1] numbers_out = numbers
    cdef double[:, ::1] out = grades
    cdef Py_ssize_t i, found = 0
    cdef double underflow = 0
    for i in range(v.shape[0]):
        underflow += DBL_MIN * (sizes[i] + 1)
    for i in range(low.shape[0]):
        if is_dense:
            line.entries = &dense[i, 0]
        else:
            line = Line(&data[starts[i]], 0, &columns[starts[i]], starts[i + 1] - starts[i])
        if not plainly_holds(line, &v[0], &sizes[0], low[i], high[i], underflow):
            grade(line, &v[0], low[i], high[i], shares[i % shares.shape[0]], &out[found, 0])
            numbers_out[found] = i
            found += 1
    return numbers[:found], grades[:found].T


cdef inline double entry(Line line, Py_ssize_t k) noexcept:
    return line.entries[line.columns[k] * line.stride if line.stride else k]


cdef inline bint plainly_holds(
    Line line, const double *v, const double *sizes, double low, double high, double underflow
) noexcept:
    """A plain sum of n terms errs by n EPSILON of them at most. 1e-12 more keeps tight lines."""
    cdef double value = 0, terms = 0
    cdef Py_ssize_t k
    if low == high:
        return False
    for k in range(line.count):
        value += entry(line, k) * v[line.columns[k]]
        terms += fabs(entry(line, k)) * sizes[line.columns[k]]
    cdef double margin = ((line.count + 4) * DBL_EPSILON + 1e-12) * terms + underflow
    return value - low > margin and high - value > margin


cdef int grade(
    Line line, const double *v, double low, double high, double tolerance, double *out
) except -1:
    """A sum with compensation (Ogita, Rump and Oishi's Sum2) is within EPSILON / 2 of its terms.

    So are the entries, the vector, the products, the side and the differences: `ROUNDING` in all.
    """
    cdef double value = 0, lost = 0, terms = 0, moves = 0, a, x, term, total, part
    cdef bint is_exact = True
    cdef Py_ssize_t k
    for k in range(line.count):
        a, x = entry(line, k), v[line.columns[k]]
        if a != 0 and x != 0:
            term = a * x
            total = value + term
            part = total - value
            lost += (value - (total - part)) + (term - part)
            value = total
            terms += (fabs(a) + DBL_MIN) * (fabs(x) + DBL_MIN) + DBL_MIN  # this covers underflow
            is_exact = is_exact and is_whole(a) and is_whole(x)
    cdef double below = (low - value) - lost, above = (value - high) + lost
    cdef double side = low if below > above else high, excess = below if below > above else above
    cdef double size = terms + fabs(side), down = 0, up = 0
    if tolerance >= 0:
        for k in range(line.count):
            if moves > 3 * (ROUNDING * size + fabs(excess)):  # more is of no use
                break
            if v[line.columns[k]] != 0:
                moves += SAFELY * allowance(entry(line, k), tolerance) * fabs(v[line.columns[k]])
        down, up = SAFELY * allowance(low, tolerance), SAFELY * allowance(high, tolerance)
    out[0], out[1], out[2], out[3] = side, below if below > above else -above, excess, size
    out[4] = moves + (down if below > above else up)
    out[5] = excess + ROUNDING * size <= 0
    out[6] = is_exact and terms < 2.0**53 and excess <= 0
    out[7] = size < INFINITY and max(below - down, above - up) + ROUNDING * size <= moves
    return 0
