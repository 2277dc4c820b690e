"""The rational form of float multipliers and points, by one linear system each. No LP is solved."""

from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.proofs.rationals import fractions, rationals, solve_any, zeros
from psvopt.proofs.redundancy.implications import Implications
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.redundancy.sides import Sides
from psvopt.proofs.redundancy.witnesses import Witnesses, excesses

_TIGHT = 1e-11  # of a side's terms


def in_rationals(sides: Sides, proof: RedundancyProof) -> RedundancyProof:
    among = sides.of_rows(proof.kept)
    return replace(
        proof,
        witnesses=tuple(exact_points(sides, claims, among) for claims in proof.witnesses),
        steps=tuple(exact_multipliers(sides, step) for step in proof.steps),
    )


def exact_multipliers(sides: Sides, claims: Implications) -> Implications:
    """Those that belong to each support."""
    if claims.multipliers.dtype == object:
        return claims
    multipliers = np.tile(fractions(zeros(1)), claims.supports.shape)
    for line, side, support in zip(multipliers, claims.sides, claims.supports, strict=True):
        if (support >= 0).any():
            block = sides.exact_block(np.append(support[support >= 0], side))[:, :-1]
            line[support >= 0] = fractions(solve_any(block[:-1].T, block[-1]))
    return claims._replace(multipliers=multipliers)


def exact_points(sides: Sides, claims: Witnesses, among: Ints) -> Witnesses:
    """Each point is moved exactly onto the other rows' sides that it rests on."""
    if claims.points.dtype == object:
        return claims
    G, h, points = sides.G[among], sides.h[among], np.zeros(claims.points.shape, object)
    for q, (row, point) in enumerate(zip(*claims, strict=True)):
        is_tight = (excesses(G, h, point[None])[0] > -_TIGHT) & (sides.rows[among] != row)
        x, tight = rationals(point), among[is_tight]
        if len(tight):
            lines = rationals(sides.block(tight))
            x = x + solve_any(lines, rationals(sides.h[tight]) - lines.dot(x))
        points[q] = fractions(x)
    return Witnesses(claims.rows, points)
