"""The solution files of other programs, each known by how it starts."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple, TypeVar
from xml.etree import ElementTree

from psvopt.errors import InputError
from psvopt.formats.models.faults import LineError, quoted
from psvopt.formats.models.numerals import is_numeral, number
from psvopt.formats.solutions.answers import Answer, Entry
from psvopt.formats.solutions.rounding import printed_digits

PROGRAMS = "CBC, CPLEX, GLPK, Gurobi, HiGHS, MOSEK or SCIP"
_NO_POINT = "the file holds no point"
_PRINTF_DIGITS, _CBC_DIGITS = 6, 8
_Item = TypeVar("_Item")


class Line(NamedTuple):
    number: int
    raw: str
    words: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def entry(self, name: str | None, place: int) -> Entry:
        """With the value that is the word at `place`."""
        try:
            word = self.words[place]
            return Entry(name, number(word), self.number, printed_digits(word))
        except IndexError:
            raise LineError(self.number, f"{quoted(self.text)} lacks a value") from None
        except InputError as error:
            raise LineError(self.number, str(error)) from None

    def after_status(self, name: str | None, place: int, skip: int = 0) -> Entry:
        """The word at `place` is a status, unless there is no basis. Then come `skip` numbers."""
        has_status = not all(map(is_numeral, self.words[place : place + 1]))
        return self.entry(name, place + has_status + skip)

    def pair(self, start: int = 0, stop: int | None = None) -> Entry:
        """The words from `start` to `stop` are a name, which may hold spaces, and a value."""
        words = self.words[start:stop]
        if len(words) < 2:
            raise LineError(self.number, f"a name and a value are needed, not {quoted(self.text)}")
        return self.entry(" ".join(words[:-1]), start + len(words) - 1)


def parser_for(head: str) -> Callable[[list[Line]], Answer] | None:
    return next((parse for start, parse in _STARTS.items() if re.match(start, head, re.I)), None)


def _highs(lines: list[Line]) -> Answer:
    """The default style, and the sparse one: its count is negative, and its lines are indexed."""
    tables: dict[str, list[Entry]] = {}
    part, is_sparse = "", False
    for at, line in enumerate(takewhile(lambda line: line.text.lower() != "# basis", lines)):
        title = line.text.lower()
        if count := re.match(r"# (columns|rows) (-?)(\d+)", title):
            is_sparse = bool(count[2])
            table = _counted(lines[at + 1 :], int(count[3]))
            tables[part + count[1]] = [row.pair(stop=-1 if is_sparse else None) for row in table]
        elif solution := re.match("# (primal |dual )solution", title):
            part = solution[1]
    if "primal columns" not in tables:
        raise InputError(f"{_NO_POINT}: HiGHS says {quoted(lines[:2][-1].text)}")
    values, duals = tables["primal columns"], tables.get("dual rows", [])
    return Answer(values, duals, is_sparse=is_sparse, has_default_names=True)


def _highs_old(lines: list[Line]) -> Answer:
    if len(lines) < 5 or lines[1].words[0] != "T":
        raise InputError(_NO_POINT)
    return Answer([line.entry(None, 0) for line in _counted(lines[5:], int(lines[0].words[0]))])


def _highs_pretty(lines: list[Line]) -> Answer:
    """Each line has an index, perhaps a status, two bounds, the value, more, and the name."""
    table = list(takewhile(lambda line: line.text.lower() != "rows", lines[2:]))
    if len(table) == len(lines[2:]):
        raise InputError("the table of columns has no end, so the file may be truncated")
    is_named = "name" in lines[1].text.lower()
    if any(sum(map(is_numeral, line.words[: -1 if is_named else None])) < 4 for line in table):
        raise InputError(f"{_NO_POINT}: its column of values is empty")
    values = [line.after_status(line.words[-1] if is_named else None, 1, 2) for line in table]
    return Answer(values, digits=_PRINTF_DIGITS, has_default_names=True)


def _glpk(lines: list[Line]) -> Answer:
    """What ``glpsol --write`` gives. It has no names."""
    head = next(line for line in lines if line.words[0].lower() == "s")
    kind, _, count, status = (word.lower() for word in head.words[1:5])
    if status == "u" or (status == "n" and kind != "bas"):
        raise InputError(f"{_NO_POINT}: the solver found none")
    columns, rows = ([it for it in lines if it.words[0].lower() == mark] for mark in "ji")
    values = [line.after_status(None, 2) for line in _counted(columns, int(count))]
    return Answer(values, [row.entry(None, -1) for row in rows if kind != "mip"])


def _glpk_report(lines: list[Line]) -> Answer:
    """What ``glpsol --output`` gives."""
    facts = {line.words[0].lower(): line for line in lines[:6]}
    if "undefined" in facts.get("status:", lines[0]).text.lower():
        raise InputError(f"{_NO_POINT}: the solver found none")
    table = list(_report_columns(lines[_after(lines, "no. column name") + 1 :]))
    values = _counted(table, int(facts["columns:"].entry(None, 1).value))
    return Answer(values, digits=_PRINTF_DIGITS, has_default_names=True)


def _report_columns(lines: list[Line]) -> Iterator[Entry]:
    rest = iter(lines)
    for line in takewhile(lambda line: line.words[0].isdecimal() and line.words[1:], rest):
        if line.raw[6:19].isspace():  # the field of the name
            yield line.after_status(None, 1)
        elif len(line.words) == 2:  # a long name has a line to itself
            yield next(rest, line).after_status(line.words[1], 0)
        else:
            yield line.after_status(line.words[1], 2)


def _cbc(lines: list[Line]) -> Answer:
    """Each line has an index, a name, a value and a dual. Stars mark a violation."""
    table = [it._replace(words=it.text.removeprefix("**").split() or it.words) for it in lines[1:]]
    if wrong := next((line for line in table if not line.words[0].isdecimal()), None):
        raise LineError(wrong.number, f"{quoted(wrong.text)} does not start with an index")
    values = [line.pair(1, -1)._replace(position=int(line.words[0])) for line in table]
    return Answer(values, digits=_CBC_DIGITS, may_start_with_rows=True)


def _cbc_csv(lines: list[Line]) -> Answer:
    """It quotes no name, so only the last comma divides."""
    table = [it._replace(words=it.text.removeprefix("** ").rsplit(",", 1)) for it in lines[1:]]
    return Answer([line.pair() for line in table], digits=_CBC_DIGITS)


def _scip(lines: list[Line]) -> Answer:
    answer = Answer()
    for line in lines:
        title = line.text.lower()
        if title.startswith("no solution available"):
            raise InputError(f"{_NO_POINT}: SCIP says {quoted(lines[0].text)}")
        has_cost = line.words[-1].lower().startswith("(obj:")
        is_heading = title.startswith(("solution status:", "objective value:", "=obj="))
        if has_cost or not (is_heading or _is_comment(line)):
            answer.values.append(line.pair(stop=-1 if has_cost else None))
    return answer


def _gurobi(lines: list[Line]) -> Answer:
    values = [line.pair() for line in lines if not _is_comment(line)]
    if not values:
        raise InputError(_NO_POINT)
    return Answer(values, has_default_names=True)


def _cplex(lines: list[Line]) -> Answer:
    """Of a pool, the first solution, which is the incumbent."""
    try:
        root = ElementTree.fromstring("\n".join(line.raw for line in lines).lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"the XML is not valid, and may be truncated: {error}") from None
    if (variables := root.find(".//variables")) is None:
        raise InputError(_NO_POINT)
    given = [(it.get("name") or f"c{it.get('index')}", it.get("value", "")) for it in variables]
    values = [Entry(name, number(text), None, printed_digits(text)) for name, text in given]
    return Answer(values, is_sparse=True, has_default_names=True)


def _mosek(lines: list[Line]) -> Answer:
    """Each line has an index, a name, a status and the value."""
    if any("_CER" in line.text for line in lines[:3]):
        raise InputError(f"{_NO_POINT}, but MOSEK's certificate that there is no optimum")
    table = takewhile(lambda it: it.words[0].isdecimal(), lines[_after(lines, "variables") + 1 :])
    values = [line.after_status("".join(line.words[1:2]), 2) for line in table]
    if not values:
        raise InputError(f"{_NO_POINT}, and may be truncated")
    return Answer(values)


def _is_comment(line: Line) -> bool:
    """A name may start with a hash too, as in ``#trucks 4``."""
    first, *rest = line.words
    is_entry = first != "#" and len(rest) == 1 and is_numeral(rest[0])
    return first.startswith("#") and not is_entry


def _after(lines: list[Line], title: str) -> int:
    return next(
        (at for at, it in enumerate(lines, 1) if it.text.lower().startswith(title)), len(lines)
    )


def _counted(items: list[_Item], count: int) -> list[_Item]:
    if len(items) < count:
        raise InputError(f"{len(items):,} of {count:,} values are there, so it may be truncated")
    return items[:count]


_STARTS: dict[str, Callable[[list[Line]], Answer]] = {
    r"Model status\s": _highs,
    r"\d+ \d+ : Number of columns and rows": _highs_old,
    r"Columns\s+Index\s": _highs_pretty,
    r"(c( .*)?\n)*s (bas|ipt|mip) \d+ \d+ \w": _glpk,
    r"Problem:.*\nRows:.*\nColumns: ": _glpk_report,
    r".* - objective value ": _cbc,
    r'name,solution\n([^"\n]+,[-+.e\d]+\n)+[^"\n]*\n?$': _cbc_csv,
    r"(#.*\n)*(solution status:|objective value:|=obj=|no solution available)": _scip,
    r"# ?(Solution |Objective value|MIP start)": _gurobi,
    r"(<\?[^>]*>\s*)*<CPLEXSolution": _cplex,
    r"NAME :.*\nPROBLEM STATUS :": _mosek,
}
