"""The words of an LP file, and a cursor over them."""

import re
from enum import Enum, auto
from itertools import pairwise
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

_NUMBER = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_COMPARISON = r"<=|=<|>=|=>|==|<(?!->)|[>=]"
# Names such as x[0,a-b] are common, though brackets also enclose quadratic terms.
# A typeset dash or comparison ends a name, so that it is refused and not taken into it.
_LETTER = r"[^\s:<>=+\-*^\[\]\u2010-\u2015\u2212\u2264\u2265]"
_ALGEBRA = re.compile(
    rf"(?P<NUMBER>{_NUMBER})"
    rf"|(?P<NAME>(?![/,;]){_LETTER}+(?:\[[^\s\[\]]*\]{_LETTER}*)*)"
    rf"|(?P<COMPARISON>{_COMPARISON})"
    r"|(?P<SIGN>\+|-(?!>))"
    r"|(?P<MARK><?->|\S)"
)
# Where only a space ends a name. A sign may touch its number, and ^2 and ]/2 stay operators.
_SPACED = re.compile(
    rf"(?P<NUMBER>{_NUMBER}(?!\S))"
    rf"|(?P<COMPARISON>(?:{_COMPARISON})(?!\S))"
    rf"|(?P<SIGN>[+-](?=(?:{_NUMBER}|(?i:inf|infinity))?(?!\S)))"
    r"|(?P<MARK>(?:<?->|[\[*:])(?!\S)|[\^/](?=2?(?!\S))|\](?=(?:/2?)?(?!\S)))"
    r"|(?P<NAME>\S+?(?=\^2(?!\S))|\S+)"
)
# A row's name is no part of a sum, so it may hold what a variable's may not.
_LABEL = re.compile(r"\s*([^\s:]+)\s*:")
_SPACED_LABEL = re.compile(r"\s*(\S+):(?=\s|$|0 )")
_SCIP_LABEL = re.compile(r" (.*?):(?!\S)")
_SPACED_COMMENT = re.compile(r"(?<!\S)\\.*")
_KINDS = dict(Kind.__members__)


def pieces(word: str) -> list[tuple[Kind, str]]:
    """The word as algebra."""
    return [(_KINDS[match.lastgroup or ""], match[0]) for match in _ALGEBRA.finditer(word)]


class Tokens:
    """`next` is the token that has not been taken yet. A `writer` ends names only with spaces."""

    def __init__(self, lines: list[str], writer: str | None = None) -> None:
        self.lines, self._writer = lines, writer
        self._tokens: list[Token] = []
        pattern = _SPACED if writer else _ALGEBRA
        labels = _SCIP_LABEL if writer == "SCIP" else _SPACED_LABEL if writer else _LABEL
        for number, line in enumerate(lines, start=1):
            if "\\" in line:
                line = line.removeprefix(FOR_PSVOPT_ALONE)
                line = _SPACED_COMMENT.sub("", line) if writer else line.partition("\\")[0]
            if ":" in line and (label := labels.match(line)):
                self._tokens += Token(Kind.NAME, label[1], number), Token(Kind.MARK, ":", number)
                line = line[label.end() :]
            self._tokens += [
                Token(_KINDS[it.lastgroup or ""], it[0], number) for it in pattern.finditer(line)
            ]
        self._tokens.append(Token(Kind.END, "", len(lines)))
        self._at = 0
        self.last = self.next = self._tokens[0]

    @property
    def may_be_heading(self) -> bool:
        """Writers indent all else, but for PuLP, whose headings have capitals."""
        line, word = self.lines[self.next.line - 1], self.next.text
        is_capital = word[0].isupper() or self._writer != "PuLP"
        return not self._writer or (line.startswith(word) and is_capital)

    @property
    def starts_line(self) -> bool:
        return self.next.line != self.last.line

    def ahead(self, count: int) -> Token:
        return self._tokens[min(self._at + count, len(self._tokens) - 1)]

    def names(self) -> set[str]:
        """All but those of rows."""
        pairs = pairwise(self._tokens)
        return {it.text for it, after in pairs if it.kind is Kind.NAME and after.text != ":"}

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
        elif {self.last.kind, self.next.kind} <= {Kind.NAME, Kind.NUMBER} and not self.starts_line:
            hint = " (a name cannot hold a space, or be a number)" * bool(self._at)
        cause = f"{what} is needed{place}, not {quoted(self.next.text)}{hint}"
        return LineError(self.next.line, cause)
