# Products with the matrix and with the inverse of the basis, and changes of the basis.

from libc.math cimport fabs

cdef double NEGLIGIBLE = 1e-14  # dropping what is smaller keeps a sparse inverse sparse
cdef double SINGULAR = 1e-11
cdef enum:
    WANTED = -2  # in `place`: a row that is to become tight again


cdef inline bint is_basic(State s, Py_ssize_t v) noexcept nogil:
    return (s.place[v] >= 0) == (v < s.n)


cdef inline void add_line(
    double* target, Py_ssize_t length, double factor, Lines lines, Py_ssize_t line
) noexcept nogil:
    cdef int64_t first = lines.starts[line], end = lines.starts[line + 1], entry
    if end - first == length:
        axpy(target, factor, &lines.values[first], length)
    else:
        for entry in range(first, end):
            target[lines.indices[entry]] += factor * lines.values[entry]


cdef void multiply(State s, double* values) noexcept nogil:
    """Set the rows' part of `values`, a vector by variable, from its columns' part."""
    cdef Py_ssize_t m = s.total - s.n, j
    if s.columns.entries == m * s.n:
        combine(values + s.n, values, s.n, &s.columns.values[0], m, m)
        return
    fill(values + s.n, 0, m)
    for j in range(s.n):
        if values[j] != 0:
            add_line(values + s.n, m, values[j], s.columns, j)


cdef void btran(State s, double* slopes) noexcept nogil:
    """Turn a linear form on the columns, in ``slopes[:n]``, into its slope along each edge."""
    cdef Py_ssize_t n = s.n, k = s.k, count = 0, c, p
    cdef double* gathered = &s.gathered[0]
    cdef int32_t* listed = &s.listed[0]
    cdef double slope
    for c in range(k):
        gathered[c], listed[count] = slopes[s.basic[c]], c
        count += gathered[c] != 0
    for p in range(k):
        if 6 * count < k:
            slope = 0
            for c in range(count):
                slope += s.inverse[p, listed[c]] * gathered[listed[c]]
        else:
            slope = dot(gathered, &s.inverse[p, 0], k)
        slopes[n + p] = slope if fabs(slope) > NEGLIGIBLE else 0
    for p in range(k if k < n else 0):
        if slopes[n + p] != 0:
            add_line(slopes, n, -slopes[n + p], s.rows, s.tight[p])


cdef double ftran(State s, Py_ssize_t slot) noexcept nogil:
    """Fill in how everything moves as `slot` rises by 1. Return the largest move of a column."""
    cdef Py_ssize_t n = s.n, k = s.k, c, p
    cdef double* move = &s.move[0]
    cdef double* change = &s.change[0]
    cdef double largest = slot < n
    fill(change, 0, s.total if slot < n else n)
    if slot >= n:
        copy(move, &s.inverse[slot - n, 0], k)
    else:
        add_line(change + n, s.total - n, 1, s.columns, slot)
        fill(move, 0, k)
        for p in range(k):
            if change[n + s.tight[p]] != 0:
                axpy(move, -change[n + s.tight[p]], &s.inverse[p, 0], k)
        change[slot] = 1
    for c in range(k):
        largest = max(largest, fabs(move[c]))
    for c in range(k):
        if fabs(move[c]) <= NEGLIGIBLE * largest:
            move[c] = 0
        change[s.basic[c]] = move[c]
    multiply(s, change)
    return largest


cdef void refine_values(State s) noexcept nogil:
    """Solve afresh for the basic variables, by iterative refinement from where they are."""
    cdef Py_ssize_t n = s.n, k = s.k, remaining, c, p, row
    cdef double* value = &s.value[0]
    cdef double* activity = &s.change[0]
    cdef double corrected
    for remaining in range(2, -1, -1):
        copy(activity, value, n)
        multiply(s, activity)
        if not remaining:
            break
        fill(&s.move[0], 0, k)
        for p in range(k):
            row = n + s.tight[p]
            axpy(&s.move[0], value[row] - activity[row], &s.inverse[p, 0], k)
        for c in range(k):
            # What a correction all but cancels is zero; if not, the next pass brings it back.
            corrected = value[s.basic[c]] + s.move[c]
            value[s.basic[c]] = 0 if fabs(corrected) <= 1e-9 * fabs(s.move[c]) else corrected
    for row in range(n, s.total):
        if s.place[row] < 0:
            value[row] = activity[row]


cdef void pivot(State s, Py_ssize_t slot, Py_ssize_t leaving) noexcept nogil:
    """Let `slot`, after its `ftran`, become basic in the place of the variable `leaving`."""
    cdef Py_ssize_t n = s.n, k = s.k, other, c
    cdef double* pivot_row = &s.pivot_row[0]
    fill(pivot_row, 0, n)
    if leaving < n:
        pivot_row[leaving] = 1
    else:
        add_line(pivot_row, n, 1, s.rows, leaving - n)
    btran(s, pivot_row)
    copy(&s.overlaps[0], &s.change[0], n)
    btran(s, &s.overlaps[0])

    # Every other edge sheds as much of the entering one as keeps the leaving variable still.
    cdef double rate = s.change[leaving], slope = s.reduced[slot], share, updated
    cdef double weight = dot(&s.move[0], &s.move[0], k) + (slot < n)
    for other in range(n if k == n else 0, n + k):
        if pivot_row[other] != 0:
            share = pivot_row[other] / rate
            s.reduced[other] -= share * slope
            updated = s.weights[other] + share * (share * weight - 2 * s.overlaps[other])
            s.weights[other] = max(updated, 1.0 if other < n else 1e-6 * s.weights[other])
    cdef Py_ssize_t p = admit(s, slot)
    cdef double* edge = &s.inverse[p, 0]
    for other in range(k):
        if other != p and pivot_row[n + other] != 0:
            axpy(&s.inverse[other, 0], -pivot_row[n + other] / rate, edge, s.k)
    for c in range(s.k):
        edge[c] /= rate

    other = leaving if leaving < n else n + p
    s.reduced[other], s.weights[other] = slope / rate, weight / (rate * rate)
    if leaving < n:
        shrink(s, p, leaving)
    else:
        s.tight[p], s.place[leaving] = leaving - n, p


cdef inline Py_ssize_t admit(State s, Py_ssize_t slot) noexcept nogil:
    """Give the entering edge a row of the inverse, and return its position."""
    cdef Py_ssize_t k = s.k, c
    if slot >= s.n:
        s.place[s.n + s.tight[slot - s.n]] = -1
        return slot - s.n
    for c in range(k):
        s.inverse[k, c], s.inverse[c, k] = s.move[c], 0
    s.inverse[k, k] = 1
    s.basic[k], s.place[slot], s.k = slot, k, k + 1
    return k


cdef inline void shrink(State s, Py_ssize_t p, Py_ssize_t column) noexcept nogil:
    """Remove edge `p` and a basic column. The last of each fills the gap."""
    cdef Py_ssize_t n = s.n, last = s.k - 1, c = s.place[column], other
    if p != last:
        copy(&s.inverse[p, 0], &s.inverse[last, 0], last + 1)
        s.tight[p] = s.tight[last]
        s.place[n + s.tight[p]] = p
        s.reduced[n + p], s.weights[n + p] = s.reduced[n + last], s.weights[n + last]
    for other in range(last):
        s.inverse[other, c] = s.inverse[other, last]
    s.basic[c] = s.basic[last]
    s.place[s.basic[c]] = c
    s.place[column], s.k = -1, last


cdef void reinvert(State s) noexcept nogil:
    """Pivot the same columns and rows into an empty basis."""
    cdef Py_ssize_t k = s.k, c
    for c in range(k):
        s.place[s.basic[c]], s.place[s.n + s.tight[c]] = -1, WANTED
    s.k = 0
    fill(&s.weights[0], 1, s.weights.shape[0])
    pivot_in(s, s.basic, k)  # the list is rebuilt in place, never ahead of where it is read


cdef void pivot_in(State s, int32_t[::1] columns, Py_ssize_t count) noexcept nogil:
    """Each on its largest entry in a wanted row. One that depends on the others stays out."""
    cdef Py_ssize_t c, row, best, column
    cdef double largest
    for c in range(count):
        best, column = -1, columns[c]
        largest = SINGULAR * ftran(s, column)
        for row in range(s.n, s.total):
            if s.place[row] == WANTED and fabs(s.change[row]) > largest:
                best, largest = row, fabs(s.change[row])
        if best >= 0:
            pivot(s, column, best)
    for row in range(s.n, s.total):
        s.place[row] = max(s.place[row], -1)
