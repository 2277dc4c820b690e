"""Matching the features and classes of several files by their names.

A file lacks the feature of a category that it never has, and of a LIBSVM index above its last.
Those are zero in all of its rows. Any other difference is a mistake.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.text import listed
from psvopt.data.chunks import Rows
from psvopt.errors import InputError
from psvopt.formats.tables.columns import fold, split_lists
from psvopt.formats.tables.labels import tidy
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.table import Table
from psvopt.reduction.streams.batches import Moments
from psvopt.reduction.streams.stream import Stream


@dataclass(frozen=True)
class Features:
    names: tuple[str, ...]
    one_hot: tuple[str, ...]  # how the names of each text column's features begin
    is_libsvm: bool
    label: str | None  # the label's name, if the file has a header

    @classmethod
    def of(cls, source: Source) -> "Features":
        layout, is_libsvm = source.grid.layout, source.grid.format == "libsvm"
        one_hot = tuple(f"{layout.name(j)}=" for j in source.categories)
        label = layout.name(source.label) if layout.names and not is_libsvm else None
        return cls(tuple(source.feature_names), one_hot, is_libsvm, label)

    def column_of(self, name: str) -> str:
        if self.is_libsvm and name.isdigit():
            return "LIBSVM indices"
        return next((start for start in self.one_hot if name.startswith(start)), name)


def common_names(named: Mapping[str, Sequence[str]], model: Features) -> tuple[str, ...]:
    """All the features, given those of each file. `model` tells which may be absent."""
    (first, names), *others = named.items()
    columns = set(map(model.column_of, names))
    for other, own in others:
        odd = sorted(columns ^ set(map(model.column_of, own)))
        is_ambiguous = len(set(own)) < len(own) or len(set(names)) < len(names)
        if odd or (is_ambiguous and tuple(own) != tuple(names)):
            cause = f"only one has {listed(odd)}" if odd else "a name is used twice"
            raise InputError(f"{other} has other features than {first}: {cause}")
    known = set(names)
    return *names, *dict.fromkeys(name for _, own in others for name in own if name not in known)


def numbered_rows(chunk: Table) -> Rows:
    return Rows(chunk.X, chunk.y, chunk.rows, chunk.weights)


def placed(rows: Rows, own: tuple[str, ...], names: tuple[str, ...]) -> Rows:
    """Rows that have the features `own`, with a column for each of the `names`."""
    if own == names:
        return rows
    places = {name: place for place, name in enumerate(names)}
    X = np.zeros((len(rows), len(names)))
    X[:, [places[name] for name in own]] = rows.X
    return replace(rows, X=X)


def widened(stream: Stream, names: tuple[str, ...]) -> Stream:
    if not stream.features:
        return stream
    held, kept = (placed(rows, stream.features, names) for rows in (stream.held, stream.kept))
    forgotten = stream.forgotten and replace(
        stream.forgotten,
        origin=np.pad(stream.forgotten.origin, (0, len(names) - len(stream.features))),
        centroids=placed(stream.forgotten.centroids, stream.features, names),
    )
    zeros = stream.moments.count // len(stream.features) * (len(names) - len(stream.features))
    stream = replace(stream, moments=stream.moments + Moments(zeros))
    return replace(stream, held=held, kept=kept, features=names, forgotten=forgotten)


def absent_classes(wanted: Sequence[str], seen: tuple[Any, ...]) -> tuple[Any, ...]:
    is_text = any(isinstance(label, str) for label in seen)
    known = {fold(label) if is_text else label for label in seen}
    names = split_lists(wanted, map(str, seen))
    values = [tidy(name) if is_text else _number(name) for name in names]
    return tuple(value for value in values if (fold(str(value)) if is_text else value) not in known)


def require_unlike(classes: tuple[Any, ...]) -> None:
    first: dict[str, str] = {}
    for label in classes:
        if isinstance(label, str) and (other := first.setdefault(fold(label), label)) != label:
            raise InputError(
                f"the labels {other!r} and {label!r}, in different files, differ only in case, "
                "spaces or a stop. Mend them, or take them as they are with --labels-as-is"
            )


def _number(name: str) -> Any:
    for kind in (int, float):
        with suppress(ValueError):
            return kind(name)
    return name
