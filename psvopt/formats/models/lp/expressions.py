"""Sums of terms in an LP file."""

import math
from dataclasses import dataclass, field
from decimal import Decimal

from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.lp.headings import heading
from psvopt.formats.models.lp.tokens import Kind, Tokens
from psvopt.formats.models.numerals import far_end

INFINITIES = ("inf", "infinity")


@dataclass
class Sum:
    """`products` holds the coefficients of twice the quadratic part, as the file spells it."""

    line: int
    terms: dict[int, float] = field(default_factory=dict)
    products: dict[tuple[int, int], float] = field(default_factory=dict)
    constant: float | None = None
    repeated: list[int] = field(default_factory=list)  # columns that have a second term

    def add(self, column: int, value: float) -> None:
        if column in self.terms:
            self.repeated.append(column)
            value = added(self.terms[column], value)
        self.terms[column] = value


def read_sum(tokens: Tokens, columns: dict[str, int]) -> Sum:
    """Take terms for as long as a sign joins them. New names are added to `columns`."""
    total = Sum(tokens.next.line)
    if tokens.next.kind is Kind.COMPARISON or (tokens.starts_line and heading(tokens)):
        return total
    while True:
        sign = _sign(tokens)
        if tokens.take_if("["):
            _read_products(tokens, columns, sign, total)
        elif tokens.next.kind is not Kind.NUMBER:
            total.add(_column(tokens, columns), sign)
        else:
            value = sign * _coefficient(tokens)
            if tokens.take_if("*") or _is_factor(tokens):
                total.add(_column(tokens, columns), value)
            else:
                total.constant = added(total.constant or 0.0, value)
        if tokens.next.text in ("*", "^"):
            raise LineError(tokens.next.line, "a quadratic term belongs between [ and ] / 2")
        if tokens.next.kind is not Kind.SIGN:
            return total


def read_number(tokens: Tokens) -> float:
    """A signed number, which may be infinite."""
    sign = _sign(tokens)
    if tokens.next.text.lower() in INFINITIES:
        return sign * float(tokens.take().text)
    return sign * float(tokens.expect(Kind.NUMBER, "a number").text)


def added(left: float, right: float) -> float:
    """The sum of two decimals, rounded once: 0.1 and 0.2 give 0.3."""
    return far_end(left, Decimal(repr(right)))


def _read_products(tokens: Tokens, columns: dict[str, int], outer: float, total: Sum) -> None:
    found: list[tuple[tuple[int, int], float]] = []
    while not tokens.take_if("]"):
        if found and tokens.next.kind is not Kind.SIGN:
            raise tokens.unexpected("a sign or ]")
        value = outer * _sign(tokens)
        if tokens.next.kind is Kind.NUMBER:
            value *= _coefficient(tokens)
            tokens.take_if("*")
        first = second = _column(tokens, columns)
        if tokens.take_if("*"):
            second = _column(tokens, columns)
        elif not tokens.take_if("^"):
            raise tokens.unexpected("* or ^")
        else:
            _take_two(tokens)
        found.append(((min(first, second), max(first, second)), value))
    is_halved = tokens.take_if("/")
    if is_halved:
        _take_two(tokens)
    for pair, value in found:
        value *= 1 if is_halved else 2
        total.products[pair] = (
            added(total.products[pair], value) if pair in total.products else value
        )


def _take_two(tokens: Tokens) -> None:
    if tokens.next.kind is not Kind.NUMBER or float(tokens.next.text) != 2:
        raise tokens.unexpected("2")
    tokens.take()


def _is_factor(tokens: Tokens) -> bool:
    """Whether the number just taken is a coefficient, and not a constant before a heading."""
    if tokens.next.kind is not Kind.NAME:
        return False
    found = heading(tokens)
    return found is None or (found[1] == 1 and not tokens.starts_line)


def _sign(tokens: Tokens) -> float:
    sign = 1.0
    while tokens.next.kind is Kind.SIGN:
        sign = -sign if tokens.take().text == "-" else sign
    return sign


def _coefficient(tokens: Tokens) -> float:
    _, text, line = tokens.take()
    if math.isinf(value := float(text)):
        raise LineError(line, f"the coefficient {quoted(text)} is infinite")
    return value


def _column(tokens: Tokens, columns: dict[str, int]) -> int:
    _, name, line = tokens.expect(Kind.NAME, "a variable")
    if name not in columns and name.lower() in (*INFINITIES, "nan"):
        raise LineError(line, f"{quoted(name)} stands where a finite number or a variable must")
    return columns.setdefault(name, len(columns))
