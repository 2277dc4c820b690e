"""The exact proof for one pair of classes: floats lead, and rationals decide."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints
from psvopt._base.duplicates import distinct
from psvopt.backends.interface import with_costs
from psvopt.data.class_pairs import ClassPair, first_count, first_rows
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Optimal
from psvopt.proofs.rationals import as_flint, fractions, independent_columns, rationals, solve_any
from psvopt.proofs.rows.exact import ExactPair
from psvopt.proofs.rows.proof import PairProof
from psvopt.reduction.engine.pairwise import prove_pair
from psvopt.reduction.frames import find_span
from psvopt.reduction.separability import Clash, NotSeparableError, not_separable, separate
from psvopt.reduction.settings import Settings
from psvopt.solving.caller import Deadline
from psvopt.solving.rational.simplex import solve_exactly


def prove_pair_exactly(classes: ClassPair, settings: Settings) -> PairProof:
    settings = replace(settings, exact=True)
    separator = separate(classes.X, classes.signs, settings)
    if isinstance(separator, Clash):
        raise not_separable(classes, separator)
    firsts, copies = distinct(classes.X, classes.signs)
    fields = {name: getattr(classes, name)[firsts] for name in ("X", "signs", "numbers")}
    proof = _prove_distinct(replace(classes, **fields), separator, settings)
    repeats = np.delete(np.arange(len(copies)), firsts)
    return replace(
        proof,
        psvs=firsts[proof.psvs],
        dropped=firsts[proof.dropped],
        supports=np.where(proof.supports >= 0, firsts[proof.supports], -1),
    ).with_copies(repeats, firsts[copies[repeats]])


def _prove_distinct(classes: ClassPair, separator: NDArray[Any], settings: Settings) -> PairProof:
    pair, width = ExactPair(classes.X, classes.signs), classes.X.shape[1] + 1
    lead = _lead(classes, pair, settings)
    supports = np.full((len(classes.X), width), -1, np.int32)
    normals: dict[int, NDArray[Any]] = {}
    is_open = np.ones(len(classes.X), bool)
    if lead:
        supports[lead.dropped, : lead.supports.shape[1]] = lead.supports
        is_open[lead.dropped] = ~pair.proves_drops(lead.dropped, supports[lead.dropped])
    among = np.flatnonzero(is_open)
    guesses = _guesses(lead, width - 1)
    rows = np.array(list(guesses), int)
    tied = np.array([_with_exact_ties(classes, pair, i, w, among) for i, w in guesses.items()])
    proved = pair.proves_keeps(rows, tied, among)
    normals.update(zip(rows[proved].tolist(), tied[proved], strict=True))

    for i in sorted(set(among.tolist()) - normals.keys()):
        among = np.flatnonzero(is_open)
        optimum, row = _least_margin(classes, i, among), np.array([i])
        support = among[optimum.duals != 0]
        if pair.drop_weights(i, support):
            supports[i], supports[i, : len(support)], is_open[i] = -1, support, False
        elif pair.proves_keeps(row, optimum.x[None, :-1], among)[0]:
            normals[i] = optimum.x[:-1]
        else:
            raise UnprovedError(f"no exact verdict was found for row {classes.numbers[i]}")
    psvs, dropped = np.flatnonzero(is_open), np.flatnonzero(~is_open)
    stacked = np.array([normals[i] for i in psvs.tolist()])
    return PairProof(separator, None, psvs, stacked, psvs[:0], dropped, supports[dropped])


def _lead(classes: ClassPair, pair: ExactPair, settings: Settings) -> PairProof | None:
    """A float proof to start from. It sees directions that are null only up to rounding."""
    X, count = classes.X, first_count(classes.X.shape[1])
    span, sample = find_span(X, first_rows(classes.signs, count, settings.generator()))
    dependents = span.dependents(X.shape[1])
    if len(dependents):
        X, known = X.copy(), pair.Z[:, [*span.columns, -1]]
        basis = sample[independent_columns(known[sample].T)]
        for k in dependents:
            coefficients = solve_any(known[basis], pair.Z[basis, k])
            fitted = (as_flint(known) * as_flint(coefficients[:, None])).entries()
            X[:, k] = classes.signs * fractions(pair.Z[:, k] - np.array(fitted)).astype(float)
    try:
        lead = prove_pair(replace(classes, X=X), settings)
    except (NotSeparableError, UnprovedError):
        return None
    # Normals in changed coordinates are no guide to the user's.
    return replace(lead, psvs=lead.psvs[:0]) if X[:, dependents].any() else lead


def _guesses(lead: PairProof | None, size: int) -> dict[int, Floats]:
    if lead is None or lead.span is None:
        return {}
    normals = np.zeros((len(lead.psvs), size))
    normals[:, lead.span.columns] = lead.normals[: len(lead.psvs)]
    return dict(zip(lead.psvs.tolist(), normals, strict=True))


def _with_exact_ties(
    classes: ClassPair, pair: ExactPair, i: int, w: Floats, among: Ints
) -> NDArray[Any]:
    """The normal, corrected so that the rows that are nearly level with row i are exactly so."""
    own = among[classes.signs[among] == classes.signs[i]]
    moved = classes.X[own] - classes.X[i]
    noise = 1e-9 * abs(moved) @ abs(w) + 1e-15 * abs(classes.X[i]) @ abs(w)
    level = pair.Z[own[abs(moved @ w) <= noise], :-1] - pair.Z[i, :-1]
    normal = rationals(w)
    return fractions(normal - solve_any(level, level.dot(normal)))


def _least_margin(classes: ClassPair, i: int, among: Ints) -> Optimal:
    """Minimise row i's own constraint over the version space, whose numbers are the user's own."""
    region = formulations.version_space(classes.X[among], classes.signs[among])
    problem = with_costs(region, region.A[np.searchsorted(among, i)])
    optimum = solve_exactly(problem, None, None, Deadline())
    assert isinstance(optimum, Optimal)  # the region is not empty, and bounds its own constraints
    return optimum
