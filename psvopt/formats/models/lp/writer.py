"""`write_lp`: the one form that the common solvers all read alike."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from itertools import compress, pairwise

from psvopt._base.text import printable
from psvopt.formats.models.lp.headings import KEYWORDS
from psvopt.formats.models.lp.tokens import FOR_PSVOPT_ALONE
from psvopt.formats.models.mps.writer import write_lines
from psvopt.formats.models.notes import Note
from psvopt.formats.models.numerals import numeral
from psvopt.formats.models.portable import Portable
from psvopt.modeling.model import Model, as_problem
from psvopt.modeling.problem import Problem

_WIDTH = 100
_MAX_LETTERS = 90  # with a suffix, still within the 100 that CBC holds
_BRACKETS = str.maketrans("[]", "()")
_ILLEGAL = re.compile(r"""[^A-Za-z0-9!"#$%&(),.?@_'`{}~]""")
# HiGHS takes the start of "inflow" or "nano" for a number, and CPLEX "e" or "E24" for an exponent.
_LIKE_A_NUMBER = re.compile(r"[0-9.,]|inf|nan|e[0-9.e]|e?$", re.IGNORECASE)
_RESERVED = KEYWORDS | {"free", "sos1", "sos2", "scenario"}


def write_lp(problem: Problem | Model, path: str | os.PathLike[str]) -> None:
    """Write a file in the CPLEX LP format, from which `read_lp` gets the same numbers back.

    Names are changed only where some reader would refuse them: ``x[0]`` becomes ``x(0)``.

    Parameters
    ----------
    problem : Problem or Model
        What to write.
    path : str or path-like
        The file. It is compressed if it ends in ``.gz``, ``.bz2`` or ``.xz``.

    Raises
    ------
    OSError
        If the file cannot be written. An existing one is then left as it was.

    Examples
    --------
    >>> psvopt.write_lp(psvopt.Problem(c=[1, 2], A=[[1, 1]], row_lower=3, lower=0), "plan.lp")
    >>> list(psvopt.read_lp("plan.lp").variables)
    ['x(0)', 'x(1)']
    """
    write_lines(_lines(as_problem(problem)), path)


def legal_in_lp(name: str) -> str:
    """A name that every reader takes as one plain word."""
    name = _ILLEGAL.sub("_", name.translate(_BRACKETS))
    is_opening = name.startswith("(") and ")" not in name[:_MAX_LETTERS]
    if _LIKE_A_NUMBER.match(name) or name.lower() in _RESERVED or is_opening:
        name = "_" + name
    return name[:_MAX_LETTERS]


def _lines(problem: Problem) -> Iterator[str]:
    form = Portable(problem, legal_in_lp, negate=False, is_lp=True)
    rows = list(_row_lines(form))
    if all(line.startswith(FOR_PSVOPT_ALONE) for line in rows):  # GLPK needs a row
        form.notes.add(Note.PLACEHOLDER, name := form.row_space.claim("placeholder"))
        rows.append(f" {name}: 0 {form.columns[0]} >= 0")
    if problem.name:
        yield f"\\Problem name: {printable(problem.name)[:_WIDTH]}"
    yield from form.notes.comments("\\")
    yield "Maximize" if problem.maximize else "Minimize"
    # Every column is listed, since readers number the columns in order of appearance.
    costs = map(_term, form.matrix[[0]].toarray()[0].tolist(), form.columns)
    products = [
        _term(value, f"{one}^2") if one == other else _term(2 * value, f"{one} * {other}")
        for one, other, value in form.products
    ]
    yield from _wrapped(form.rows[0], [*costs, "+ [", *products, "] / 2"] if products else costs)
    yield from ("Subject To", *rows)
    binary = form.integer & (form.lower == 0) & (form.upper == 1)
    bounds = map(_bound, form.columns, form.lower.tolist(), form.upper.tolist())
    sections = {
        "Bounds": list(filter(None, compress(bounds, ~binary))),
        "Generals": [f" {name}" for name in compress(form.columns, form.integer & ~binary)],
        "Binaries": [f" {name}" for name in compress(form.columns, binary)],
    }
    for title, lines in sections.items():
        yield from (title, *lines) if lines else ()
    yield "End"


def _row_lines(form: Portable) -> Iterator[str]:
    columns, values = form.matrix.indices.tolist(), form.matrix.data.tolist()
    spans = pairwise(form.matrix.indptr.tolist())
    rows = zip(form.rows, spans, form.row_lower.tolist(), form.row_upper.tolist(), strict=True)
    next(rows)
    for name, (start, stop), lower, upper in rows:
        terms = [_term(values[at], form.columns[columns[at]]) for at in range(start, stop)]
        if math.isinf(lower) and math.isfinite(upper):
            side = f"<= {numeral(upper)}"
        else:
            side = f"{'=' if lower == upper else '>='} {numeral(lower)}"
        prefix = FOR_PSVOPT_ALONE if math.isinf(lower) and math.isinf(upper) else ""
        pieces = [*(terms or [_term(0.0, form.columns[0])]), side]
        yield from (prefix + line for line in _wrapped(name, pieces))


def _bound(name: str, lower: float, upper: float) -> str | None:
    if lower == upper:
        return f" {name} = {numeral(lower)}"
    if math.isfinite(upper):
        return f" {numeral(lower)} <= {name} <= {numeral(upper)}"
    if math.isinf(lower):
        return f" {name} free"
    return f" {name} >= {numeral(lower)}" if lower else None


def _term(value: float, name: str) -> str:
    return f"{'-' if value < 0 else '+'} {numeral(abs(value))} {name}"


def _wrapped(label: str, pieces: Iterable[str]) -> Iterator[str]:
    line = f" {label}:"
    for piece in pieces:
        if len(line) + len(piece) >= _WIDTH:
            yield line
            line = "  "
        line += f" {piece}"
    yield line
