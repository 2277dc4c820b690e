"""The words of an LP file, and a cursor over them."""

import re
from enum import Enum, auto
from typing import NamedTuple

from psvopt.formats.models.faults import LineError, quoted


class Kind(Enum):
    NUMBER = auto()
    NAME = auto()
    COMPARISON = auto()
    SIGN = auto()
    MARK = auto()
    END = auto()


class Token(NamedTuple):
    kind: Kind
    text: str
    line: int


FOR_PSVOPT_ALONE = "\\ psvopt, a free row:"  # which not every reader can take

# Gurobi and SCIP write names such as x[0,a-b], though brackets also enclose quadratic terms.
# A typeset dash or comparison ends a name, so that it is refused and not taken into it.
_LETTER = r"[^\s:<>=+\-*^\[\]\u2010-\u2015\u2212\u2264\u2265]"
_TOKEN = re.compile(
    r"(?P<NUMBER>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
    rf"|(?P<NAME>(?![/,;]){_LETTER}+(?:\[[^\s\[\]]*\]{_LETTER}*)*)"
    r"|(?P<COMPARISON><=|=<|>=|=>|==|<(?!->)|[>=])"
    r"|(?P<SIGN>\+|-(?!>))"
    r"|(?P<MARK><?->|\S)"
)
_KINDS = dict(Kind.__members__)
_LOOKAHEAD = 4


class Tokens:
    """`next` is the token that has not been taken yet."""

    def __init__(self, lines: list[str]) -> None:
        self._tokens = [
            Token(_KINDS[match.lastgroup or ""], match[0], number)
            for number, line in enumerate(lines, start=1)
            for match in _TOKEN.finditer(line.removeprefix(FOR_PSVOPT_ALONE).partition("\\")[0])
        ]
        self._tokens += [Token(Kind.END, "", len(lines))] * _LOOKAHEAD
        self._at = 0
        self.last = self.next = self._tokens[0]

    @property
    def starts_line(self) -> bool:
        return self.next.line != self.last.line

    def ahead(self, count: int) -> Token:
        return self._tokens[self._at + count]

    def line_of(self, text: str) -> int:
        return next(token.line for token in self._tokens if token.text == text)

    def take(self) -> Token:
        self._at += 1
        self.last, self.next = self.next, self._tokens[self._at]
        return self.last

    def take_if(self, text: str) -> bool:
        found = self.next.text.lower() == text
        if found:
            self.take()
        return found

    def expect(self, kind: Kind, what: str) -> Token:
        if self.next.kind is not kind:
            raise self.unexpected(what)
        return self.take()

    def unexpected(self, what: str) -> LineError:
        if self.next.kind is Kind.END:
            return LineError(self.next.line, "the file ends before End, so it may be truncated")
        place = f" after {quoted(self.last.text)}" if self._at else ""
        hint = ""
        if self.next.text == "," and self.last.kind is Kind.NUMBER:
            hint = " (write decimals with a point)"
        elif self.next.text in (";", "/") or self.last.text.endswith(";"):
            hint = "; psvopt reads the LP format of CPLEX, not that of lp_solve"
        cause = f"{what} is needed{place}, not {quoted(self.next.text)}{hint}"
        return LineError(self.next.line, cause)
