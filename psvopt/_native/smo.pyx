# rounding: any order
"""Sequential minimal optimisation (SMO) of problems whose kernel matrix is at hand.

Pairs are chosen as in Fan, Chen and Lin, "Working Set Selection Using Second Order Information for
Training Support Vector Machines". Each round shrinks the problem to the rows that could be in a
violating pair, which soon fit the cache. It gains a digit or so, and measures slopes from the
intercept in units of the violation, so single precision will do. With a matrix in double
precision, up to half of the work goes to Newton's steps in the free values.
"""

import numpy as np

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, fabs, fabsf, sqrt
from libc.stdint cimport INT64_MAX, int32_t, int64_t

from psvopt._native.grams cimport add_lines
from psvopt._native.simd cimport axpy, combine, dot, fill

cpdef enum:
    MAX_ROWS = 8192  # a row's number takes the place of a score's last bits

cdef enum:
    MAX_COPIED = 992  # rows of a matrix in single precision, which else serves as it is
    MAX_FREE = 2048  # for a step of Newton's, whose factor takes 32 MB
    FEW_VECTORS = 400
    PADDING = 16  # rows, so that the vectorised loops leave none over
    STEPS_A_ROW = 50  # in a round, at most
    VISITS_A_PULSE = 134217728  # of rows: about a twentieth of a second

cdef union Bits:
    float value
    int32_t bits

cdef union Wide:
    double value
    int64_t bits

cdef struct Box:
    Py_ssize_t count
    double* values
    double* low
    double* high
    double* slopes

cdef struct Matrix:
    const float* singles  # of just the problem's rows; or NULL
    const double* doubles
    Py_ssize_t stride
    const int64_t* places  # of the problem's rows in the matrix
    double size  # the largest entry among them
    Products* products  # or NULL

cdef struct Products:  # a problem's own linear kernel, whose lines are worked out on first use
    const double* X
    Py_ssize_t width
    const int64_t* rows
    double* columns  # of the problem's rows
    double* lines
    char* is_known

cdef struct Round:
    Box box
    int32_t* rows  # among the problem's
    int32_t* places
    const float** lines  # each row's entries, up to 1; NULL until they are needed
    float* room  # for those, or for Newton's factor
    Py_ssize_t used, capacity  # of the room
    float* diagonal
    float* slopes
    float* no_rise  # infinite where the value is at that bound, and else 0
    float* no_fall
    double unit  # the change of a value that one unit of step stands for

cdef struct Status:
    double top  # the greatest slope of a value that may rise
    double violation  # from there to the least of one that may fall
    double intercept
    double size  # the sum of the values' sizes
    Py_ssize_t vectors, free
    bint is_hard

cdef struct Goal:
    double violation
    double polished  # the violation if there are few support vectors
    double gap  # relative
    bint may_stretch


def status(double[:, ::1] problem, bint may_stretch):
    """The fields of a `Status`."""
    cdef Box box = _box(problem, 0, problem.shape[1])
    cdef Status found = _status(box, may_stretch)
    return found.violation, found.intercept, _gap(box, found), found.is_hard


def excesses(double[:, ::1] problem, double intercept):
    """How far each row is on the wrong side of its margin; negative if on the right one."""
    found = np.empty(problem.shape[1])
    cdef Box box = _box(problem, 0, problem.shape[1])
    cdef double[::1] out = found
    cdef double residual
    cdef Py_ssize_t t
    for t in range(box.count):
        residual = box.slopes[t] - intercept
        out[t] = max(
            residual if box.values[t] < box.high[t] else -INFINITY,
            -residual if box.values[t] > box.low[t] else -INFINITY,
        )
    return found


def run(
    double[:, ::1] problems, const double[::1] p, const int64_t[::1] starts, K,
    bint are_features, const int64_t[::1] places, Goal goal, const double[::1] visits, pulse,
):
    """Improve problems that lie end to end, each within so many visits of rows.

    `K` is the kernel matrix, or else the features. Returns the violations, the intercepts, and
    whether the problems are hard.
    """
    cdef Py_ssize_t most = np.diff(starts).max(), side = min(most, MAX_FREE), k
    cdef const float[:, ::1] singles = K if K.dtype == np.float32 else None
    cdef const double[:, ::1] doubles = K if singles is None else None
    cdef Matrix matrix = Matrix(NULL, NULL, K.shape[1], NULL, 1, NULL)
    if singles is None:
        matrix.doubles = &doubles[0, 0]
    else:
        matrix.singles, side = &singles[0, 0], min(most, MAX_COPIED)
    assert most <= MAX_ROWS
    cdef double[:, ::1] local = np.empty((1 + are_features * (most + K.shape[1]), most))
    cdef const int64_t[::1] in_order = np.arange(most)
    cdef Products products
    if are_features:
        products = Products(
            matrix.doubles, matrix.stride, NULL,
            &local[1 + most, 0], &local[1, 0], <char*>&local[0, 0],
        )
        matrix = Matrix(NULL, products.lines, 0, &in_order[0], 1, &products)
    cdef double[::1] room = np.empty(side * (side + 3))
    cdef double[:, ::1] own_box = np.empty((5, most))
    cdef float[:, ::1] floats = np.empty((4, most), np.float32)
    cdef int32_t[:, ::1] ints = np.empty((2, most), np.int32)
    cdef Round own = Round(
        _box(own_box, 0, 0), &ints[0, 0], &ints[1, 0], <const float**>&own_box[4, 0],
        <float*>&room[0], 0, 2 * room.shape[0],
        &floats[0, 0], &floats[1, 0], &floats[2, 0], &floats[3, 0], 0,
    )
    outcomes = np.empty((3, starts.shape[0] - 1))
    cdef double[:, ::1] out = outcomes
    cdef Status end
    with nogil:
        for k in range(starts.shape[0] - 1):
            if are_features:
                products.rows, matrix.stride = &places[starts[k]], starts[k + 1] - starts[k]
                _begin(products, matrix.stride)
            else:
                matrix.places = &places[starts[k]]
            _solve(
                _box(problems, starts[k], starts[k + 1]), &p[starts[k]], matrix, &own, goal,
                visits[k], pulse, &end,
            )
            out[0, k], out[1, k], out[2, k] = end.violation, end.intercept, end.is_hard
    return outcomes


cdef void _begin(Products own, Py_ssize_t count) noexcept nogil:
    cdef const double* row
    cdef Py_ssize_t t, k
    for t in range(count):
        row = own.X + own.rows[t] * own.width
        own.lines[t * (count + 1)], own.is_known[t] = dot(row, row, own.width), False
        for k in range(own.width):
            own.columns[k * count + t] = row[k]


cdef int _solve(
    Box box, const double* p, Matrix K, Round* own, Goal goal, double visits, pulse,
    Status* now,
) except -1 nogil:
    """Until the goal is met, or rounding or the visits end the progress."""
    cdef double spent = 0, pause = VISITS_A_PULSE, credit = 0, value, scale, wanted, cost, work
    cdef Py_ssize_t t
    own.used = 0
    if K.doubles:
        K.size = 1e-300
        for t in range(box.count):
            K.size = max(K.size, K.doubles[K.places[t] * (K.stride + 1)])
    while True:
        now[0] = _status(box, goal.may_stretch)
        wanted = goal.polished if now.vectors <= FEW_VECTORS else goal.violation
        if now.violation <= wanted:
            value = dot(box.values, p, box.count) + dot(box.values, box.slopes, box.count)
            if not _gap(box, now[0]) > goal.gap * fabs(value / 2):
                return 0
            wanted = now.violation / 4
        scale = K.size * sqrt(dot(box.values, box.values, box.count)) + fabs(now.intercept)
        if not now.violation > 2 * DBL_EPSILON * scale:
            return 0
        if spent >= visits:
            return 0
        if spent >= pause:
            pause = spent + VISITS_A_PULSE
            with gil:
                pulse()
        cost = now.free * (now.free * (now.free / 8.0 + 20) + box.count)
        if K.doubles and 2 <= now.free <= MAX_FREE and credit >= cost:
            work = cost + _newton(own, box, K, now.intercept)
            credit -= work
        else:
            work = min(visits - spent, VISITS_A_PULSE, cost if K.doubles else INFINITY)
            work = _round(own, box, K, now[0], max(0.9 * wanted / now.violation, 1.0 / 16), work)
            credit += work
        _apply(own, box, K)
        spent += work


cdef Box _box(double[:, ::1] arrays, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    return Box(
        end - start, &arrays[0, start], &arrays[1, start], &arrays[2, start], &arrays[3, start]
    )


cdef inline bint _is_free(Box box, Py_ssize_t t) noexcept nogil:
    return (box.low[t] < box.values[t]) & (box.values[t] < box.high[t])


cdef Status _status(Box box, bint may_stretch) noexcept nogil:
    cdef int64_t highest = _ordered(-INFINITY), lowest = highest, vectors = 0, free = 0, large = 0
    cdef double total = 0, size = 0, value, low, high, slope, top, bottom, intercept
    cdef Py_ssize_t t
    for t in range(box.count):
        value, low, high, slope = box.values[t], box.low[t], box.high[t], box.slopes[t]
        highest = max(highest, _ordered(slope if value < high else -INFINITY))
        lowest = max(lowest, _ordered(-slope if value > low else -INFINITY))
        vectors, free = vectors + (value != 0), free + ((low < value) & (value < high))
        total += slope if (low < value) & (value < high) else 0
        size, large = size + fabs(value), large + (2 * fabs(value) >= high - low)
    top = Wide(bits=_ordered(Wide(bits=highest).value)).value
    bottom = -Wide(bits=_ordered(Wide(bits=lowest).value)).value
    intercept = total / free if free else (top + bottom) / 2
    if fabs(intercept) == INFINITY:  # all may rise, or all may fall
        intercept = top if intercept > 0 else bottom
    return Status(top, top - bottom, intercept, size, vectors, free, may_stretch and not large)


cdef inline int64_t _ordered(double value) noexcept nogil:
    """Bits that sort as the floats do, whose maximum is vectorised. It is its own inverse."""
    cdef int64_t bits = Wide(value=value).bits
    return bits ^ INT64_MAX if bits < 0 else bits


cdef double _gap(Box box, Status now) noexcept nogil:
    cdef double gap = 0, residual, value
    cdef Py_ssize_t t
    if now.is_hard:  # stretching the model takes every row out of the margin
        return max(now.violation, 0) * now.size
    for t in range(box.count):
        residual, value = box.slopes[t] - now.intercept, box.values[t]
        gap += max((box.high[t] - value) * residual, (box.low[t] - value) * residual)
    return gap


cdef void _take(Round* own, Box box, Matrix K) noexcept nogil:
    cdef Py_ssize_t i, t
    for i in range(own.box.count):
        t = own.rows[i]
        own.box.values[i], own.box.low[i], own.box.high[i] = box.values[t], box.low[t], box.high[t]
        own.box.slopes[i], own.places[i] = box.slopes[t], K.places[t]


cdef void _apply(Round* own, Box box, Matrix K) noexcept nogil:
    """Give the round's values to the problem, and bring all of its slopes up to date."""
    cdef Py_ssize_t moved = 0, i, t
    cdef double* falls = own.box.slopes
    for i in range(own.box.count):
        falls[moved], own.places[moved] = box.values[own.rows[i]] - own.box.values[i], own.places[i]
        box.values[own.rows[i]] = own.box.values[i]
        moved += falls[moved] != 0
    if K.doubles:
        add_lines(box.slopes, K.places, box.count, K.doubles, K.stride, falls, own.places, moved)
        return
    for i in range(moved):
        for t in range(box.count):
            box.slopes[t] += falls[i] * K.singles[own.places[i] * K.stride + t]


cdef double _round(
    Round* own, Box box, Matrix K, Status now, double share, double visits
) noexcept nogil:
    """Until the violation is down to this share. Returns the visits that it took."""
    cdef double top = now.top, scale = 1 / now.violation, slope
    cdef Py_ssize_t rising = 0, n, i
    n = min(2 * box.count // 3, MAX_COPIED if K.singles else MAX_ROWS)
    n = _shrink(box, top, top - 1.01 * now.violation, own.rows, n)
    if not (n == box.count == own.box.count and 0 < own.used < own.capacity // 2):
        own.used = 0  # the lines of the last round do not serve
    own.box.count, own.unit = n, now.violation / K.size
    _take(own, box, K)
    for i in range(n):
        if not own.used:
            own.lines[i] = K.singles + i * n if K.singles and n == box.count else NULL
        own.diagonal[i] = _entry(K, own.places[i] * (K.stride + 1)) + 1e-12
        slope = own.box.slopes[i]
        own.slopes[i] = min(max((slope - top) * scale + 0.5, -1e15), 1e15)
        _mark_bounds(own, i)
        if slope == top and not own.no_rise[i]:
            rising = i
    i = _steps(own, K, rising, share, min(STEPS_A_ROW * n, max(n, visits / n)))
    return (n + 32) * (i + 32.0)


cdef Py_ssize_t _shrink(
    Box box, double top, double bottom, int32_t* rows, Py_ssize_t room
) noexcept nogil:
    """Put the round's rows first and count them. They are all rows, unless a copy would pay."""
    cdef Py_ssize_t count = 0, last = box.count, is_near, t
    for t in range(box.count):
        is_near = (box.values[t] < box.high[t]) & (box.slopes[t] >= bottom)
        is_near |= (box.values[t] > box.low[t]) & (box.slopes[t] <= top)
        rows[count] = rows[last - 1] = t
        count, last = count + is_near, last - 1 + is_near
    count = (count + PADDING - 1) // PADDING * PADDING
    if count <= room:
        return count
    for t in range(box.count):
        rows[t] = t
    return box.count


cdef Py_ssize_t _steps(
    Round* own, Matrix K, Py_ssize_t i, double target, double most
) noexcept nogil:
    """Until the violation is at most `target`. Value i rises, against the one that gains most."""
    cdef int32_t n = own.box.count, t, j, best, widest
    cdef const float *raised
    cdef const float *lowered
    cdef float apart, length, base
    cdef Py_ssize_t step
    for step in range(<Py_ssize_t>most):
        raised, best, widest = _line(own, K, i), 0, 0
        for t in range(n):
            apart = own.slopes[i] - own.slopes[t] - own.no_fall[t]
            best = max(best, _ranked(apart * fabsf(apart) / _curvature(own, raised, i, t), t))
            widest = max(widest, Bits(value=apart).bits)
        if not Bits(bits=widest).value > target or own.used + 2 * n > own.capacity:
            return step
        j = best % MAX_ROWS
        lowered, length = _line(own, K, j), _move(own, i, j)
        # The next value to rise has at least the new slope of value j.
        base, best = own.slopes[j] - length * (raised[j] - lowered[j]) - 1e-3, i
        for t in range(n):
            own.slopes[t] -= length * (raised[t] - lowered[t])
            best = max(best, _ranked(own.slopes[t] - base - own.no_rise[t], t))
        i = best % MAX_ROWS
    return <Py_ssize_t>most


cdef inline const float* _line(Round* own, Matrix K, Py_ssize_t i) noexcept nogil:
    cdef float* line = own.room + own.used
    cdef Py_ssize_t t, start = own.places[i] * K.stride
    if own.lines[i] == NULL:
        if K.products and not K.products.is_known[own.places[i]]:
            _work_out(K.products[0], own.places[i], K.stride)
        for t in range(own.box.count):
            line[t] = _entry(K, start + own.places[t])
        own.lines[i], own.used = line, own.used + own.box.count
    return own.lines[i]


cdef void _work_out(Products own, Py_ssize_t t, Py_ssize_t count) noexcept nogil:
    cdef const double* row = own.X + own.rows[t] * own.width
    combine(own.lines + t * count, row, own.width, own.columns, count, count)
    own.is_known[t] = True


cdef inline double _entry(Matrix K, Py_ssize_t place) noexcept nogil:
    return K.singles[place] if K.singles else K.doubles[place] * (1 / K.size)


cdef inline double _move(Round* own, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Raise value i and lower value j as far as pays."""
    cdef double above = own.box.high[i] - own.box.values[i]
    cdef double below = own.box.values[j] - own.box.low[j]
    cdef float curvature = _curvature(own, own.lines[i], i, j)
    cdef double length = min(own.unit * (own.slopes[i] - own.slopes[j]) / curvature, above, below)
    _shift(own.box, i, length)
    _shift(own.box, j, -length)
    _mark_bounds(own, i)
    _mark_bounds(own, j)
    return length / own.unit


cdef inline void _shift(Box box, Py_ssize_t t, double step) noexcept nogil:
    """A value that meets its bound, but for rounding, is put on it."""
    cdef double value = box.values[t], end = box.high[t] if step > 0 else box.low[t]
    cdef bint meets = fabs(end - value) - fabs(step) <= 1e-14 * (fabs(value) + fabs(step))
    box.values[t] = end if meets else value + step


cdef inline void _mark_bounds(Round* own, Py_ssize_t t) noexcept nogil:
    own.no_rise[t] = 0 if own.box.values[t] < own.box.high[t] else INFINITY
    own.no_fall[t] = 0 if own.box.values[t] > own.box.low[t] else INFINITY


cdef inline float _curvature(Round* own, const float* K, Py_ssize_t i, Py_ssize_t t) noexcept nogil:
    """From row i of the matrix. It is at least a share of the diagonal, for the rounding."""
    cdef float diagonals = own.diagonal[i] + own.diagonal[t], share = 1e-5
    return max(diagonals - (K[t] + K[t]), share * diagonals)


cdef inline int32_t _ranked(float score, int32_t row) noexcept nogil:
    """Positive floats sort as their bits do, so one vectorised maximum finds the best row too."""
    return (Bits(value=score).bits & -<int32_t>MAX_ROWS) | row


include "smo_newton.pxi"
