# rounding: any order
"""One predictor-corrector step. `svm/linear/interior.py` explains the point."""

import numpy as np

cdef enum:
    SHARE, REST, SURPLUS, SLACK


def step(point, costs, const double[::1] weights, const double[::1] lacks, solve):
    """The next point, the model's change, and the gap that is left.

    `solve` takes what the margins lack, and gives the changes of the model and of the multipliers.
    """
    direction, aimed = np.zeros(point.shape), np.empty(len(costs))
    cdef const double[:, ::1] at = point
    cdef const double[::1] c = costs
    cdef double[:, ::1] along = direction, aims = np.zeros((2, len(costs)))
    cdef double[::1] wanted = aimed
    cdef double gap = _gap_after(at, along, 0, c), count = 0
    cdef double length = min(_direct(at, solve(lacks.base)[1], c, aims, along), 1.0)
    cdef double shrink = _gap_after(at, along, length, c) / gap, product, change
    cdef Py_ssize_t i
    for i in range(c.shape[0]):
        count += 2 * c[i] * weights[i]
    for i in range(c.shape[0]):
        # The second-order terms of a step that cannot be taken in full would mislead.
        product, change = shrink**3 * gap / count * weights[i], length * along[<int>SHARE, i]
        aims[0, i] = (product - change * along[<int>SURPLUS, i]) / at[<int>SHARE, i]
        aims[1, i] = (product + change * along[<int>SLACK, i]) / at[<int>REST, i]
        wanted[i] = lacks[i] + (aims[0, i] - aims[1, i])
    model, changes = solve(aimed)
    length = _direct(at, changes, c, aims, along)
    length = min(length * min(max(1 - shrink, 0.99), 0.9999), 1.0)
    return point + length * direction, length * model, _gap_after(at, along, length, c)


cdef double _direct(
    const double[:, ::1] at, const double[::1] changes, const double[::1] costs,
    double[:, ::1] aims, double[:, ::1] along,
):
    """Fill in the direction with these changes of the multipliers. Returns its longest step."""
    cdef Py_ssize_t n = costs.shape[0], i
    cdef const double* point = &at[0, 0]
    cdef double* out = &along[0, 0]
    cdef double steepest = 1e-16
    for i in range(n):
        out[i] = changes[i] / costs[i]
    for i in range(n):
        out[n + i] = -out[i]
    for i in range(2 * n):  # each share or rest, with the surplus or slack that it multiplies
        out[2 * n + i] = (&aims[0, 0])[i] - point[2 * n + i] * (1 + out[i] / point[i])
    for i in range(4 * n):
        if -out[i] > steepest * point[i]:
            steepest = -out[i] / point[i]
    return 1 / steepest


cdef double _gap_after(
    const double[:, ::1] at, double[:, ::1] along, double length, const double[::1] costs
):
    cdef double total = 0
    cdef Py_ssize_t k, i
    for k in range(2):
        for i in range(costs.shape[0]):
            total += costs[i] * (at[k, i] + length * along[k, i]) * (
                at[k + 2, i] + length * along[k + 2, i]
            )
    return total
