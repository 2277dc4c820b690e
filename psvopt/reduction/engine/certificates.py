"""The certificate of (18) for one row, built on demand from a pair's proof."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Ints
from psvopt._base.decimals import differences, without_offsets
from psvopt.data.class_pairs import ClassPair
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Optimal, Unbounded
from psvopt.proofs.lp.checking import check
from psvopt.proofs.rationals import fractions, rationals
from psvopt.proofs.rows.drops import prove_drops
from psvopt.proofs.rows.exact import ExactPair
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.reduction.engine.version_space import VersionSpace
from psvopt.reduction.settings import Settings
from psvopt.solving.proving import prove


def checked_ray(classes: ClassPair, proof: PairProof, i: int, settings: Settings) -> Unbounded:
    """The ray of a PSV. Its normal was checked on the kept rows, and (18) has all of them."""
    ray, problem = (
        ray_of(classes, proof, i),
        formulations.discardability(classes.X, classes.signs, i),
    )
    solved = None if proof.is_exact or check(problem, ray) else prove(problem, settings.backend)[1]
    return solved.certificate if solved and isinstance(solved.certificate, Unbounded) else ray


def ray_of(classes: ClassPair, proof: PairProof, i: int) -> Unbounded:
    """For a PSV. Its omega is half of the gap to the other class, to be clear of rounding."""
    X, sign = classes.X, int(classes.signs[i])
    w, others = proof.normals[proof.psvs == i][0], proof.kept[classes.signs[proof.kept] != sign]
    if proof.span is None:
        gaps = fractions((rationals(X[i]) - rationals(X[others])).dot(rationals(w)))
    else:
        w, normal = np.zeros(X.shape[1]), w
        w[proof.span.columns] = normal
        gaps = -differences(X[others], X[i]) @ w
    return Unbounded(np.zeros(len(w) + 1), np.append(sign * w, (sign * gaps).min() / 2))


def dual_of(classes: ClassPair, proof: PairProof, i: int, settings: Settings) -> Optimal:
    """For a dropped row."""
    support = proof.supports[proof.dropped == i]
    if proof.span is None:
        rows = support[support >= 0]
        exact = ExactPair(classes.X[[*rows, i]], classes.signs[[*rows, i]])
        found = exact.drop_weights(len(rows), np.arange(len(rows)))
        assert found is not None
        return _optimum(classes, i, rows, fractions(np.array(found[1])))
    pair = Pair.of(without_offsets(classes.X), classes.signs, proof.span.columns)
    if not len(support):  # it was screened out
        support = VersionSpace(pair, proof.kept).test(np.array([i]), settings)[1]
    proved, weights = prove_drops(pair, np.array([i]), support)
    problem = formulations.discardability(classes.X, classes.signs, i)
    optimum = (
        _optimum(classes, i, support[weights > 0], weights[weights > 0]) if proved[0] else None
    )
    if optimum and check(problem, optimum):
        return optimum
    solved = prove(problem, settings.backend)[1]
    if solved and isinstance(solved.certificate, Optimal):
        return solved.certificate
    if optimum:  # it holds on the span's columns, on which the others depend only up to rounding
        return optimum
    raise UnprovedError(f"the dual of (18) for row {classes.numbers[i]} could not be rebuilt")


def _optimum(classes: ClassPair, i: int, rows: Ints, weights: NDArray[Any]) -> Optimal:
    duals = np.zeros(len(classes.X), weights.dtype)
    duals[rows] = weights / weights[classes.signs[rows] != classes.signs[i]].sum()
    return Optimal(np.zeros(classes.X.shape[1] + 1), np.delete(duals, i))
