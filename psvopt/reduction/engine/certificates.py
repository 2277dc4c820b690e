"""The certificate of (18) for one row, built on demand from a pair's proof."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Ints
from psvopt._base.decimals import differences, without_offsets
from psvopt._base.rationals import fractions, rationals
from psvopt.data.class_pairs import ClassPair
from psvopt.proofs.certificates import Certificate, Optimal, Status, Unbounded
from psvopt.proofs.lp.checking import check
from psvopt.proofs.rows.drops import DropChecker
from psvopt.proofs.rows.exact import ExactPair
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.reduction.engine.version_space import VersionSpace
from psvopt.reduction.settings import Settings
from psvopt.solving.proving import prove


def certificate_of(
    classes: ClassPair, proof: PairProof, i: int, settings: Settings
) -> Certificate | None:
    """One that passes `check`, or None where (18), whose differences are rounded, has none."""
    problem, is_psv = formulations.discardability(classes.X, classes.signs, i), i in proof.psvs
    # A normal was checked on the kept rows and a support on the span's columns; (18) has all.
    for lead in [ray_of(classes, proof, i)] if is_psv else _optima(classes, proof, i, settings):
        if check(problem, lead):
            return lead
    solved, wanted = prove(problem, settings.backend)[1], (Status.OPTIMAL, Status.UNBOUNDED)[is_psv]
    return solved.certificate if solved and solved.certificate.status == wanted else None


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


def _optima(classes: ClassPair, proof: PairProof, i: int, settings: Settings) -> Iterator[Optimal]:
    """For a dropped row: the weights of its support in floats, and then in rationals."""
    support = proof.supports[proof.dropped == i]
    if proof.span is not None:
        pair = Pair.of(without_offsets(classes.X), classes.signs, proof.span.columns)
        if not len(support):  # it was screened out
            support = VersionSpace(pair, proof.kept).test(np.array([i]), settings)[1]
        proved, weights = DropChecker(pair).check(np.array([i]), support)
        if proved[0]:
            yield _optimum(classes, i, support[weights > 0], weights[weights > 0])
    rows = support[support >= 0]
    exact = ExactPair(classes.X[[*rows, i]], classes.signs[[*rows, i]])
    if found := exact.drop_weights(len(rows), np.arange(len(rows))):
        yield _optimum(classes, i, rows, fractions(np.array(found[1])))


def _optimum(classes: ClassPair, i: int, rows: Ints, weights: NDArray[Any]) -> Optimal:
    duals = np.zeros(len(classes.X), weights.dtype)
    duals[rows] = weights / weights[classes.signs[rows] != classes.signs[i]].sum()
    return Optimal(np.zeros(classes.X.shape[1] + 1), np.delete(duals, i))
