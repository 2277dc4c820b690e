"""The exact proof for one pair of classes: floats lead, and rationals decide."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.duplicates import distinct
from psvopt.data.class_pairs import ClassPair
from psvopt.data.sampling import first_count, first_rows
from psvopt.errors import UnprovedError
from psvopt.proofs.rows.exact import ExactPair
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.ranks import inexact_columns
from psvopt.reduction.engine.near_null import magnified_proof
from psvopt.reduction.engine.rational import exact_normals, least_margin
from psvopt.reduction.frames import find_span
from psvopt.reduction.separability import Separator
from psvopt.reduction.settings import Settings


def prove_pair_exactly(classes: ClassPair, settings: Settings, separator: Separator) -> PairProof:
    hyperplane = separator.require()
    firsts, copies = distinct(classes.X, classes.signs)
    fields = {name: getattr(classes, name)[firsts] for name in ("X", "signs", "numbers")}
    proof = _prove_distinct(replace(classes, **fields), hyperplane, settings)
    repeats = np.delete(np.arange(len(copies)), firsts)
    return replace(
        proof,
        psvs=firsts[proof.psvs],
        dropped=firsts[proof.dropped],
        supports=np.where(proof.supports >= 0, firsts[proof.supports], -1),
    ).with_copies(repeats, firsts[copies[repeats]])


def _prove_distinct(classes: ClassPair, separator: NDArray[Any], settings: Settings) -> PairProof:
    pair, width = ExactPair(classes.X, classes.signs), classes.X.shape[1] + 1
    lead = _lead(classes, settings)
    supports = np.full((len(classes.X), width), -1, np.int32)
    normals: dict[int, NDArray[Any]] = {}
    is_open = np.ones(len(classes.X), bool)
    if lead:
        supports[lead.dropped, : lead.supports.shape[1]] = lead.supports
        is_open[lead.dropped] = [
            pair.drop_weights(i, supports[i]) is None for i in lead.dropped.tolist()
        ]
    among = np.flatnonzero(is_open)
    if lead and len(lead.psvs):
        tied = exact_normals(classes, lead)
        proved = pair.check_keeps(lead.psvs, tied, among)
        normals.update(zip(lead.psvs[proved].tolist(), tied[proved], strict=True))

    for i in sorted(set(among.tolist()) - normals.keys()):
        among = np.flatnonzero(is_open)
        optimum, row = least_margin(classes, i, among), np.array([i])
        support = among[optimum.duals != 0]
        if pair.drop_weights(i, support):
            supports[i], supports[i, : len(support)], is_open[i] = -1, support, False
        elif pair.check_keeps(row, optimum.x[None, :-1], among)[0]:
            normals[i] = optimum.x[:-1]
        else:
            raise UnprovedError(f"no exact verdict was found for row {classes.numbers[i]}")
    psvs, dropped = np.flatnonzero(is_open), np.flatnonzero(~is_open)
    stacked = np.array([normals[i] for i in psvs.tolist()])
    return PairProof(separator, None, psvs, stacked, psvs[:0], dropped, supports[dropped])


def _lead(classes: ClassPair, settings: Settings) -> PairProof | None:
    """A float proof to start from. It sees directions that are null only up to rounding."""
    X, count = classes.X, first_count(classes.X.shape[1])
    span = find_span(X, first_rows(classes.signs, count, settings.generator()))[0]
    is_independent = len(X) == len(span.columns) + 1
    near_null = span.columns[:0] if is_independent else inexact_columns(X, span.columns)
    lead = magnified_proof(classes, span, near_null, settings)
    # Normals in changed coordinates are no guide to the user's.
    return replace(lead, psvs=lead.psvs[:0]) if lead and len(near_null) else lead
