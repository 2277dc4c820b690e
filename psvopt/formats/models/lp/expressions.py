"""Sums of terms in an LP file."""

import math
from dataclasses import dataclass, field
from decimal import Decimal

from psvopt._base.rounding import FLOATS_HOLD_WHOLES_BELOW
from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.lp.headings import heading
from psvopt.formats.models.lp.tokens import Kind, Tokens
from psvopt.formats.models.numerals import far_end

INFINITIES = ("inf", "infinity")


@dataclass
class Sum:
    """`terms` has every name, and `products` the coefficients of twice the quadratic part."""

    line: int
    terms: dict[str, float] = field(default_factory=dict)
    products: dict[tuple[str, str], float] = field(default_factory=dict)
    constant: float = 0.0
    repeated: list[str] = field(default_factory=list)  # names that have a second term


def read_sum(tokens: Tokens, contents: Contents) -> Sum:
    """Take terms for as long as a sign joins them."""
    total = Sum(tokens.next.line)
    if tokens.next.kind is Kind.COMPARISON or (tokens.starts_line and heading(tokens)):
        return total
    while True:
        value = _sign(tokens)
        if has_number := tokens.next.kind is Kind.NUMBER:
            value *= _coefficient(tokens, contents)
        if not has_number and tokens.take_if("["):
            _read_products(tokens, contents, value, total)
        elif has_number and not _is_factor(tokens):
            total.constant = _added(total.constant, value)
        elif (name := _variable(tokens)) in total.terms:
            total.terms[name] = _added(total.terms[name], value)
            total.repeated.append(name)
        else:
            total.terms[name] = value
        if tokens.next.text in ("*", "^"):
            raise LineError(tokens.next.line, "a quadratic term belongs between [ and ] / 2")
        if tokens.next.kind is not Kind.SIGN:
            return total


def read_number(tokens: Tokens, contents: Contents) -> float:
    """A signed number, which may be infinite."""
    sign = _sign(tokens)
    if tokens.next.text.lower() in INFINITIES:
        return sign * float(tokens.take().text)
    _, text, line = tokens.expect(Kind.NUMBER, "a number")
    return sign * contents.side(float(text), text, line)


def _added(left: float, right: float) -> float:
    """The sum of two decimals, rounded once: 0.1 and 0.2 give 0.3."""
    return float(far_end(left, Decimal(repr(right))))


def _read_products(tokens: Tokens, contents: Contents, outer: float, total: Sum) -> None:
    found: list[tuple[tuple[str, str], float]] = []
    while not tokens.take_if("]"):
        if found and tokens.next.kind is not Kind.SIGN:
            raise tokens.unexpected("a sign or ]")
        value = outer * _sign(tokens)
        if tokens.next.kind is Kind.NUMBER:
            value *= _coefficient(tokens, contents)
            tokens.take_if("*")
        first = second = _variable(tokens)
        if tokens.take_if("*"):
            second = _variable(tokens)
        elif not _take_with_two(tokens, "^"):
            raise tokens.unexpected("* or ^")
        found.append(((first, second), value))
    factor = 1 if _take_with_two(tokens, "/") else 2
    for (first, second), value in found:
        total.terms |= {name: 0.0 for name in (first, second) if name not in total.terms}
        pair = min(first, second), max(first, second)
        total.products[pair] = _added(total.products.get(pair, 0.0), factor * value)


def _take_with_two(tokens: Tokens, mark: str) -> bool:
    is_there = tokens.take_if(mark)
    if is_there and float(tokens.expect(Kind.NUMBER, "2").text) != 2:
        raise LineError(tokens.last.line, f"2 is needed after {mark}")
    return is_there


def _is_factor(tokens: Tokens) -> bool:
    """Whether the number just taken is a coefficient, and not a constant before a heading."""
    if tokens.next.kind is not Kind.NAME:
        return tokens.take_if("*")
    found = heading(tokens)
    return found is None or (found[1] == 1 and not tokens.starts_line)


def _sign(tokens: Tokens) -> float:
    sign = 1.0
    while tokens.next.kind is Kind.SIGN:
        sign = -sign if tokens.take().text == "-" else sign
    return sign


def _coefficient(tokens: Tokens, contents: Contents) -> float:
    _, text, line = tokens.take()
    if (value := float(text)) >= FLOATS_HOLD_WHOLES_BELOW:
        if math.isinf(value):
            raise LineError(line, f"the coefficient {quoted(text)} is infinite")
        contents.note_rounding(text, line)
    return value


def _variable(tokens: Tokens) -> str:
    _, name, line = tokens.expect(Kind.NAME, "a variable")
    if name.lower() in ("inf", "infinity", "nan"):
        raise LineError(line, f"{quoted(name)} stands where a finite number or a variable must")
    return name
