"""Proofs in rationals for one pair of classes: floats lead, and the checker has the last word."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Ints
from psvopt._base.duplicates import distinct
from psvopt._base.rationals import fractions, rationals, solve_any
from psvopt.backends.interface import with_costs
from psvopt.data.class_pairs import ClassPair
from psvopt.data.sampling import first_count, first_rows
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Optimal
from psvopt.proofs.rows.exact import ExactPair, check_drops_exactly
from psvopt.proofs.rows.proof import PairProof, Rational
from psvopt.proofs.rows.ranks import inexact_columns
from psvopt.reduction.engine.near_null import magnified_proof
from psvopt.reduction.frames import find_span
from psvopt.reduction.separability import Separator
from psvopt.reduction.settings import Settings
from psvopt.solving.caller import Deadline
from psvopt.solving.rational.simplex import solve_exactly

_LEVEL = 1e-9  # of a row's terms
_ROUNDING = 1e-15  # of the data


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
        tied = _exact_normals(classes, lead)
        proved = pair.check_keeps(lead.psvs, tied, among)
        normals.update(zip(lead.psvs[proved].tolist(), tied[proved], strict=True))

    for i in sorted(set(among.tolist()) - normals.keys()):
        among = np.flatnonzero(is_open)
        optimum, row = _least_margin(classes, i, among), np.array([i])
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


def in_rationals(classes: ClassPair, proof: PairProof) -> Rational:
    """The stored supports and normals, but for those that rest on a tie which rounding broke.

    Such a row may still have the right verdict, by a neighbouring basis. Rational pivots among the
    kept rows find that, until one row turns out to have none.
    """
    X, signs, kept = classes.X, classes.signs, proof.kept
    supports = np.full((len(proof.dropped), X.shape[1] + 1), -1, np.int32)
    supports[:, : proof.supports.shape[1]] = proof.supports
    result = Rational(supports, _exact_normals(classes, proof))
    for q in np.flatnonzero(~check_drops_exactly(X, signs, proof.dropped, supports)):
        i, among = proof.dropped[q], np.union1d(kept, proof.dropped[q])
        support = among[_least_margin(classes, i, among).duals != 0]
        supports[q], supports[q, : len(support)] = -1, support
        if not check_drops_exactly(X, signs, proof.dropped[[q]], supports[[q]])[0]:
            return result
    pair, among = ExactPair(X[kept], signs[kept]), np.arange(len(kept))
    places = np.searchsorted(kept, proof.psvs)
    for q in np.flatnonzero(~pair.check_keeps(places, result.normals, among)):
        result.normals[q] = _least_margin(classes, proof.psvs[q], kept).x[:-1]
        if not pair.check_keeps(places[[q]], result.normals[[q]], among)[0]:
            break
    return result


def _least_margin(classes: ClassPair, i: int, among: Ints) -> Optimal:
    """Minimise row i's own constraint over the version space, whose numbers are the user's own."""
    region = formulations.version_space(classes.X[among], classes.signs[among])
    problem = with_costs(region, region.A[np.searchsorted(among, i)])
    optimum = solve_exactly(problem, None, None, Deadline())
    assert isinstance(optimum, Optimal)  # the region is not empty, and bounds its own constraints
    return optimum


def _exact_normals(classes: ClassPair, proof: PairProof) -> NDArray[Any]:
    """For each PSV, its normal on all columns, with each nearly level row made exactly level."""
    assert proof.span is not None
    X, signs = classes.X[proof.kept], classes.signs[proof.kept]
    exact, normals = rationals(X), np.zeros((len(proof.psvs), X.shape[1]))
    normals[:, proof.span.columns] = proof.normals
    corrected = np.zeros(normals.shape, object)
    for q, (i, w) in enumerate(zip(np.searchsorted(proof.kept, proof.psvs), normals, strict=True)):
        moved = X - X[i]
        noise = (_LEVEL * abs(moved) + _ROUNDING * abs(X[i])) @ abs(w)
        is_level = (signs == signs[i]) & (abs(moved @ w) <= noise) & moved.any(axis=1)
        level, normal = exact[is_level] - exact[i], rationals(w)
        if is_level.any():
            normal = normal - solve_any(level, level.dot(normal))
        corrected[q] = fractions(normal)
    return corrected
