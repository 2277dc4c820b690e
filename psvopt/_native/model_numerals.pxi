# Decimals to floats and back, as `float` and `repr` give them. What is too close to call in twice
# the precision of a float is left to those two.

cdef enum:
    REACH = 64  # the largest power of ten at hand

cdef double POWERS[2 * REACH + 1][2]  # each as the sum of two floats
for power in range(-REACH, REACH + 1):
    exact = Fraction(10) ** power
    POWERS[REACH + power][:] = [float(exact), float(exact - Fraction(float(exact)))]


cdef inline double nearest(uint64_t digits, Py_ssize_t exponent) noexcept:
    """The float nearest to digits * 10^exponent, or NaN."""
    if not -REACH <= exponent <= REACH:
        return NAN
    if digits < 1ULL << 53 and -22 <= exponent <= 0:  # both are floats, so it is rounded once
        return <int64_t>digits / POWERS[REACH - exponent][0]
    cdef double *scale = POWERS[REACH + exponent]
    cdef double high = digits, low = <int64_t>(digits - <uint64_t>high), product = high * scale[0]
    cdef double rest = fma(high, scale[0], -product) + (high * scale[1] + low * scale[0])
    cdef double error = product * 2.0 ** -100  # six errors, each of at most 2^-104 of the product
    return product + rest if product + (rest - error) == product + (rest + error) else NAN


cdef inline Py_ssize_t numeral_end(Text text, Py_ssize_t start, double *value) noexcept:
    """Past the unsigned numeral that starts here, if one does. Its value may be left as NaN."""
    cdef uint64_t digits = 0
    cdef Py_ssize_t at = start, places = 0, exponent = 0, k
    cdef bint has_point = False, fits = True
    while "0" <= (c := char_at(text, at)) <= "9" or (c == "." and not has_point):
        if c == ".":
            has_point = True
        else:
            fits &= digits < 1000000000000000000ULL
            digits, places = 10 * digits + (<int>c - 48), places + has_point
        at += 1
    if at - start == has_point:
        return start
    if c in "eE":
        sign = char_at(text, at + 1)
        k = at + 1 + (sign in "+-")
        while "0" <= (c := char_at(text, k)) <= "9":
            fits &= exponent < 1000
            exponent = 10 * exponent + (<int>c - 48) if fits else 0
            at = k = k + 1
        exponent *= -1 if sign == "-" else 1
    value[0] = nearest(digits, exponent - places) if fits else NAN
    return at


cdef Py_ssize_t put_numeral(char *out, double value) except -1:
    """The fewest digits, at most 17, that give the same float back. Returns their length."""
    cdef double size = fabs(value), product
    cdef int64_t digits = <int64_t>size if size < 1e15 else -1
    cdef int places = 0, exponent = 0, at = 32, first
    cdef char[32] text  # filled from its end
    if digits != size:
        digits = -1
        if 1e-40 < size < 1e15:
            exponent = <int>floor(log10(size))
            for places in range(14 - exponent, 17 - exponent):
                scale = POWERS[REACH + places]
                product = size * scale[0]
                digits = <int64_t>product
                digits += llrint(product - digits + fma(size, scale[0], -product) + size * scale[1])
                if nearest(digits, -places) == size:
                    break
                digits = -1
        if digits < 0:
            spelled = repr(value).removesuffix(".0").encode()
            memcpy(out, <char *>spelled, len(spelled))
            return len(spelled)
    if exponent < -4:
        at, places = 28, places + exponent
        text[28], text[29], text[30], text[31] = b"e", b"-", 48 - exponent // 10, 48 - exponent % 10
    while places > 0 and digits % 10 == 0:
        digits, places = digits // 10, places - 1
    first = at - places - (places > 0) - 1  # the place of the units
    while digits or at > first:
        at -= 1
        if at == first + 1 and places:
            text[at] = b"."
        else:
            text[at], digits = 48 + digits % 10, digits // 10
    out[0] = b"-"
    out += signbit(value) != 0
    memcpy(out, text + at, 32 - at)
    return 32 - at + (signbit(value) != 0)


def numeral(double value):
    cdef char[32] text
    return text[:put_numeral(text, value)].decode()
