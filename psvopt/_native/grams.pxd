# Sums of a kernel matrix's lines, at the places of one problem's rows.

from libc.stdint cimport int32_t, int64_t

from psvopt._native.simd cimport BLOCK_BYTES, add, block, load, multiply, spread, store


cdef inline void add_lines(
    double* sums, const int64_t* places, Py_ssize_t count, const double* K, Py_ssize_t side,
    const double* factors, const int32_t* lines, Py_ssize_t terms,
) noexcept nogil:
    """``sums += factors @ K[lines][:, places]``, by so few lines that each is read as a stream."""
    cdef Py_ssize_t j
    for j in range(0, terms, 16):
        _add_few_lines(sums, places, count, K, side, factors + j, lines + j, min(terms - j, 16))


cdef inline void _add_few_lines(
    double* sums, const int64_t* places, Py_ssize_t count, const double* K, Py_ssize_t side,
    const double* factors, const int32_t* lines, Py_ssize_t terms,
) noexcept nogil:
    """Neighbouring places are added up in one block."""
    cdef Py_ssize_t width = BLOCK_BYTES // 8, t = 0, first, j
    cdef block found
    cdef block total, line
    if side < width:
        for j in range(terms):
            for t in range(count):
                sums[t] += factors[j] * K[lines[j] * side + places[t]]
        return
    while t < count:
        first, total = min(places[t], side - width), spread(0, 8)
        for j in range(terms):
            line = load(K + lines[j] * side + first, 8)
            total = add(total, multiply(line, spread(factors[j], 8), 8), 8)
        store(&found, total, 8)
        while t < count and first <= places[t] < first + width:
            sums[t] += (<double*>&found)[places[t] - first]
            t += 1
