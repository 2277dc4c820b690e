"""A model file in either format: MPS or LP."""

import re
from functools import partial
from pathlib import Path

from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import format_suffix, open_unpacked
from psvopt.errors import InputError
from psvopt.formats.lp.sections import parse_lp
from psvopt.formats.lp.writer import write_lp
from psvopt.formats.mps.contents import Contents
from psvopt.formats.mps.reader import ModelFile, decoded, parse_mps, read_problem
from psvopt.formats.mps.writer import write_mps
from psvopt.modeling.model import Model
from psvopt.modeling.problem import Problem

MODEL_SUFFIXES = (".mps", ".qps", ".lp")
_ROWS = re.compile(r"^[ \t]*ROWS[ \t]*[\r\n]\s*[NLGE]\s", re.MULTILINE | re.IGNORECASE)
_SENSE = re.compile(r"\s*+(\\.*+\s++)*(min|max)(imi[sz]e|imum)?\b", re.IGNORECASE)
_SUBJECT_TO = re.compile(r"^ *(subject to|such that|st|s\.t\.)\s", re.MULTILINE | re.IGNORECASE)
_HEAD_LINES, _HEAD_BYTES = 1000, 2**16


def read_model(path: FilePath, relax: bool = False) -> Problem:
    return read_model_file(path, relax).problem


def read_model_file(path: FilePath, relax: bool) -> ModelFile:
    """Read a file that is known by its contents, or failing that by its extension."""
    return read_problem(path, partial(_parse, is_named_lp=format_suffix(path) == ".lp"), relax)


def write_model(problem: Problem | Model, path: FilePath, objsense: bool = False) -> None:
    """Write an LP file if the name ends in ``.lp``, compressed or not, and otherwise MPS."""
    if format_suffix(path) == ".lp":
        write_lp(problem, path)
    else:
        write_mps(problem, path, objsense=objsense)


def is_model_file(path: Path) -> bool:
    """By its name or, since Netlib's files have no extension, by how it starts."""
    if format_suffix(path) in MODEL_SUFFIXES:
        return True
    if not path.is_file():  # a pipe can be read only once
        return False
    try:
        with open_unpacked(path) as stream:
            head = decoded(stream.read(_HEAD_BYTES))
    except (OSError, InputError):
        return False
    # A table's first column may be called "max", so the sense alone does not settle it.
    return bool(_ROWS.search(head) or (_SENSE.match(head) and _SUBJECT_TO.search(head)))


def _parse(lines: list[str], is_named_lp: bool) -> Contents:
    head = "\n".join(lines[:_HEAD_LINES])
    starts_as_lp = head.lstrip().startswith("\\") or _SENSE.match(head)
    is_lp = (is_named_lp or starts_as_lp) and not _ROWS.search(head)
    return (parse_lp if is_lp else parse_mps)(lines)
