"""Numbers as MPS files spell them, and the arithmetic of RANGES."""

import re
from decimal import Context, Decimal

from psvopt.errors import InputError
from psvopt.formats.models.faults import quoted

INFINITE_FROM = 1e20  # a bound of this size stands for no bound

_NUMERAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([ed][+-]?\d+)?|inf|infinity)", re.I | re.ASCII)
_LONG_WHOLE = re.compile(r"[+-]?[0-9]{16,}(\.0*)?")
_FORTRAN_EXPONENT = str.maketrans("dD", "ee")
_EXACT = Context(prec=800, traps=[])  # enough digits for the sum of any two floats


def is_numeral(text: str) -> bool:
    return _NUMERAL.fullmatch(text) is not None


def number(text: str) -> float:
    """The value of a numeral, which may be infinite but is never NaN."""
    try:
        value = float(text)
        if value == value and "_" not in text and text.isascii():
            return value
    except ValueError:
        if is_numeral(text):
            return float(text.translate(_FORTRAN_EXPONENT))
    if "nan" in text.lower()[:4]:
        raise InputError(f"{quoted(text)} is NaN, not a number")
    hint = " (write decimals with a point)" if is_numeral(text.replace(",", ".")) else ""
    raise InputError(f"{quoted(text)} is not a number{hint}")


def numeral(value: float) -> str:
    """The fewest digits, at most 17, that give the same float back."""
    return repr(value).removesuffix(".0")


def loses_digits(text: str) -> bool:
    """Whether it is a whole number, written out, that is neither a float nor how one prints."""
    if not _LONG_WHOLE.fullmatch(text):
        return False
    return Decimal(text) not in (Decimal(value := float(text)), Decimal(repr(value)))


def decimal(text: str) -> Decimal:
    """A numeral with all its digits."""
    number(text)
    return _EXACT.create_decimal(text.translate(_FORTRAN_EXPONENT))


def far_end(start: float, width: Decimal) -> Decimal:
    """``start + width``, added as decimals so that 0.1 and 0.2 give 0.3, as their author meant."""
    return _EXACT.add(Decimal(repr(start)), width)


def width_between(start: float, end: float) -> Decimal:
    """A short width from which `far_end` gives back `end` itself."""
    exact = _EXACT.subtract(Decimal(repr(end)), Decimal(repr(start)))
    rounded = (Context(prec=digits).normalize(exact) for digits in range(17, _EXACT.prec + 1))
    return next(width for width in rounded if float(far_end(start, width)) == end)
