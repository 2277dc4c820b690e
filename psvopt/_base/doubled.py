"""Sums and products together with their rounding errors, after Knuth and Dekker.

The two floats that each returns add up to the exact result, unless it overflows or underflows.
"""

from typing import Any

_SPLITTER = 2.0**27 + 1


def two_sum(a: Any, b: Any) -> tuple[Any, Any]:
    total = a + b
    of_b = total - a
    return total, (a - (total - of_b)) + (b - of_b)


def two_product(a: Any, b: Any) -> tuple[Any, Any]:
    product, a_large, b_large = a * b, _SPLITTER * a, _SPLITTER * b
    a_high, b_high = a_large - (a_large - a), b_large - (b_large - b)
    a_low, b_low = a - a_high, b - b_high
    return product, a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low
