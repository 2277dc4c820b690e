# Newton's steps in the free values of `smo.pyx`, and the Cholesky factor that they update.


cdef double _newton(Round* own, Box box, Matrix K, double intercept) noexcept nogil:
    """Go to the optimum of the free values. One that meets its bound on the way stays there.

    Returns the visits that those took.
    """
    cdef Py_ssize_t n = 0, dropped = 0, i, blocked
    for i in range(box.count):
        own.rows[n] = i
        n += _is_free(box, i)
    own.box.count, own.used = n, 0
    _take(own, box, K)
    cdef double* U = <double*>own.room
    cdef double* step = U + n * n
    cdef double* level = step + n
    cdef double* moves = level + n  # 1 for a value that still does
    cdef double* slopes = own.box.slopes
    cdef double length, reach, shift
    _factor(U, own.places, n, K)
    fill(moves, 1, n)
    for i in range(n):
        slopes[i] = (slopes[i] - intercept) / K.size
    for dropped in range(n - 1):
        for i in range(n):
            step[i], level[i] = moves[i] * slopes[i], moves[i]
        for i in range(n):
            step[i], level[i] = step[i] / U[i * n + i], level[i] / U[i * n + i]
            axpy(step + i + 1, -step[i], U + i * n + i + 1, n - i - 1)
            axpy(level + i + 1, -level[i], U + i * n + i + 1, n - i - 1)
        shift = dot(step, level, n) / dot(level, level, n)  # of the intercept, to keep the sum
        for i in range(n - 1, -1, -1):
            step[i] -= shift * level[i] + dot(U + i * n + i + 1, step + i + 1, n - i - 1)
            step[i] /= U[i * n + i]
        axpy(step, -dot(step, moves, n) / (n - dropped), moves, n)
        length, blocked = 1, -1
        for i in range(n):
            reach = (own.box.high[i] if step[i] > 0 else own.box.low[i]) - own.box.values[i]
            if fabs(reach) < length * fabs(step[i]):
                length, blocked = fabs(reach / step[i]), i
        for i in range(n):
            _shift(own.box, i, length * step[i])
            slopes[i] = (1 - length) * (slopes[i] - shift)
        if blocked < 0 or dropped * n * n > VISITS_A_PULSE:
            break
        moves[blocked] = 0
        _drop(U, n, blocked)
    return dropped * n * (n + 40)


cdef void _factor(double* U, const int32_t* places, Py_ssize_t n, Matrix K) noexcept nogil:
    """Cholesky's ``U'U`` of the matrix plus 1, which a step with the sum 0 does not notice.

    Where that is singular, a ridge makes the step a long one along the flat direction.
    """
    cdef double ridge = 8 * n * DBL_EPSILON, root
    cdef double* line
    cdef Py_ssize_t i, t
    for i in range(n):
        line = U + i * n
        for t in range(i, n):
            line[t] = _entry(K, places[i] * K.stride + places[t]) + 1
        for t in range(i):
            axpy(line + i, -U[t * n + i], U + t * n + i, n - i)
        line[i] = root = sqrt(max(line[i], 0) + ridge)
        for t in range(i + 1, n):
            line[t] /= root


cdef void _drop(double* U, Py_ssize_t n, Py_ssize_t k) noexcept nogil:
    """Make row and column k those of the identity, by Givens rotations of the rows below."""
    cdef double* gone = U + k * n
    cdef double* line
    cdef double root, cosine, sine
    cdef Py_ssize_t i, t
    for i in range(k + 1, n):
        line = U + i * n
        root = sqrt(line[i] * line[i] + gone[i] * gone[i])
        cosine, sine = line[i] / root, gone[i] / root
        for t in range(i, n):
            line[t], gone[t] = cosine * line[t] + sine * gone[t], cosine * gone[t] - sine * line[t]
        gone[i] = 0
    for i in range(k):
        U[i * n + k] = 0
    gone[k] = 1
