"""`write_mps`: the one free form that the common solvers all read alike."""

import math
import os
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import pairwise

from psvopt._base.files.compression import creating
from psvopt.formats.models.mps.sections import HEADERS
from psvopt.formats.models.notes import NO_NAME
from psvopt.formats.models.numerals import numeral, width_between
from psvopt.formats.models.portable import Portable
from psvopt.modeling.model import Model, as_problem
from psvopt.modeling.problem import Problem

_MAX_BYTES = 150  # with a suffix, still within the 159 that Clp and CBC hold
_MAX_WIDE_BYTES = 120  # CPLEX holds 255, and counts each byte beyond ASCII twice
# Some reader takes each of these for a header or a sign, even in place of a name.
_RESERVED = HEADERS | {"MAX", "MIN", "+", "-"}


def write_mps(
    problem: Problem | Model, path: str | os.PathLike[str], *, objsense: bool = False
) -> None:
    """Write an MPS file, from which `read_mps` gets the same numbers back.

    Parameters
    ----------
    problem : Problem or Model
        What to write.
    path : str or path-like
        The file. It is compressed if it ends in ``.gz``, ``.bz2`` or ``.xz``.
    objsense : bool, default False
        Write an OBJSENSE section. Some readers ignore it and others refuse it, so by default a
        maximisation is written as the minimisation of its negative.

    Raises
    ------
    OSError
        If the file cannot be written. An existing one is then left as it was.

    Examples
    --------
    >>> psvopt.write_mps(psvopt.Problem(c=[1], upper=3, maximize=True), "plan.mps")
    >>> psvopt.read_mps("plan.mps").maximize
    True
    """
    write_lines(_lines(as_problem(problem), objsense), path)


def legal_in_mps(name: str) -> str:
    """A name that every reader takes as one plain word."""
    if " " in name or not name.isprintable():
        name = "".join(c if c.isprintable() and c != " " else "_" for c in name)
    name = name.replace("'MARKER'", "_MARKER_")  # OR-Tools looks for it anywhere on a line
    if not name or name[0] in "$*'" or name.upper() in _RESERVED:  # Gurobi sees a marker in '
        name = "_" + name
    limit = _MAX_BYTES if name.isascii() else _MAX_WIDE_BYTES
    return name.encode()[:limit].decode(errors="ignore")


def write_lines(lines: Iterable[str], path: str | os.PathLike[str]) -> None:
    data = "".join(f"{line}\n" for line in lines).encode()
    with creating(path) as stream:
        stream.write(data)


def _lines(problem: Problem, objsense: bool) -> Iterator[str]:
    form = Portable(problem, legal_in_mps, negate=problem.maximize and not objsense, is_lp=False)
    yield from form.notes.comments("*")
    yield f"NAME {legal_in_mps(problem.name or NO_NAME)} FREE"
    if objsense:
        yield from ("OBJSENSE", " MAX" if problem.maximize else " MIN")
    rows = list(map(_row, form.row_lower.tolist(), form.row_upper.tolist()))
    yield "ROWS"
    yield from (f" {kind} {name}" for name, (kind, _, _) in zip(form.rows, rows, strict=True))
    yield "COLUMNS"
    yield from _column_lines(form)
    yield from _side_sections(form, rows)
    yield from _optional("BOUNDS", list(_bound_lines(form)))
    yield from _optional("QUADOBJ", [f" {i} {j} {numeral(q)}" for i, j, q in form.products])
    yield "ENDATA"


def _optional(section: str, lines: list[str]) -> list[str]:
    return [section, *lines] if lines else []


def _row(lower: float, upper: float) -> tuple[str, float, Decimal | None]:
    """The type, the right-hand side and the range of a row."""
    if lower == upper:
        return "E", lower, None
    if math.isinf(lower):
        return ("N", 0.0, None) if math.isinf(upper) else ("L", upper, None)
    if math.isinf(upper):
        return "G", lower, None
    # Starting from the smaller bound spares readers that add in floats any cancellation.
    if abs(lower) <= abs(upper):
        return "G", lower, width_between(lower, upper)
    return "L", upper, width_between(upper, lower).copy_abs()


def _column_lines(form: Portable) -> Iterator[str]:
    matrix = form.matrix.tocsc()
    rows, values = matrix.indices.tolist(), matrix.data.tolist()
    marker, among_integers = form.column_space.claim("MARKER1"), False
    spans = pairwise(matrix.indptr.tolist())
    for name, (start, stop), is_integer in zip(form.columns, spans, form.integer, strict=True):
        if is_integer != among_integers:
            yield f" {marker} 'MARKER' '{'INTORG' if is_integer else 'INTEND'}'"
            among_integers = is_integer
        if start == stop:  # only an entry can declare a column
            yield f" {name} {form.rows[0]} 0"
        for at in range(start, stop):
            yield f" {name} {form.rows[rows[at]]} {numeral(values[at])}"
    if among_integers:
        yield f" {marker} 'MARKER' 'INTEND'"


def _side_sections(form: Portable, rows: list[tuple[str, float, Decimal | None]]) -> Iterator[str]:
    # HiGHS takes a vector that is named like a row for that row.
    rhs_vector, range_vector = form.row_space.claim("RHS1"), form.row_space.claim("RNG1")
    sides, ranges = [], []
    for name, (_, rhs, width) in zip(form.rows, rows, strict=True):
        if not _is_default(rhs):
            sides.append(f" {rhs_vector} {name} {numeral(rhs)}")
        if width is not None:
            text = f"{width:f}" if -5 < width.adjusted() < 16 else f"{width:e}"
            ranges.append(f" {range_vector} {name} {text}")
    yield from ("RHS", *sides)  # Clp and CBC need the header even with nothing under it
    yield from _optional("RANGES", ranges)


def _bound_lines(form: Portable) -> Iterator[str]:
    vector, names = form.column_space.claim("BND1"), form.columns
    bounds = form.lower.tolist(), form.upper.tolist()
    for name, lower, upper, is_integer in zip(names, *bounds, form.integer, strict=True):
        if math.isinf(lower):
            yield f" {'FR' if math.isinf(upper) else 'MI'} {vector} {name}"
        elif lower == upper or not _is_default(lower):
            yield f" {'FX' if lower == upper else 'LO'} {vector} {name} {numeral(lower)}"
        if math.isfinite(upper) and lower != upper:
            yield f" UP {vector} {name} {numeral(upper)}"
        elif is_integer and math.isinf(upper) and math.isfinite(lower):  # or some readers take 1
            yield f" PL {vector} {name}"


def _is_default(value: float) -> bool:
    return value == 0 and math.copysign(1, value) > 0
