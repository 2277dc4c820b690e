"""The passes of a linear SVM's duality gap. `proofs/margins/sums.py` states their errors."""

from libc.float cimport DBL_EPSILON, DBL_MIN
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport int8_t, int64_t

from psvopt._native.error_free cimport two_product, two_sum
from psvopt._native.rows cimport Row, Rows, column, entry, row_at, rows_in

cdef extern from "simd.h" nogil:
    """
    /* `_product` for as many values as fill whole registers. The compiler may not reorder it. */
    INLINE ptrdiff_t add_registers(
        const double *x, const double *origin, const double *w, ptrdiff_t count,
        double *score, double *size
    ) {
        enum { WIDTH = sizeof(doubles) / sizeof(double) };
        doubles sums = {0}, sizes = {0};
        for (ptrdiff_t i = 0; i < count / WIDTH; i++) {
            doubles centred = load_doubles(x, i) - load_doubles(origin, i);
            doubles_cast term = {centred * load_doubles(w, i)};
            sums += term.value;
            term.bits &= INT64_MAX;
            sizes += term.value;
        }
        for (int k = 0; k < WIDTH; k++)
            *score += ((double *)&sums)[k], *size += ((double *)&sizes)[k];
        return count - count % WIDTH;
    }
    """
    Py_ssize_t add_registers(
        const double*, const double*, const double*, Py_ssize_t, double*, double*
    )


def score_rows(
    arrays, const int8_t[::1] signs, const double[::1] penalties, const double[::1] targets,
    const double[::1] lost, const double[::1] origin, const double[::1] normal, double intercept,
    double remainder, Py_ssize_t count, Py_ssize_t first, Py_ssize_t end, Py_ssize_t run,
):
    """The loss, the largest shortfall of a margin from its target, and the largest allowance.

    Of `count` rows, row i has the entries i and ``i + count``, if there are so many. The intercept
    and its remainder come off a target first, so that an offset of both costs no digits. Then it
    gets back what it has `lost`.

    A term of a row with n values is rounded at most n + 4 times on its way into the shortfall, and
    the remainder once before. Two more units cover the rounding of the allowance itself.
    """
    cdef Rows X = rows_in(arrays)
    cdef Row row
    cdef double loss = 0, of_run = 0, worst = -INFINITY, rounding = 0
    cdef double score, size, terms, allowance, lack
    cdef Py_ssize_t i, at, left = run
    with nogil:
        for i in range(first, end):
            row, at = row_at(X, i), i
            score, size = _product(row, &origin[0], &normal[0])
            score, size = score + remainder, size + fabs(remainder)
            while at < signs.shape[0]:
                lack = entry(targets, at) - signs[at] * intercept
                terms = size + fabs(lack) + 2 * fabs(entry(lost, at))
                lack += entry(lost, at)
                allowance = (row.count + 6) * (DBL_EPSILON / 2) * terms
                if not allowance < INFINITY:
                    loss = NAN
                lack = lack - signs[at] * score + allowance
                of_run += entry(penalties, at) * (lack + fabs(lack)) / 2
                worst, rounding = max(worst, lack), max(rounding, allowance)
                at, left = at + count, left - 1
                if not left:
                    loss, of_run, left = loss + of_run, 0, run
    return loss + of_run, worst, rounding


cdef inline (double, double) _product(
    Row row, const double* origin, const double* w
) noexcept nogil:
    """Of the centred row with `w`, and the sum of its terms' sizes."""
    cdef double term, score = 0, size = 0
    cdef Py_ssize_t k, done = 0
    if row.columns == NULL and row.count > 3:
        done = add_registers(row.values, origin, w, row.count, &score, &size)
    for k in range(done, row.count):
        term = (row.values[k] - origin[column(row, k)]) * w[column(row, k)]
        score, size = score + term, size + fabs(term)
    return score, size


def add_moments(
    arrays, const double[::1] targets, const double[::1] lost, const int64_t[::1] support,
    const double[::1] coefficients, const double[::1] remainders, Py_ssize_t count,
    Py_ssize_t first, Py_ssize_t end, double[:, :, ::1] moments,
):
    """To each sign's high parts, low parts and sizes of ``alpha * (x, target, 1)``."""
    cdef Rows X = rows_in(arrays)
    cdef Row row
    cdef Py_ssize_t place, k, side, stride = moments.shape[2]
    cdef double alpha, remainder
    cdef double* own
    with nogil:
        for place in range(first, end):
            side, alpha = coefficients[place] > 0, fabs(coefficients[place])
            remainder, own = (2 * side - 1) * entry(remainders, place), &moments[side, 0, 0]
            row = row_at(X, support[place] - count * (support[place] >= count))
            for k in range(row.count):
                _add(own + column(row, k), stride, alpha, remainder, row.values[k])
            _add(own + X.width, stride, alpha, remainder, entry(targets, support[place]))
            if entry(lost, support[place]):
                _add(own + X.width, stride, alpha, remainder, entry(lost, support[place]))
            _add(own + X.width + 1, stride, alpha, remainder, 1)


cdef inline void _add(
    double* high, Py_ssize_t stride, double alpha, double remainder, double x
) noexcept nogil:
    cdef double product, digits, total, error
    product, digits = two_product(alpha, x)
    total, error = two_sum(high[0], product)
    high[0], high[stride] = two_sum(total, error + (digits + remainder * x) + high[stride])
    high[2 * stride] += fabs(product) + DBL_MIN * (x != 0)  # so that an underflow shows
