"""`write_mps`: the one free form that the common solvers all read alike."""

import os
from typing import IO

import numpy as np

from psvopt._base.duplicates import distinct
from psvopt._base.files.compression import creating
from psvopt.formats.models.mps.sections import HEADERS
from psvopt.formats.models.notes import NO_NAME
from psvopt.formats.models.numerals import width_between
from psvopt.formats.models.portable import Portable, entries_of, write_records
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
    problem = as_problem(problem)
    form = Portable(problem, legal_in_mps, negate=problem.maximize and not objsense, is_lp=False)
    head = f"{form.notes.comments('*')}NAME {legal_in_mps([problem.name or NO_NAME])[0]} FREE\n"
    sense = f"OBJSENSE\n {'MAX' if problem.maximize else 'MIN'}\n"
    with creating(path) as stream:
        stream.write((head + sense * objsense).encode())
        _write_rows_and_columns(stream, form)
        _write_bounds(stream, form)
        Q = form.products
        fields = {"i": (form.columns, Q.row), "j": (form.columns, Q.col), "value": Q.data}
        write_records(stream, {" {i} {j} {value}\n": True}, "QUADOBJ\n", **fields)
        stream.write(b"ENDATA\n")


def legal_in_mps(names: list[str]) -> list[str]:
    """Names that every reader takes as one plain word each."""
    whole = "".join(names)
    if " " in whole or not whole.isprintable():
        blanks = {ord(c): "_" for c in set(whole) if c == " " or not c.isprintable()}
        names = [name.translate(blanks) for name in names]
    if "'" in whole:  # OR-Tools looks for it anywhere on a line
        names = [name.replace("'MARKER'", "_MARKER_") for name in names]
    # Gurobi sees a marker in a leading quote.
    names = ["_" + it if it[:1] in "$*'" or it.upper() in _RESERVED else it for it in names]
    if whole.isascii() and max(map(len, names), default=0) <= _MAX_BYTES:
        return names
    cut = (it.encode()[: _MAX_BYTES if it.isascii() else _MAX_WIDE_BYTES] for it in names)
    return [name.decode(errors="ignore") for name in cut]


def _write_rows_and_columns(stream: IO[bytes], form: Portable) -> None:
    lower, upper, rows = form.row_lower, form.row_upper, (form.rows, np.arange(len(form.rows)))
    # Starting a range from its smaller bound spares readers that add in floats any cancellation.
    is_free, is_from_lower = np.isinf(lower) & np.isinf(upper), abs(lower) <= abs(upper)
    types = np.select([lower == upper, is_free, is_from_lower], [0, 1, 2], 3)
    write_records(stream, {" {type} {row}\n": True}, "ROWS\n", type=(list("ENGL"), types), row=rows)

    stream.write(b"COLUMNS\n")
    j, i, values, is_first, is_last = entries_of(form.matrix.tocsc())
    marker = f" {form.column_space.claim('MARKER1')} 'MARKER'"
    turns = np.diff(form.integer.astype(np.int8), prepend=0, append=0)
    templates = {
        f"{marker} 'INTORG'\n": is_first & (turns[:-1] > 0)[j],
        " {column} {row} {value}\n": True,
        f"{marker} 'INTEND'\n": is_last & (turns[1:] < 0)[j],
    }
    write_records(stream, templates, column=(form.columns, j), row=(form.rows, i), value=values)

    stream.write(b"RHS\n")  # Clp and CBC need the header even with nothing under it
    # HiGHS takes a vector that is named like a row for that row.
    rhs_vector, range_vector = form.row_space.claim("RHS1"), form.row_space.claim("RNG1")
    rhs, ends = np.where(is_from_lower, (lower, upper), (upper, lower))
    is_stated = ~is_free & ((rhs != 0) | np.signbit(rhs))
    write_records(stream, {f" {rhs_vector} {{row}} {{rhs}}\n": is_stated}, row=rows, rhs=rhs)
    ranged = np.flatnonzero(np.isfinite(ends) & (rhs != ends))
    firsts, copies = distinct(rhs[ranged], ends[ranged])
    widths = list(map(width_between, rhs[ranged[firsts]].tolist(), ends[ranged[firsts]].tolist()))
    fields = {"row": (form.rows, ranged), "width": (widths, copies)}
    write_records(stream, {f" {range_vector} {{row}} {{width}}\n": True}, "RANGES\n", **fields)


def _write_bounds(stream: IO[bytes], form: Portable) -> None:
    lower, upper, name = form.lower, form.upper, f"{form.column_space.claim('BND1')} {{column}}"
    has_lower, has_upper, is_fixed = np.isfinite(lower), np.isfinite(upper), lower == upper
    templates = {
        f" FR {name}\n": ~has_lower & ~has_upper,
        f" MI {name}\n": ~has_lower & has_upper,
        f" FX {name} {{lower}}\n": is_fixed,
        f" LO {name} {{lower}}\n": has_lower & ~is_fixed & ((lower != 0) | np.signbit(lower)),
        f" UP {name} {{upper}}\n": has_upper & ~is_fixed,
        f" PL {name}\n": form.integer & has_lower & ~has_upper,  # or some readers take 1
    }
    columns = form.columns, np.arange(len(lower))
    write_records(stream, templates, "BOUNDS\n", column=columns, lower=lower, upper=upper)
