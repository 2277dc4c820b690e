# rounding: fused
"""Sequential minimal optimisation (SMO) of a `Subproblem` whose kernel matrix is at hand.

Pairs are chosen as in Fan, Chen and Lin, "Working Set Selection Using Second Order Information for
Training Support Vector Machines". Each round shrinks the problem to the rows that could be in a
violating pair, which soon fit the cache. It gains a digit or so, and measures slopes from the
intercept in units of the violation, so single precision will do.
"""

import numpy as np

from libc.math cimport INFINITY, fabs, fabsf
from libc.stdint cimport int32_t

cdef enum:
    MAX_ROWS = 8192  # a row's number takes the place of a score's last bits
    MAX_COPIED = 992
    PADDING = 32  # rows, so that the vectorised loops leave none over
    STEPS_A_ROW = 50  # in a round, at most

cdef union Bits:
    float value
    int32_t bits

cdef struct Box:
    Py_ssize_t count
    double* values
    double* low
    double* high
    double* slopes

cdef struct Round:
    Box box  # whose slopes are unused
    const float* K  # row after row, with entries up to 1
    float* diagonal
    float* slopes
    float* no_rise  # infinite where the value is at that bound, and else 0
    float* no_fall
    double unit  # the change of a value that one unit of step stands for


def status(double[:, ::1] problem):
    """The fields of a `Status`."""
    cdef Box box = _box(problem, problem.shape[1])
    cdef double top, bottom, total = 0, size = 0, gap = 0, intercept, residual, value
    cdef Py_ssize_t t, free = 0, large = 0, is_free
    top, bottom = _extremes(box)
    for t in range(box.count):
        is_free = (box.low[t] < box.values[t]) & (box.values[t] < box.high[t])
        free, total = free + is_free, total + is_free * box.slopes[t]
        size += fabs(box.values[t])
        large += 2 * fabs(box.values[t]) >= box.high[t] - box.low[t]
    intercept = total / free if free else (top + bottom) / 2
    if fabs(intercept) == INFINITY:  # all may rise, or all may fall
        intercept = top if intercept > 0 else bottom
    if not large:  # stretching the model takes every row out of the margin
        return top - bottom, intercept, max(top - bottom, 0) * size, True
    for t in range(box.count):
        residual, value = box.slopes[t] - intercept, box.values[t]
        gap += max((box.high[t] - value) * residual, (box.low[t] - value) * residual)
    return top - bottom, intercept, gap, False


def excesses(double[:, ::1] problem, double intercept):
    """How far each row is on the wrong side of its margin; negative if on the right one."""
    found = np.empty(problem.shape[1])
    cdef Box box = _box(problem, problem.shape[1])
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


def run(double[:, ::1] problem, const float[:, ::1] K, double size, double target, double visits):
    """Whether the violation falls to `target` within so many visits of rows, for ``size * K``."""
    cdef Py_ssize_t count = problem.shape[1], room = min(2 * count // 3, MAX_COPIED), n, i, t
    assert count <= MAX_ROWS
    cdef float[::1] copied = np.empty(room * room, np.float32)
    cdef float[:, ::1] singles = np.empty((4, count), np.float32)
    cdef double[:, ::1] doubles = np.empty((4, count))
    cdef int32_t[::1] rows = np.empty(count, np.int32)
    cdef Box box = _box(problem, count)
    cdef Round own = Round(
        _box(doubles, 0), NULL, &singles[0, 0], &singles[1, 0], &singles[2, 0], &singles[3, 0], 0
    )
    cdef double top, bottom, goal, move
    with nogil:
        top, bottom = _extremes(box)
        while top - bottom > target and visits > 0:
            n = own.box.count = _shrink(box, top, bottom, &rows[0], room)
            own.K, own.unit = &K[0, 0] if n == count else &copied[0], (top - bottom) / size
            for i in range(n if n < count else 0):
                for t in range(n):
                    copied[i * n + t] = K[rows[i], rows[t]]
            i = _fill(own, box, &rows[0], top, bottom)
            goal = max(0.9 * target / (top - bottom), 1.0 / 16)
            visits -= n * (_steps(own, i, goal, min(STEPS_A_ROW * n, visits / n) + 1) + PADDING)
            for i in range(n):
                move = own.box.values[i] - box.values[rows[i]]
                box.values[rows[i]] = own.box.values[i]
                for t in range(count if move else 0):
                    box.slopes[t] -= size * move * K[rows[i], t]
            top, bottom = _extremes(box)
    return not top - bottom > target


cdef Box _box(double[:, ::1] arrays, Py_ssize_t count):
    return Box(count, &arrays[0, 0], &arrays[1, 0], &arrays[2, 0], &arrays[3, 0])


cdef (double, double) _extremes(Box box) noexcept nogil:
    """The greatest slope of a value that may rise, and the least of one that may fall."""
    cdef double top = -INFINITY, bottom = INFINITY
    for t in range(box.count):
        top = max(top, box.slopes[t] if box.values[t] < box.high[t] else -INFINITY)
        bottom = min(bottom, box.slopes[t] if box.values[t] > box.low[t] else INFINITY)
    return top, bottom


cdef Py_ssize_t _shrink(
    Box box, double top, double bottom, int32_t* rows, Py_ssize_t room
) noexcept nogil:
    """Put the round's rows first and count them. They are all rows, unless a copy would pay."""
    cdef Py_ssize_t count = 0, last = box.count, t
    for t in range(box.count):
        if (box.values[t] < box.high[t] and box.slopes[t] >= bottom) or (
            box.values[t] > box.low[t] and box.slopes[t] <= top
        ):
            rows[count], count = t, count + 1
        else:
            rows[last - 1], last = t, last - 1
    count = (count + PADDING - 1) // PADDING * PADDING
    if count <= room:
        return count
    for t in range(box.count):
        rows[t] = t
    return box.count


cdef Py_ssize_t _fill(Round own, Box box, int32_t* rows, double top, double bottom) noexcept nogil:
    """Returns the value that most wants to rise."""
    cdef Py_ssize_t rising = 0, i, t
    for i in range(own.box.count):
        t = rows[i]
        own.box.values[i], own.box.low[i], own.box.high[i] = box.values[t], box.low[t], box.high[t]
        own.diagonal[i] = own.K[i * own.box.count + i] + 1e-12
        own.slopes[i] = min(max((box.slopes[t] - (top + bottom) / 2) / (top - bottom), -1e15), 1e15)
        _mark_bounds(own, i)
        if box.slopes[t] == top and not own.no_rise[i]:
            rising = i
    return rising


cdef Py_ssize_t _steps(Round own, Py_ssize_t i, double target, double most) noexcept nogil:
    """Until the violation is at most `target`. Value i rises, against the one that gains most."""
    cdef int32_t n = own.box.count, t, j, best, widest
    cdef const float *raised
    cdef const float *lowered
    cdef float apart, length, base
    cdef Py_ssize_t step
    for step in range(<Py_ssize_t>most):
        raised, best, widest = own.K + i * n, 0, 0
        for t in range(n):
            apart = own.slopes[i] - own.slopes[t] - own.no_fall[t]
            best = max(best, _ranked(apart * fabsf(apart) / _curvature(own, raised, i, t), t))
            widest = max(widest, Bits(value=apart).bits)
        if not Bits(bits=widest).value > target:
            return step
        j = best % MAX_ROWS
        lowered, length = own.K + j * n, _move(own, i, j)
        # The next value to rise has at least the new slope of value j.
        base, best = own.slopes[j] - length * (raised[j] - lowered[j]) - 1e-3, i
        for t in range(n):
            own.slopes[t] -= length * (raised[t] - lowered[t])
            best = max(best, _ranked(own.slopes[t] - base - own.no_rise[t], t))
        i = best % MAX_ROWS
    return <Py_ssize_t>most


cdef inline double _move(Round own, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Raise value i and lower value j as far as pays. One that meets its bound is put on it."""
    cdef double* values = own.box.values
    cdef double high = own.box.high[i], low = own.box.low[j]
    cdef double above = high - values[i], below = values[j] - low
    cdef float curvature = _curvature(own, own.K + i * own.box.count, i, j)
    cdef double length = min(own.unit * (own.slopes[i] - own.slopes[j]) / curvature, above, below)
    values[i] = high if length >= above else min(values[i] + length, high)
    values[j] = low if length >= below else max(values[j] - length, low)
    _mark_bounds(own, i)
    _mark_bounds(own, j)
    return length / own.unit


cdef inline void _mark_bounds(Round own, Py_ssize_t t) noexcept nogil:
    own.no_rise[t] = 0 if own.box.values[t] < own.box.high[t] else INFINITY
    own.no_fall[t] = 0 if own.box.values[t] > own.box.low[t] else INFINITY


cdef inline float _curvature(Round own, const float* K, Py_ssize_t i, Py_ssize_t t) noexcept nogil:
    """From row i of the matrix. It is at least a share of the diagonal, for the rounding."""
    cdef float diagonals = own.diagonal[i] + own.diagonal[t], share = 1e-5
    return max(diagonals - (K[t] + K[t]), share * diagonals)


cdef inline int32_t _ranked(float score, int32_t row) noexcept nogil:
    """Positive floats sort as their bits do, so one vectorised maximum finds the best row too."""
    return (Bits(value=score).bits & -<int32_t>MAX_ROWS) | row
