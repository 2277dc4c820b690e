"""Whether ``plant-1`` and ``12oz`` are names or algebra, which depends on who wrote the file.

The format makes them algebra. But some programs write any name as it is, put spaces around their
operators, and announce themselves in an opening comment. A file that could mean both is refused.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.lp.sections import Parser
from psvopt.formats.models.lp.tokens import Kind, Tokens, pieces

_HEAD_LINES = 100
_SPACED = {
    "Gurobi": r"\\\sLP\sformat\s\S\sfor\smodel\sbrowsing",
    "SCIP": r"\\\sSCIP\sSTATISTICS",
    "HiGHS": r"\\\sFile\swritten\sby\sHiGHS",
    "PuLP": r"\\\*\s\S*\s\*\\\n(\\.*\n)*(Min|Max)imize\n\S+:",
}
_WITH_LEGAL_NAMES = re.compile(r"\\(ENCODING=|\* Problem: |\* Source Pyomo)")  # CPLEX, GLPK, Pyomo
_NEVER_BY_PULP = re.compile(r"(?<!\d[eE])(?<=\S)[+\-\[\]]")
_SIGN_IN_A_NAME = re.compile(r" [+-][0-9]\S* (\S+ [+-] [^\s\[]+)")  # among signed coefficients
_HYPHENATED = re.compile(r"([^\W\d][\w.]*)(?:-[\w.]+)+")
_QUOTIENT = re.compile(r"(.+)/[0-9.]+")


def parse_lp(lines: list[str]) -> Contents:
    """Read the lines as their writer meant them, or raise a `LineError`."""
    head = "\n".join(filter(None, map(str.rstrip, lines[:_HEAD_LINES])))
    writer = next((name for name, opening in _SPACED.items() if re.search(opening, head)), None)
    if writer == "PuLP" and any(_NEVER_BY_PULP.search(it) for it in lines if it[:1] != "\\"):
        writer = None
    parser = _as_written_by(writer, lines) if writer else Parser(Tokens(lines))
    if not (writer or _WITH_LEGAL_NAMES.match(head)):
        _refuse(_slips(parser, lines), lines)
    return parser.contents


def _as_written_by(writer: str, lines: list[str]) -> Parser:
    """The file may have been edited since, and anyone may type PuLP's opening comment."""
    tokens = Tokens(lines, writer)
    try:
        parser = Parser(tokens)
    except LineError:
        names = tokens.names()
        plain = {name for name in names if len(pieces(name)) == 1}
        if any(piece not in plain for name in names for piece in _names_in(name)):
            raise
        return Parser(Tokens(lines))  # all that is joined is algebra on known variables
    _refuse(_edits(parser, writer, lines), lines)
    return parser


def _edits(parser: Parser, writer: str, lines: list[str]) -> Iterator[tuple[str, str]]:
    """What the writer may have meant as names, and someone else as algebra."""
    names = parser.contents.columns
    as_name = f"one name, as {writer} writes, or algebra. Rename it, or put spaces in it"
    joined = [name for name in names if name not in parser.listed and len(pieces(name)) > 1]
    if writer == "PuLP" and joined:
        with suppress(LineError):
            Parser(Tokens(lines))
            yield joined[0], as_name  # the file is valid algebra too
    yield from ((name, as_name) for name in joined if names.keys() & _names_in(name))
    if writer in ("SCIP", "HiGHS"):
        yield from ((it[1], as_name) for it in map(_SIGN_IN_A_NAME.search, lines) if it)
    if writer != "PuLP":
        for name in parser.repeated:
            yield name, "two variables of one name, or two terms of one. Rename one, or add them"
    for line in parser.lines_with_constants:
        cause = f"a number among the terms could be a variable, as {writer} writes, or a constant"
        raise LineError(line, f"{cause}. Rename it, or move it to the right side")


def _slips(parser: Parser, lines: list[str]) -> Iterator[tuple[str, str]]:
    """What the format takes one way, and a person more likely typed as the other."""
    names = parser.contents.columns
    used = {name.lower() for name in names.keys() - parser.only_bounded}
    is_closed = any(name.count(")") > name.count("(") for name in names)
    for name in names:
        if is_closed and name.startswith("(") and ")" not in name:
            yield name, "a name, or open parentheses, which the format lacks. Multiply them out"
        if (quotient := _QUOTIENT.fullmatch(name)) and quotient[1] in names:
            yield name, "a name, or a division, which the format lacks. Write a coefficient"
        if name in parser.only_bounded and used.issuperset(name.lower().split(",")):
            yield name, "a new variable, or others. A bound is for one, and letter case counts"
    text = "\n".join(line.partition("\\")[0] for line in lines)
    words = Counter(text.split())
    stems = {word: it[1] for word in words if "-" in word and (it := _HYPHENATED.fullmatch(word))}
    if stems and (words["+"] or words["-"]):  # the other operators have spaces
        alone = {name for word in words.keys() - stems.keys() for name in _names_in(word)}
        for word, stem in stems.items():
            if words[word] > 1 and stem in names and stem not in alone:
                yield word, "one name, or a difference. Rename it, or put spaces in it"


def _names_in(word: str) -> list[str]:
    return [text for kind, text in pieces(word) if kind is Kind.NAME]


def _refuse(ambiguous: Iterator[tuple[str, str]], lines: list[str]) -> None:
    for word, meanings in ambiguous:
        line = next((n for n, it in enumerate(lines, 1) if word in it and it[0] != "\\"), 1)
        raise LineError(line, f"{quoted(word)} could be {meanings}")
