"""`write_lp`: the one form that the common solvers all read alike."""

import os
import re
from typing import IO

import numpy as np

from psvopt._base.arrays import Mask
from psvopt._base.files.compression import creating
from psvopt._base.text import printable
from psvopt._native.model_files import FOR_PSVOPT_ALONE
from psvopt.formats.models.lp.sections import KEYWORDS
from psvopt.formats.models.notes import Note
from psvopt.formats.models.portable import Portable, entries_of, write_records
from psvopt.modeling.model import Model, as_problem
from psvopt.modeling.problem import Problem

_MAX_LETTERS = 90  # with a suffix, still within the 100 that CBC holds
_ILLEGAL = re.compile(r"""[^A-Za-z0-9!"#$%&(),.?@_'`{}~\n]""")
_LETTERS = _ILLEGAL.sub(
    "_", bytes(range(256)).decode("latin-1").replace("[", "(").replace("]", ")")
)
_RESERVED = "|".join(map(re.escape, KEYWORDS | {"free", "sos1", "sos2", "scenario"}))
# HiGHS takes the start of "inflow" or "nano" for a number, and CPLEX "e" or "E24" for an exponent.
_MISREAD = re.compile(
    rf"\n(?=[0-9.,]|inf|nan|e[0-9.e]|(?=[a-z.12]*+\n)(?:e?|{_RESERVED})\n|\((?![^)\n]{{0,88}}\)))",
    re.IGNORECASE,
)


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
    problem = as_problem(problem)
    form = Portable(problem, legal_in_lp, negate=False, is_lp=True)
    is_free, placeholder = np.isinf(form.row_lower) & np.isinf(form.row_upper), ""
    if is_free.all():  # GLPK needs a row
        form.notes.add(Note.PLACEHOLDER, name := form.row_space.claim("placeholder"))
        placeholder = f" {name}: 0 {form.columns[0]} >= 0\n"
    title = f"\\Problem name: {printable(problem.name)[:100]}\n" if problem.name else ""
    sense = "Maximize" if problem.maximize else "Minimize"
    with creating(path) as stream:
        stream.write((title + form.notes.comments("\\") + f"{sense}\n").encode())
        _write_objective(stream, form)
        _write_rows(stream, form, is_free)
        stream.write(placeholder.encode())
        _write_bounds(stream, form)
        stream.write(b"End\n")


def legal_in_lp(names: list[str]) -> list[str]:
    """Names that every reader takes as one plain word each."""
    text = "\n".join(["", *names, ""])
    if not text.isascii() or text.count("\n") > len(names) + 1:
        text = "\n".join(["", *(re.sub("[^ -~]", "_", name) for name in names), ""])
    names = _MISREAD.sub("\n_", text.translate(_LETTERS)).split("\n")[1:-1]
    is_long = max(map(len, names), default=0) > _MAX_LETTERS
    return [name[:_MAX_LETTERS] for name in names] if is_long else names


def _write_objective(stream: IO[bytes], form: Portable) -> None:
    """Every column is listed, since readers number the columns in order of appearance."""
    costs, Q = form.matrix[[0]].toarray()[0], form.products
    every, at = np.arange(len(costs)), np.arange(len(costs) + Q.nnz)
    i, j, values = np.r_[every, Q.row], np.r_[every, Q.col], np.r_[costs, Q.data]
    is_product, is_last = at >= len(costs), at == at[-1]
    templates = {
        " {label}:": at == 0,
        " + [": at == len(costs),
        " {sign} {size} {i}": ~is_product,
        " {sign} {size} {i}^2": is_product & (i == j),
        " {sign} {size} {i} * {j}": i != j,
        " ] / 2": is_last & is_product,
        "\n": is_last,
    }
    names = {"label": (form.rows, 0 * at), "i": (form.columns, i), "j": (form.columns, j)}
    sizes = abs(values) * (1 + (i != j))
    write_records(stream, templates, sign=(["+", "-"], values < 0), size=sizes, **names)


def _write_rows(stream: IO[bytes], form: Portable, is_free: Mask) -> None:
    lower, upper, is_free = form.row_lower[1:], form.row_upper[1:], is_free[1:]
    senses = np.select([lower == upper, np.isfinite(upper)], [1, 2]).astype(np.int8)
    i, j, values, is_first, is_last = entries_of(form.matrix[1:])
    pieces = {" {row}:": is_first, " {sign} {size} {column}": i >= 0, " {sense} {side}\n": is_last}
    templates = {piece: mask & ~is_free[i] for piece, mask in pieces.items()}
    for piece, mask in pieces.items() if is_free.any() else ():
        templates[f"{FOR_PSVOPT_ALONE}{piece.rstrip()}\n"] = mask & is_free[i]
    names = {"row": (form.rows[1:], i), "column": (form.columns, j)}
    marks = {"sign": (["+", "-"], values < 0), "sense": ([">=", "=", "<="], senses[i])}
    sides = np.where(senses == 2, upper, lower)
    stream.write(b"Subject To\n")
    write_records(stream, templates, size=abs(values), side=sides[i], **names, **marks)


def _write_bounds(stream: IO[bytes], form: Portable) -> None:
    lower, upper, name = form.lower, form.upper, (form.columns, np.arange(len(form.columns)))
    is_binary = form.integer & (lower == 0) & (upper == 1)
    templates = {
        " {name} = {lower}\n": lower == upper,
        " {lower} <= {name} <= {upper}\n": np.isfinite(upper) & (lower != upper) & ~is_binary,
        " {name} free\n": np.isinf(upper) & np.isinf(lower),
        " {name} >= {lower}\n": np.isinf(upper) & np.isfinite(lower) & (lower != 0),
    }
    write_records(stream, templates, "Bounds\n", name=name, lower=lower, upper=upper)
    write_records(stream, {" {name}\n": form.integer & ~is_binary}, "Generals\n", name=name)
    write_records(stream, {" {name}\n": is_binary}, "Binaries\n", name=name)
