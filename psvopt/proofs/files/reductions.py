"""The proof of a reduction, to and from a file's fields."""

from dataclasses import asdict
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.data.samples import Samples
from psvopt.proofs.files.document import Fields, fingerprint
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.reductions import PairProofs
from psvopt.proofs.rows.screens import LARGEST_GROUP, Screen, probe_count
from psvopt.proofs.rows.spans import Span


def encode(samples: Samples, proofs: PairProofs, kept: Ints) -> dict[str, Any]:
    return {
        "kind": "reduction",
        "sha256": name_of(samples),
        "kept": kept,
        "pairs": [{"classes": codes, **asdict(proof)} for codes, proof in proofs.items()],
    }


def decode(fields: Fields, samples: Samples) -> tuple[PairProofs, Ints]:
    counts, proofs = np.bincount(samples.codes), {}
    for part in fields.parts("pairs"):
        first, second = part.indices("classes", 0, len(counts), 2).tolist()
        if first >= second or (first, second) in proofs:
            raise part.fault("classes", "must be a new pair, in rising order")
        proofs[first, second] = _pair(part, counts[first] + counts[second], samples.X.shape[1])
    return proofs, fields.indices("kept", 0, len(samples.X), None)


def name_of(samples: Samples) -> str:
    return fingerprint(samples.X, samples.codes)


def _pair(fields: Fields, rows: int, width: int) -> PairProof:
    span = None if fields.content.get("span") is None else _span(fields.part("span"), rows, width)
    size = width if span is None else len(span.columns)
    psvs, dropped = (fields.indices(name, 0, rows, None) for name in ("psvs", "dropped"))
    undecided = fields.indices("undecided", 0, rows, None)
    listed = np.concatenate([psvs, dropped, undecided])
    if len(np.unique(listed)) < len(listed):
        raise fields.fault("psvs", "and the other lists of rows must name each row at most once")
    read_normals = fields.numbers if span is None else fields.floats
    return PairProof(
        separator=fields.numbers("separator", width + 1),
        span=span,
        psvs=psvs,
        normals=read_normals("normals", len(psvs), size),
        undecided=undecided,
        dropped=dropped,
        supports=fields.indices("supports", -1, rows, len(dropped), size + 1),
        screens=tuple(_screen(part, rows, size) for part in fields.parts("screens")),
    )


def _span(fields: Fields, rows: int, width: int) -> Span:
    columns, origin = fields.indices("columns", 0, width, None), fields.get("origin", int)
    if not len(columns) or (np.diff(columns) <= 0).any():
        raise fields.fault("columns", "must hold at least one column, in rising order")
    if not 0 <= origin < rows:
        raise fields.fault("origin", f"must be a row from 0 to {rows - 1}")
    return Span(columns, origin, fields.floats("coefficients", len(columns), width - len(columns)))


def _screen(fields: Fields, rows: int, size: int) -> Screen:
    group = fields.get("group", int)
    if not 1 <= group <= LARGEST_GROUP:
        raise fields.fault("group", f"must be from 1 to {LARGEST_GROUP}")
    supports = fields.indices("supports", -1, rows, probe_count(size, group), None)
    return Screen(
        fields.indices("centre_rows", 0, rows, None),
        fields.floats("transform", size, size),
        group,
        supports,
        fields.floats("duals", *supports.shape),
    )
