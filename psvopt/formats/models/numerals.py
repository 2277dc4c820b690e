"""Numbers as MPS files spell them, and the arithmetic of RANGES."""

import re
from decimal import Context, Decimal

from psvopt._native.model_files import numeral
from psvopt.errors import InputError
from psvopt.formats.models.faults import quoted

INFINITE_FROM = 1e20  # a bound of this size stands for no bound

_NUMERAL = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)([ed][+-]?\d+)?|inf|infinity)", re.I | re.ASCII)
_LONG_WHOLE = re.compile(r"[+-]?[0-9]{16,}(\.0*)?")
_SHORT = Context(prec=17)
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
            return float(decimal(text))
    if "nan" in text.lower()[:4]:
        raise InputError(f"{quoted(text)} is NaN, not a number")
    hint = " (write decimals with a point)" if is_numeral(text.replace(",", ".")) else ""
    raise InputError(f"{quoted(text)} is not a number{hint}")


def loses_digits(text: str) -> bool:
    """Whether it is a whole number, written out, that is neither a float nor how one prints."""
    if not _LONG_WHOLE.fullmatch(text):
        return False
    return Decimal(text) not in (Decimal(value := float(text)), Decimal(numeral(value)))


def decimal(text: str) -> Decimal:
    """A numeral with all its digits."""
    return _EXACT.create_decimal(text.lower().replace("d", "e"))


def far_end(start: float, width: Decimal) -> Decimal:
    """``start + width``, added as decimals so that 0.1 and 0.2 give 0.3, as their author meant."""
    return _EXACT.add(Decimal(numeral(start)), width)


def width_between(start: float, end: float) -> str:
    """A short range from which `far_end` gives back `end` itself."""
    origin = Decimal(numeral(start))
    exact = _EXACT.subtract(Decimal(numeral(end)), origin)
    width, digits = _SHORT.normalize(exact), 17
    while width != exact and float(_EXACT.add(origin, width)) != end:
        width = Context(prec=(digits := digits + 1)).normalize(exact)
    return format(width.copy_abs(), "f" if -5 < width.adjusted() < 16 else "e")
