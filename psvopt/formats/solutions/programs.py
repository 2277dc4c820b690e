"""The solution files of HiGHS, GLPK, CBC, SCIP and Gurobi, each known by how it starts."""

import re
from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import NamedTuple

from psvopt.errors import InputError
from psvopt.formats.mps.faults import LineError, quoted
from psvopt.formats.mps.numerals import is_numeral, number
from psvopt.formats.solutions.answers import Answer, Entry

_NO_POINT = "the file holds no point"
_PRINTED_DIGITS, _CBC_DIGITS = 6, 8  # of printf's %g, and of CBC's own format


class Line(NamedTuple):
    number: int
    words: list[str]

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def entry(self, name: str | None, place: int) -> Entry:
        """With the value that is the word at `place`."""
        try:
            return Entry(name, number(self.words[place]), self.number)
        except IndexError:
            raise LineError(self.number, f"{quoted(self.text)} lacks a value") from None
        except InputError as error:
            raise LineError(self.number, str(error)) from None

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
    part = ""
    for at, line in enumerate(lines):
        title = line.text.lower()
        if count := re.match(r"# (columns|rows) (-?)(\d+)", title):
            table, stop = _counted(lines[at + 1 :], int(count[3])), -1 if count[2] else None
            if "solution" in part:
                tables[f"{part.split()[1]} {count[1]}"] = [row.pair(stop=stop) for row in table]
        elif line.words[0] == "#":
            part = title
    if "primal columns" not in tables:
        raise InputError(f"{_NO_POINT}: HiGHS says {quoted(lines[:2][-1].text)}")
    return Answer(tables["primal columns"], tables.get("dual rows", []), default_name="c")


def _highs_old(lines: list[Line]) -> Answer:
    if len(lines) < 5 or lines[1].words[0] != "T":
        raise InputError(_NO_POINT)
    table = _counted(lines[5:], int(lines[0].words[0]))
    return Answer([line.entry(None, 0) for line in table])


def _highs_pretty(lines: list[Line]) -> Answer:
    """Each line has an index, perhaps a status, two bounds, the value, more, and the name."""
    answer = Answer(digits=_PRINTED_DIGITS, default_name="c")
    table, titles = _table(lines[2:], "rows"), lines[1].text.lower().split()
    if any(sum(map(is_numeral, line.words[:-1])) < 4 for line in table if "name" in titles):
        raise InputError(f"{_NO_POINT}: its column of values is empty")
    for line in table:
        has_status = len(line.words) > 1 and not is_numeral(line.words[1])
        name = line.words[-1] if "name" in titles else None
        answer.values.append(line.entry(name, 3 + has_status))
    return answer


def _glpk(lines: list[Line]) -> Answer:
    """What ``glpsol --write`` gives. It has no names."""
    head = next(line for line in lines if line.words[0].lower() == "s")
    kind, _, count, status = (word.lower() for word in head.words[1:5])
    if status == "u" or (status == "n" and kind != "bas"):
        raise InputError(f"{_NO_POINT}: GLPK found none")
    place = 3 if kind == "bas" else 2
    columns, rows = ([it for it in lines if it.words[0].lower() == mark] for mark in "ji")
    values = [line.entry(None, place) for line in _counted(columns, int(count))]
    return Answer(values, [row.entry(None, place + 1) for row in rows if kind != "mip"])


def _glpk_report(lines: list[Line]) -> Answer:
    """What ``glpsol --output`` gives. A long name has a line to itself."""
    facts = {line.words[0].lower(): line for line in lines[:6]}
    if "undefined" in facts.get("status:", lines[0]).text.lower():
        raise InputError(f"{_NO_POINT}: GLPK found none")
    titles = (at for at, it in enumerate(lines) if it.text.lower().startswith("no. column name"))
    table = _joined(lines[next(titles, len(lines)) + 2 :])
    answer = Answer(digits=_PRINTED_DIGITS)
    for line in _counted(list(table), int(facts["columns:"].entry(None, 1).value)):
        has_status = len(line.words) > 2 and not is_numeral(line.words[2])
        answer.values.append(line.entry(line.words[1], 2 + has_status))
    return answer


def _joined(lines: list[Line]) -> Iterator[Line]:
    rest = iter(lines)
    for line in takewhile(lambda line: line.words[0].isdecimal() and line.words[1:], rest):
        more = next(rest, line).words if len(line.words) == 2 else []
        yield Line(line.number, line.words + more)


def _cbc(lines: list[Line]) -> Answer:
    """Stars mark a violation. Rows, if they are printed, come first and have their own indices."""
    answer, last = Answer(digits=_CBC_DIGITS), -1.0
    for marked in lines[1:]:
        line = Line(marked.number, marked.text.removeprefix("**").split() or ["**"])
        index = line.entry(None, 0).value
        if index <= last:
            answer.values.clear()
        answer.values.append(line.pair(1, -1))
        last = index
    return answer


def _scip(lines: list[Line]) -> Answer:
    answer = Answer()
    for line in lines:
        title = line.text.lower()
        if title.startswith("no solution available"):
            raise InputError(f"{_NO_POINT}: SCIP says {quoted(lines[0].text)}")
        has_cost = line.words[-1].lower().startswith("(obj:")
        is_heading = title.startswith(("solution status:", "objective value:", "=obj="))
        if has_cost or not (is_heading or _is_comment(line)):
            entry = line.pair(stop=-1 if has_cost else None)
            if entry.name not in ("qmatrixvar", "quadobjvar"):  # it adds them to a QP
                answer.values.append(entry)
    return answer


def _gurobi(lines: list[Line]) -> Answer:
    values = [line.pair() for line in lines if not _is_comment(line)]
    if not values:
        raise InputError(_NO_POINT)
    return Answer(values)


def _is_comment(line: Line) -> bool:
    """A name may start with a hash too, as in ``#trucks 4``."""
    first, *rest = line.words
    is_entry = first != "#" and len(rest) == 1 and is_numeral(rest[0])
    return first.startswith("#") and not is_entry


def _counted(lines: list[Line], count: int) -> list[Line]:
    if len(lines) < count:
        raise InputError(f"{len(lines):,} of {count:,} values are there, so it may be truncated")
    return lines[:count]


def _table(lines: list[Line], end: str) -> list[Line]:
    table = list(takewhile(lambda line: line.text.lower() != end, lines))
    if len(table) == len(lines):
        raise InputError("the table of columns has no end, so the file may be truncated")
    return table


_STARTS: dict[str, Callable[[list[Line]], Answer]] = {
    r"Model status\s": _highs,
    r"\d+ \d+ : Number of columns and rows": _highs_old,
    r"Columns\s+Index\s": _highs_pretty,
    r"(c( .*)?\n)*s (bas|ipt|mip) \d+ \d+ \w": _glpk,
    r"Problem:.*\nRows:.*\nColumns: ": _glpk_report,
    r".* - objective value ": _cbc,
    r"(#.*\n)*(solution status:|objective value:|=obj=|no solution available)": _scip,
    r"# ?(Solution |Objective value|MIP start)": _gurobi,
}
