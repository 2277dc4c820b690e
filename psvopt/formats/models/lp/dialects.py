"""Whether ``plant-1`` and ``12oz`` are names or algebra, which depends on who wrote the file.

The format makes them algebra. But some programs write any name as it is, put spaces around their
operators, and announce themselves in an opening comment. A file that could mean both is refused.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import compress, filterfalse

import numpy as np

from psvopt._native.model_files import ENTRY, Tokens, is_one_token, names_in
from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.lp.sections import Parser

_HEAD_LINES = re.compile(r"(.*\n?){0,100}")
_SPACED = {
    "Gurobi": r"\\\sLP\sformat\s\S\sfor\smodel\sbrowsing",
    "SCIP": r"\\\sSCIP\sSTATISTICS",
    "HiGHS": r"\\\sFile\swritten\sby\sHiGHS",
    "PuLP": r"\\\*\s\S*\s\*\\\n(\\.*\n)*(Min|Max)imize\n\S+:",
}
_WITH_LEGAL_NAMES = re.compile(r"\\(ENCODING=|\* Problem: |\* Source Pyomo)")  # CPLEX, GLPK, Pyomo
_NEVER_BY_PULP = re.compile(r"[+\-\[\]](?<=\S.)(?<!\d[eE].)")
_COMMENT = re.compile(r"\\.*")
_SIGN_IN_A_NAME = re.compile(r" [+-][0-9]\S* (\S+ [+-] [^\s\[]+)")  # among signed coefficients
_HYPHENATED = re.compile(r"([^\W\d][\w.]*)(?:-[\w.]+)+")
_QUOTIENT = re.compile(r"(.+)/[0-9.]+")


def parse_lp(text: str) -> Contents:
    """Read the text as its writer meant it, or raise a `LineError`."""
    lines = next(_HEAD_LINES.finditer(text))[0].split("\n")
    head = "\n".join(filter(None, map(str.rstrip, lines)))
    writer = next((name for name, opening in _SPACED.items() if re.search(opening, head)), None)
    parser = _as_written_by(writer, text) if writer else None
    if parser is None:
        parser = Parser(text)
        if not _WITH_LEGAL_NAMES.match(head):
            _refuse(_slips(parser, text), text)
    contents: Contents = parser.contents
    return contents


def _as_written_by(writer: str, text: str) -> Parser | None:
    """The file may have been edited since, and anyone may type PuLP's opening comment."""
    try:
        parser = Parser(text, writer)
    except LineError:
        if writer == "PuLP" and _NEVER_BY_PULP.search(_COMMENT.sub("", text)):
            return None
        names = Tokens(text, Contents(), writer, frozenset()).variables()
        if not all(names.issuperset(names_in(name)) for name in names):
            raise
        return Parser(text)  # all that is joined is algebra on known variables
    rows, columns = parser.contents.rows, parser.contents.columns
    if writer == "PuLP" and _NEVER_BY_PULP.search(" ".join(rows.names + columns.names)):
        return None
    _refuse(_edits(parser, writer, text), text)
    return parser


def _edits(parser: Parser, writer: str, text: str) -> Iterator[tuple[str, str]]:
    """What the writer may have meant as names, and someone else as algebra."""
    columns = parser.contents.columns
    as_name = f"one name, as {writer} writes, or algebra. Rename it, or put spaces in it"
    unlisted = compress(columns.names, (columns.items["is_listed"] == 0).tolist())
    joined = list(filterfalse(is_one_token, unlisted))  # no algebra stands under Bounds
    if writer == "PuLP" and joined:
        with suppress(LineError):
            Parser(text)
            yield joined[0], as_name  # the file is valid algebra too
    yield from (
        (it, as_name) for it in joined if max(columns.numbers(names_in(it), 0), default=-1) >= 0
    )
    if writer in ("SCIP", "HiGHS") and parser.has_lone_sign:
        yield from ((it[1], as_name) for it in _SIGN_IN_A_NAME.finditer(text))
    if writer != "PuLP":
        for name in parser.repeated:
            yield name, "two variables of one name, or two terms of one. Rename one, or add them"
    for line in parser.lines_with_constants:
        cause = f"a number among the terms could be a variable, as {writer} writes, or a constant"
        raise LineError(line, f"{cause}. Rename it, or move it to the right side")


def _slips(parser: Parser, text: str) -> Iterator[tuple[str, str]]:
    """What the format takes one way, and a person more likely typed as the other."""
    columns = parser.contents.columns
    names, is_unused = columns.names, columns.items["entry"] < 0
    is_unused[np.frombuffer(parser.contents.hessian, ENTRY)["row"]] = False
    is_odd = "/" in (whole := "\n".join(["", *names])) or "\n(" in whole
    odd = [name for name in names if "/" in name or name[0] == "("] if is_odd else []
    is_closed = odd and any(name.count(")") > name.count("(") for name in names)
    for name in odd:
        if is_closed and name.startswith("(") and ")" not in name:
            yield name, "a name, or open parentheses, which the format lacks. Multiply them out"
        if (quotient := _QUOTIENT.fullmatch(name)) and quotient[1] in columns:
            yield name, "a name, or a division, which the format lacks. Write a coefficient"
    if (is_unused := is_unused & (columns.items["is_listed"] != 0)).any():
        used = set(map(str.lower, compress(names, ~is_unused)))
        for name in compress(names, is_unused):
            if used.issuperset(name.lower().split(",")):
                yield name, "a new variable, or others. A bound is for one, and letter case counts"
    words = Counter(_COMMENT.sub("", text).split() if parser.has_hyphen else [])
    stems = {word: it[1] for word in words if "-" in word and (it := _HYPHENATED.fullmatch(word))}
    if stems and (words["+"] or words["-"]):  # the other operators have spaces
        alone = {name for word in words.keys() - stems.keys() for name in names_in(word)}
        for word, stem in stems.items():
            if words[word] > 1 and stem in columns and stem not in alone:
                yield word, "one name, or a difference. Rename it, or put spaces in it"


def _refuse(ambiguous: Iterator[tuple[str, str]], text: str) -> None:
    for word, meanings in ambiguous:
        lines = enumerate(text.split("\n"), 1)
        line = next((n for n, it in lines if word in it and it[0] != "\\"), 1)
        raise LineError(line, f"{quoted(word)} could be {meanings}")
