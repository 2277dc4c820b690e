# Sums and products together with their rounding errors, after Knuth and Dekker. The two floats add
# up to the exact result, unless it overflows or underflows.

cdef extern from * nogil:
    """
    #ifndef ROUNDING_STRICT
    #error "error-free transformations need a module with strict rounding"
    #endif
    #include <math.h>
    #ifndef FP_FAST_FMA
    #define FP_FAST_FMA 0
    #endif
    """
    bint FP_FAST_FMA
    double fma(double a, double b, double c)


cdef inline (double, double) two_sum(double a, double b) noexcept nogil:
    cdef double total = a + b, of_b = total - a
    return total, (a - (total - of_b)) + (b - of_b)


cdef inline (double, double) two_product(double a, double b) noexcept nogil:
    if FP_FAST_FMA:
        return a * b, fma(a, b, -(a * b))
    cdef double product = a * b, a_large = 134217729.0 * a, b_large = 134217729.0 * b  # 2^27 + 1
    cdef double a_high = a_large - (a_large - a), b_high = b_large - (b_large - b)
    cdef double a_low = a - a_high, b_low = b - b_high
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
