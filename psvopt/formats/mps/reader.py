"""`read_mps`: a file's bytes, tried in the free form and then in the fixed one."""

import json
import os
import warnings
from collections.abc import Callable
from typing import NamedTuple

from psvopt._base.files.inputs import InputFile, name_of_input
from psvopt.errors import InputError
from psvopt.formats.mps.assembly import assemble
from psvopt.formats.mps.contents import Contents, Stated
from psvopt.formats.mps.faults import LineError, MpsWarning, in_file, quoted
from psvopt.formats.mps.sections import parse
from psvopt.modeling.problem import Problem


class ModelFile(NamedTuple):
    problem: Problem
    relaxed: int  # how many of its columns the file has as integer or semi-continuous


def read_mps(path: str | os.PathLike[str], *, relax: bool = False) -> Problem:
    """Read an MPS or QPS file: fixed or free, plain or compressed, whatever its extension.

    Parameters
    ----------
    path : str or path-like
        The file, or ``-`` for standard input.
    relax : bool, default False
        Take the relaxation of integer and semi-continuous columns, which are otherwise refused.

    Returns
    -------
    Problem
        With the file's names.

    Raises
    ------
    InputError
        If the file holds no LP or convex QP. The message has the file, the line and the cause.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> psvopt.write_mps(psvopt.Problem(c=[1, 2], A=[[1, 1]], row_lower=3, lower=0), "plan.mps")
    >>> psvopt.read_mps("plan.mps").shape
    (1, 2)
    """
    return read_problem(path, parse_mps, relax).problem


def read_problem(
    path: str | os.PathLike[str], parser: Callable[[list[str]], Contents], relax: bool
) -> ModelFile:
    """The problem in a file of either format. Faults and doubts get the file's name."""
    with in_file(path):
        contents = parser(lines_of(InputFile(path).read()))
        if not relax:
            _require_continuous(contents)
        problem = assemble(contents)
    for doubt, line in _doubts(contents):
        warnings.warn(f"{name_of_input(path)}, line {line}: {doubt}", MpsWarning, stacklevel=3)
    return ModelFile(problem, len(contents.discrete))


def _require_continuous(contents: Contents) -> None:
    for column, (kind, line) in contents.discrete.items():
        raise LineError(
            line,
            f"the column {quoted(list(contents.columns)[column])} is {kind}, and psvopt solves"
            " continuous models only; ask for the relaxation with --relax or relax=True",
        )


def decoded(data: bytes) -> str:
    """Escapes keep names apart that differ only in the bytes of some other encoding."""
    return data.decode(json.detect_encoding(data), "backslashreplace")


def lines_of(data: bytes) -> list[str]:
    text = decoded(data).rstrip("\0\x1a")
    if not text.strip():
        raise InputError("the file is empty")
    if "\0" in text:
        raise InputError("the file is not Unicode or ASCII text, nor such text compressed")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n").split("\n")


def parse_mps(lines: list[str]) -> Contents:
    errors = []
    for fixed in (False, True):
        try:
            return parse(lines, fixed)
        except LineError as error:
            errors.append(error)
    # The form that got further is the one that the file is in.
    furthest = max(errors, key=lambda error: error.line)
    if furthest.line == len(lines) > 1 and "ENDATA" not in "".join(lines).upper():
        raise LineError(len(lines), "the file ends before ENDATA, so it may be truncated")
    raise furthest


def _doubts(contents: Contents) -> list[Stated[str]]:
    if contents.sense_comment is None or contents.maximize is not None:
        return contents.doubts
    doubt = "only a comment says to maximise, so the model is minimised; add OBJSENSE MAX"
    return [Stated(doubt, contents.sense_comment), *contents.doubts]
