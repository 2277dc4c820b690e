"""The proof of a reduction, from a file's fields."""

from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.threads import thread_count
from psvopt.data.monomials import Monomials
from psvopt.data.samples import Samples, as_samples
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files.document import Fields, fingerprint
from psvopt.proofs.rows.combinations import Combinations
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.reductions import PairProofs, ReductionProof, in_feature_space
from psvopt.proofs.rows.screens import LARGEST_GROUP, Screen, probe_count
from psvopt.proofs.rows.spans import Span


def check(data: tuple[Any, ...], fields: Fields, exact: bool) -> tuple[Verdict, str]:
    samples, monomials = as_samples(*data[:2]), _monomials(fields)
    if monomials and not monomials.suit(*samples.X.shape):
        raise fields.fault("monomials", "must have a degree from 1 that suits the data")
    mapped = in_feature_space(samples, monomials)[0]
    fields.require_hash(name_of(mapped), "other data")
    pairs, count = _pairs(fields, mapped), len(samples.X)
    kept = fields.indices("kept", 0, count, None)
    proof = ReductionProof(pairs, _combinations(fields, count), monomials)
    claim = f"keeping {len(np.unique(kept)):,} of {count:,} rows is lossless"
    if monomials:
        coef0 = "of 0" if monomials.homogeneous else "above 0"
        claim += f" for a poly kernel of degree {monomials.degree} with a coef0 {coef0}"
    return proof.check(samples, kept, exact, thread_count(None)), claim


def _monomials(fields: Fields) -> Monomials | None:
    """The feature map of a proof for a polynomial kernel."""
    if "monomials" not in fields.content:
        return None
    part = fields.part("monomials")
    return Monomials(part.get("degree", int), part.get("homogeneous", bool))


def name_of(samples: Samples) -> str:
    return fingerprint(samples.X, samples.codes)


def _combinations(fields: Fields, count: int) -> Combinations | None:
    if "combinations" not in fields.content:
        return None
    part = fields.part("combinations")
    rows = part.indices("rows", 0, count, None)
    return Combinations(rows, part.indices("supports", -1, count, len(rows), None))


def _pairs(fields: Fields, samples: Samples) -> PairProofs:
    counts, proofs = np.bincount(samples.codes), {}
    for part in fields.parts("pairs"):
        first, second = part.indices("classes", 0, len(counts), 2).tolist()
        if first >= second or (first, second) in proofs:
            raise part.fault("classes", "must be a new pair, in rising order")
        proofs[first, second] = _pair(part, counts[first] + counts[second], samples.X.shape[1])
    return proofs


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
        screens=tuple(
            Screen(*probes_in(part, rows, size), part.indices("centre_rows", 0, rows, None))
            for part in fields.parts("screens")
        ),
    )


def _span(fields: Fields, rows: int, width: int) -> Span:
    columns, origin = fields.indices("columns", 0, width, None), fields.get("origin", int)
    if not len(columns) or (np.diff(columns) <= 0).any():
        raise fields.fault("columns", "must hold at least one column, in rising order")
    if not 0 <= origin < rows:
        raise fields.fault("origin", f"must be a row from 0 to {rows - 1}")
    return Span(columns, origin, fields.floats("coefficients", len(columns), width - len(columns)))


def probes_in(fields: Fields, rows: int, size: int) -> tuple[Floats, int, Ints, Floats]:
    group = fields.get("group", int)
    if not 1 <= group <= LARGEST_GROUP:
        raise fields.fault("group", f"must be from 1 to {LARGEST_GROUP}")
    supports = fields.indices("supports", -1, rows, probe_count(size, group), None)
    transform = fields.floats("transform", size, size)
    return transform, group, supports, fields.floats("duals", *supports.shape)
