# The vector operations of simd.h, and short loops that every module may inline.

cdef extern from "simd.h" nogil:
    enum: BLOCK_BYTES, LEAST_POWER
    ctypedef union block:
        pass
    block load "block_load" (const void* source, int size)
    void store "block_store" (void* target, block a, int size)
    block spread "block_spread" (double value, int size)
    block add "block_add" (block a, block b, int size)
    block subtract "block_subtract" (block a, block b, int size)
    block multiply "block_multiply" (block a, block b, int size)
    # For powers below 100. Those below LEAST_POWER count as that, and NaN stays NaN.
    block exp2 "block_exp2" (block powers, int size)
    double dot "simd_dot" (const double* a, const double* b, Py_ssize_t count)


cdef inline void axpy(double* y, double a, const double* x, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        y[i] += a * x[i]


cdef inline void fill(double* target, double value, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] = value


cdef inline void copy(double* target, const double* source, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        target[i] = source[i]
