"""The rational form of a float proof. No backend is asked, and the checker has the last word."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Ints
from psvopt._base.rationals import fractions, rationals
from psvopt.backends.interface import with_costs
from psvopt.data.class_pairs import ClassPair
from psvopt.proofs.certificates import Optimal
from psvopt.proofs.rationals import solve_any
from psvopt.proofs.rows.exact import ExactPair, check_drops_exactly
from psvopt.proofs.rows.proof import PairProof, Rational
from psvopt.solving.caller import Deadline
from psvopt.solving.rational.simplex import solve_exactly

_LEVEL = 1e-9  # of a row's terms
_ROUNDING = 1e-15  # of the data


def in_rationals(classes: ClassPair, proof: PairProof) -> Rational:
    """The stored supports and normals, but for those that rest on a tie which rounding broke.

    Such a row may still have the right verdict, by a neighbouring basis. Rational pivots among the
    kept rows find that, until one row turns out to have none.
    """
    X, signs, kept = classes.X, classes.signs, proof.kept
    supports = np.full((len(proof.dropped), X.shape[1] + 1), -1, np.int32)
    supports[:, : proof.supports.shape[1]] = proof.supports
    result = Rational(supports, exact_normals(classes, proof))
    for q in np.flatnonzero(~check_drops_exactly(X, signs, proof.dropped, supports)):
        i, among = proof.dropped[q], np.union1d(kept, proof.dropped[q])
        support = among[least_margin(classes, i, among).duals != 0]
        supports[q], supports[q, : len(support)] = -1, support
        if not check_drops_exactly(X, signs, proof.dropped[[q]], supports[[q]])[0]:
            return result
    pair, among = ExactPair(X[kept], signs[kept]), np.arange(len(kept))
    places = np.searchsorted(kept, proof.psvs)
    for q in np.flatnonzero(~pair.check_keeps(places, result.normals, among)):
        result.normals[q] = least_margin(classes, proof.psvs[q], kept).x[:-1]
        if not pair.check_keeps(places[[q]], result.normals[[q]], among)[0]:
            break
    return result


def least_margin(classes: ClassPair, i: int, among: Ints) -> Optimal:
    """Minimise row i's own constraint over the version space, whose numbers are the user's own."""
    region = formulations.version_space(classes.X[among], classes.signs[among])
    problem = with_costs(region, region.A[np.searchsorted(among, i)])
    optimum = solve_exactly(problem, None, None, Deadline())
    assert isinstance(optimum, Optimal)  # the region is not empty, and bounds its own constraints
    return optimum


def exact_normals(classes: ClassPair, proof: PairProof) -> NDArray[Any]:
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
