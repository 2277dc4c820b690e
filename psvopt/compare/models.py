"""The models of a comparison. Each is read or built only when its turn comes."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from psvopt import formulations
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.formats.models import is_model_file, read_model
from psvopt.modeling.model import Model, as_problem
from psvopt.modeling.problem import Problem

Builder = Callable[[], Problem]
Reader = Callable[[Path], "tables.Table"]


def gather(
    models: Any, relax: bool = False, sample: int | None = None, read: Reader | None = None
) -> dict[str, Builder]:
    """A builder for each model, under a name of its own."""
    if sample is not None and not (isinstance(sample, Integral) and sample > 0):
        raise InputError(f"sample must be a whole number from 1, not {sample!r}")
    builders: dict[str, Builder] = {}
    for label, source in _labelled(models):
        found = list(_expand(source, relax, sample, read))
        for name, build in found:
            if label is not None:
                name = label if len(found) == 1 else f"{label}/{name}"
            builders[_unused(name, builders)] = build
    if not builders:
        raise InputError("there are no models to compare")
    return builders


def _labelled(models: Any) -> list[tuple[str | None, Any]]:
    if isinstance(models, Mapping):
        return [(str(label), source) for label, source in models.items()]
    several = isinstance(models, Iterable) and not isinstance(models, str | bytes)
    return [(None, source) for source in (models if several else [models])]


def _expand(
    source: Any, relax: bool, sample: int | None, read: Reader | None
) -> Iterator[tuple[str, Builder]]:
    if isinstance(source, Problem | Model):
        problem = as_problem(source)
        yield problem.name or "model", lambda: problem
    elif not isinstance(source, str | os.PathLike):
        raise InputError(f"a path, a Problem or a Model is needed, not {type(source).__name__}")
    elif not (path := Path(source)).exists() and source != "-":
        raise InputError(f"{path}: no such file or folder")
    elif path.is_dir():
        for file in _model_files(path):
            yield file.relative_to(path).as_posix(), partial(read_model, file, relax=relax)
    elif is_model_file(path):
        yield path.name, partial(read_model, path, relax=relax)
    else:
        yield from _family(path, sample, read)


def _model_files(folder: Path) -> list[Path]:
    visible = (
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
    files = [path for path in visible if path.is_file() and is_model_file(path)]
    if not files:
        raise InputError(f"{folder}: the folder holds no MPS, QPS or LP file")
    return files


def _family(path: Path, sample: int | None, read: Reader | None) -> Iterator[tuple[str, Builder]]:
    """The LP (18) of each row of a data file, or of `sample` rows at even steps."""
    table = (read or tables.read_table)(path)
    table.require_two_classes()
    if table.weights is not None:
        raise InputError("--weight does not apply to the LPs (18), which have no weights")
    count = min(len(table.y), sample or len(table.y))
    for i in (np.arange(count) * len(table.y) // count).tolist():
        build = partial(formulations.discardability, table.X, table.y, i)
        yield f"{path.name} row {table.rows[i]}", build


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    candidate, number = name, len(taken)
    while candidate in taken:
        number += 1
        candidate = f"{name} #{number}"
    return candidate
