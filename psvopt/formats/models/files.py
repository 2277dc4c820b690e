"""Reading a model file, and telling the two formats apart."""

import os
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import format_suffix
from psvopt._base.files.inputs import InputFile, name_of_input
from psvopt.errors import InputError
from psvopt.formats.models.assembly import assemble
from psvopt.formats.models.contents import Contents
from psvopt.formats.models.faults import LineError, ModelFileWarning, in_file
from psvopt.formats.models.lp.dialects import parse_lp
from psvopt.formats.models.lp.writer import write_lp
from psvopt.formats.models.mps.sections import parse_mps
from psvopt.formats.models.mps.writer import write_mps
from psvopt.modeling.model import Model
from psvopt.modeling.problem import Problem

_ROWS = re.compile(r"^[ \t]*ROWS[ \t]*\n\s*[NLGE]\s", re.MULTILINE | re.IGNORECASE)
_SENSE = re.compile(r"\s*+(\\.*+\s++)*(min|max)(imi[sz]e|imum)?\b", re.IGNORECASE)
_SUBJECT_TO = re.compile(r"^ *(subject to|such that|st|s\.t\.)\s", re.MULTILINE | re.IGNORECASE)
_HEAD = 2**17


class ModelFile(NamedTuple):
    problem: Problem
    relaxed: int  # how many integer or semi-continuous columns were taken as continuous


def read_mps(path: str | os.PathLike[str], *, relax: bool = False) -> Problem:
    """Read an MPS or QPS file: fixed or free, plain or compressed, whatever its extension.

    Parameters
    ----------
    path : str or path-like
        The file, or ``-`` for standard input.
    relax : bool, default False
        Take integer and semi-continuous columns as continuous. The latter are otherwise refused.

    Returns
    -------
    Problem
        With the file's names.

    Raises
    ------
    InputError
        If the file holds no such problem. The message has the file, the line and the cause.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> psvopt.write_mps(psvopt.Problem(c=[1, 2], A=[[1, 1]], row_lower=3, lower=0), "plan.mps")
    >>> psvopt.read_mps("plan.mps").shape
    (1, 2)
    """
    return _read(path, parse_mps, relax).problem


def read_lp(path: str | os.PathLike[str], *, relax: bool = False) -> Problem:
    r"""Read a file in the CPLEX LP format: plain or compressed, whatever its extension.

    Parameters
    ----------
    path : str or path-like
        The file, or ``-`` for standard input.
    relax : bool, default False
        Take integer and semi-continuous columns as continuous. The latter are otherwise refused.

    Returns
    -------
    Problem
        With the file's names. The columns are in order of appearance.

    Raises
    ------
    InputError
        If the file holds no such problem, or could mean two. The message has the file, the
        line and the cause.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("plan.lp").write_text("Maximize\n 3 x + y\nSubject To\n oven: x + y <= 4\nEnd\n")
    >>> psvopt.solve(psvopt.read_lp("plan.lp")).objective
    12.0
    """
    return _read(path, parse_lp, relax).problem


def read_model(path: FilePath, relax: bool = False) -> Problem:
    return read_model_file(path, relax).problem


def read_model_file(path: FilePath, relax: bool) -> ModelFile:
    """Read a file that is known by its contents, or failing that by its extension."""

    def parse(text: str) -> Contents:
        head = text[:_HEAD]
        is_lp = format_suffix(path) == ".lp" or head.lstrip().startswith("\\") or _SENSE.match(head)
        return parse_lp(text) if is_lp and not _ROWS.search(head) else parse_mps(text)

    return _read(path, parse, relax)


def write_model(problem: Problem | Model, path: FilePath, objsense: bool = False) -> None:
    """Write an LP file if the name ends in ``.lp``, compressed or not, and otherwise MPS."""
    if format_suffix(path) == ".lp":
        write_lp(problem, path)
    else:
        write_mps(problem, path, objsense=objsense)


def is_model_file(path: Path) -> bool:
    """By its name or, since Netlib's files have no extension, by how it starts."""
    if format_suffix(path) in (".mps", ".qps", ".lp"):
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    try:
        head = text_of(InputFile(path), _HEAD)
    except (OSError, InputError):
        return False
    # A table's first column may be called "max", so the sense alone does not settle it.
    return bool(_ROWS.search(head) or (_SENSE.match(head) and _SUBJECT_TO.search(head)))


def text_of(file: InputFile, size: int = -1) -> str:
    text = file.read(size).decode(file.encoding, "backslashreplace").rstrip("\0\x1a")
    if not text or text.isspace():
        raise InputError("the file is empty")
    if "\0" in text:
        raise InputError("the file is not Unicode or ASCII text, nor such text compressed")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _read(path: FilePath, parse: Callable[[str], Contents], relax: bool) -> ModelFile:
    """Faults and doubts get the file's name."""
    with in_file(path):
        contents = parse(text_of(InputFile(path)))
        for column, line in () if relax else contents.semicontinuous.items():
            raise LineError(
                line,
                f"{contents.columns.called(column)} is semi-continuous, which psvopt does not"
                " solve. Switch it with a binary variable, or ask for the relaxation with --relax"
                " or relax=True",
            )
        problem = assemble(contents)
    for line, doubt in contents.doubts:
        warnings.warn(f"{name_of_input(path)}, line {line}: {doubt}", ModelFileWarning, 3)
    if not relax:
        return ModelFile(problem, 0)
    return ModelFile(problem.relaxed(), len(contents.integer.union(contents.semicontinuous)))
