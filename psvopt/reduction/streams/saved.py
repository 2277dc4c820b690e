"""A stream as a JSON file. docs/streams.md gives the format."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from psvopt._base.files.atomic import FilePath
from psvopt.data.chunks import MADE_UP, Rows
from psvopt.data.samples import as_labels
from psvopt.errors import InputError
from psvopt.formats.proof_files import write_document
from psvopt.proofs.files import document
from psvopt.proofs.files.document import Fields, Format
from psvopt.proofs.streams.ellipsoids import Ellipsoid, Region
from psvopt.proofs.streams.forgotten import Forgotten
from psvopt.reduction.settings import KEYWORDS, Settings
from psvopt.reduction.streams.batches import Moments
from psvopt.reduction.streams.stream import Stream

STREAM = Format("saved stream", "psvopt-stream", 2)
_PLAIN = (str, int, float, bool)
_MAX_ROWS = 2**62


def save(stream: Stream, path: FilePath, keywords: Mapping[str, Any]) -> None:
    """`keywords` are the parameters of the `Reducer` that is to be loaded."""
    given = {name: it for name, it in keywords.items() if name != "C" or it is not None}
    content = {"options": {name: _option(it, name) for name, it in given.items()}}
    content |= _encoded(stream)
    # What the first version can hold is written in it, so that the first release reads it too.
    kind = STREAM if content.keys() & {"weights", "aggregate"} else STREAM._replace(version=1)
    write_document(content | {"sha256": checksum(kind.header | content)}, path, kind)


def load(path: FilePath) -> tuple[Stream, dict[str, Any]]:
    """The stream, and the keywords that were saved with it."""
    fields = document.read(path, STREAM)
    if fields.get("sha256", str) != checksum(fields.content):
        raise InputError(f"{path} is damaged: its contents do not match its checksum")
    keywords = _options(fields.part("options"))
    # The backend has no effect on the rows, and may not be installed here.
    settings = Settings(**{name: it for name, it in keywords.items() if name != "backend"})
    return _decoded(fields, settings), keywords


@contextmanager
def locked(path: FilePath) -> Iterator[None]:
    """Wait until no other process is updating the file. The lock ends with its process."""
    target = Path(path).resolve()
    with FileLock(target.with_name(f".{target.name}.lock")):
        yield


def checksum(content: dict[str, Any]) -> str:
    rest = {key: value for key, value in content.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(rest, sort_keys=True).encode()).hexdigest()


def _encoded(stream: Stream) -> dict[str, Any]:
    held, moments, forgotten = stream.held, stream.moments, stream.forgotten
    content = {
        "n_rows": stream.n_rows,
        "n_left_out": stream.n_left_out,
        "n_features": held.X.shape[1],
        "features": list(stream.features or ()),
        "classes": [_plain(label, "the label") for label in stream.classes],
        "declared": [_plain(label, "the label") for label in stream.declared],
        "closed": bool(stream.closed),
        "lossless": bool(stream.lossless),
        "spread": {"count": moments.count, "moments": [moments.mean, moments.variance]},
        "files": list(stream.files),
        "spare": [] if forgotten else np.setdiff1d(held.numbers, stream.kept.numbers).tolist(),
        "undecided": stream.undecided.tolist(),
    } | _encoded_rows(held, stream.classes)
    if forgotten:
        content["aggregate"] = {
            "kept": _encoded_rows(stream.kept, stream.classes),
            "proved": stream.is_optimal,
            "promise": stream.promise,
            "origin": forgotten.origin.tolist(),
            "centroids": _encoded_rows(forgotten.centroids, stream.classes),
            "regions": [_encoded_region(region) for region in forgotten.regions],
            "sums": [forgotten.weight, forgotten.squares],
            "covered": forgotten.is_covered,
            "settled": forgotten.is_settled,
        }
    return content


def _encoded_rows(rows: Rows, classes: tuple[Any, ...]) -> dict[str, Any]:
    codes = rows.codes(classes)
    content = {"numbers": rows.numbers.tolist(), "y": codes.tolist(), "X": rows.X.tolist()}
    return content if rows.weights is None else content | {"weights": rows.weights.tolist()}


def _encoded_region(region: Region) -> dict[str, Any]:
    return {
        "origin": region.origin.tolist(),
        "classes": [_plain(label, "the label") for label in region.classes],
        "ellipsoids": [
            {"centre": it.centre.tolist(), "axes": it.axes.tolist(), "outside": it.outside_only}
            for it in region.ellipsoids.values()
        ],
    }


def _option(value: Any, name: str) -> Any:
    if isinstance(value, Mapping):  # JSON would turn every label into text
        return [[_plain(label, "the label"), _plain(it, name)] for label, it in value.items()]
    return list(value) if name == "C" and isinstance(value, tuple) else _plain(value, name)


def _plain(value: Any, what: str) -> Any:
    plain = value.item() if isinstance(value, np.bool_ | np.number | np.str_) else value
    if plain is not None and type(plain) not in _PLAIN:
        raise InputError(f"{what} {value!r} cannot be saved: only text and numbers can")
    return plain


def _decoded(fields: Fields, settings: Settings) -> Stream:
    classes, n_rows = _labels(fields, "classes"), _count(fields, "n_rows", 0)
    width = _count(fields, "n_features", 1, 2**31)
    held, moments = _rows(fields, classes, n_rows, width), fields.part("spread")
    features = _texts(fields, "features")
    if len(features) not in (0, held.X.shape[1]):
        raise fields.fault("features", "must be empty, or name every feature")
    spare = fields.indices("spare", 0, n_rows, None)
    stream = Stream(
        settings,
        held,
        held[~np.isin(held.numbers, spare)],
        n_rows,
        classes,
        features or None,
        _labels(fields, "declared"),
        fields.get("closed", bool),
        fields.get("lossless", bool),
        fields.indices("undecided", MADE_UP, n_rows, None),
        Moments(_count(moments, "count", 0), *moments.floats("moments", 2).tolist()),
        _count(fields, "n_left_out", 0, n_rows + 1),
        _texts(fields, "files"),
        is_optimal=settings.method == "working-set",
    )
    return (
        _aggregated(stream, fields.part("aggregate")) if settings.method == "aggregate" else stream
    )


def _aggregated(stream: Stream, fields: Fields) -> Stream:
    shape = stream.classes, stream.n_rows, stream.held.X.shape[1]
    weight, squares = fields.floats("sums", 2).tolist()
    forgotten = Forgotten(
        fields.floats("origin", shape[2]),
        _rows(fields.part("centroids"), *shape),
        tuple(_region(part, shape[2]) for part in fields.parts("regions")),
        weight,
        squares,
        fields.get("covered", bool),
        fields.get("settled", bool),
    )
    if (forgotten.centroids.numbers != MADE_UP).any() or (stream.held.numbers == MADE_UP).any():
        raise fields.fault("centroids", "must hold the made-up rows, and no others")
    return replace(
        stream,
        kept=_rows(fields.part("kept"), *shape),
        forgotten=forgotten,
        is_optimal=fields.get("proved", bool),
        own_promise=fields.get("promise", str),
    )


def _region(fields: Fields, width: int) -> Region:
    origin, classes = fields.floats("origin", None), _labels(fields, "classes")
    pairs, parts = list(combinations(range(len(classes)), 2)), fields.parts("ellipsoids")
    if len(origin) > width or len(parts) != len(pairs):
        raise fields.fault("ellipsoids", "must be one for each pair of classes, on known features")
    size = len(origin) + 1
    ellipsoids = (
        Ellipsoid(it.floats("centre", size), it.floats("axes", size, size), it.get("outside", bool))
        for it in parts
    )
    return Region(origin, classes, dict(zip(pairs, ellipsoids, strict=True)))


def _rows(fields: Fields, classes: tuple[Any, ...], n_rows: int, width: int) -> Rows:
    numbers = fields.indices("numbers", MADE_UP, n_rows, None)
    if (np.diff(numbers[numbers != MADE_UP]) <= 0).any():
        raise fields.fault("numbers", "must increase")
    codes = fields.indices("y", 0, len(classes), len(numbers))
    X = fields.floats("X", len(numbers), width)
    weights = fields.floats("weights", len(numbers)) if "weights" in fields.content else None
    if weights is not None and (weights < 0).any():
        raise fields.fault("weights", "must not be negative")
    return Rows(X, as_labels(list(classes))[codes], numbers, weights)


def _options(fields: Fields) -> dict[str, Any]:
    fields.get("method", str)
    options = {}
    for name, value in fields.content.items():
        is_pairs = name == "class_weight" and type(value) is list and all(map(_is_pair, value))
        is_range = name == "C" and _is_pair(value)
        if name not in KEYWORDS or not (
            value is None or type(value) in _PLAIN or is_pairs or is_range
        ):
            raise fields.fault(name, "is not an option with such a value")
        options[name] = dict(value) if is_pairs else tuple(value) if is_range else value
    return options


def _is_pair(value: Any) -> bool:
    return type(value) is list and len(value) == 2 and all(type(it) in _PLAIN for it in value)


def _labels(fields: Fields, name: str) -> tuple[Any, ...]:
    labels = fields.get(name, list)
    if any(type(label) not in _PLAIN for label in labels) or len(set(labels)) < len(labels):
        raise fields.fault(name, "must hold distinct texts or numbers")
    return tuple(labels)


def _texts(fields: Fields, name: str) -> tuple[str, ...]:
    if any(type(text) is not str for text in fields.get(name, list)):
        raise fields.fault(name, "must hold texts")
    return tuple(fields.content[name])


def _count(fields: Fields, name: str, least: int, end: int = _MAX_ROWS) -> int:
    count: int = fields.get(name, int)
    if not least <= count < end:
        raise fields.fault(name, f"must be from {least} to {end - 1}")
    return count
