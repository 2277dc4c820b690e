"""The proof that a side is redundant: other sides that add up to it, and leave no less room.

With multipliers from 0, ``sum_j y_j G_j = G_i`` and ``sum_j y_j h_j <= h_i``.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask, slices
from psvopt.proofs.rationals import rationals
from psvopt.proofs.redundancy.sides import Sides

_RESIDUAL = 1e-13  # of its terms
_CLEAR = 1e-9  # of their terms: less room may be a tie, and a smaller multiplier a zero
_TIE = 1e-14  # for both the residual and the room of a side that only touches the region
_ENTRIES_AT_ONCE = 200_000


class Implications(NamedTuple):
    sides: Ints
    supports: Ints  # a row of sides for each, padded with -1
    multipliers: NDArray[Any]  # floats, or `Fraction`s

    def part(self, chosen: Mask | Ints | slice) -> "Implications":
        return Implications(self.sides[chosen], self.supports[chosen], self.multipliers[chosen])


class Grades(NamedTuple):
    """What floats can say of each implication."""

    hold: Mask  # and if not `strictly`, the side may touch the region
    strictly: Mask
    need_rationals: Mask  # it holds in floats, but its numbers leave no room for rounding


def check_implications(sides: Sides, claims: Implications, exact: bool = False) -> Mask:
    """Which of the sides are implied. Multipliers in floats get a tolerance, unless `exact`."""
    if exact or claims.multipliers.dtype == object:
        return np.array(
            [_holds_exactly(sides, *claim) for claim in zip(*claims, strict=True)], bool
        )
    grades = grade_implications(sides, claims)
    return grades.hold & ~grades.need_rationals


def grade_implications(sides: Sides, claims: Implications) -> Grades:
    size = 1 + _ENTRIES_AT_ONCE // (1 + claims.supports.shape[1] * sides.width)
    parts = slices(len(claims.sides), size) or [slice(0)]
    with np.errstate(all="ignore"):
        return Grades(*np.hstack([_grade(sides, claims.part(part)) for part in parts]))


def _grade(sides: Sides, claims: Implications) -> Grades:
    y = np.where(claims.supports >= 0, claims.multipliers, 0.0)
    own, limits, limit = sides.block(claims.sides), sides.h[claims.supports], sides.h[claims.sides]
    combined, terms = _combined(sides, claims.supports, y)
    left, terms = abs(combined - own), terms + abs(own)
    room = limit - np.einsum("qs,qs->q", y, limits)
    room_terms = abs(limit) + np.einsum("qs,qs->q", y, abs(limits))
    residual = (left / np.maximum(terms, 5e-324)).max(axis=1, initial=0)
    is_sound = (y >= 0).all(axis=1) & np.isfinite(terms.sum(axis=1) + room_terms)
    strictly = is_sound & (residual <= _RESIDUAL) & (room > _CLEAR * room_terms)
    touches = is_sound & ~strictly & (residual <= _TIE) & (room >= -_TIE * room_terms)
    need_rationals = touches & (touches.any() and sides.is_typed)
    if strictly.any() and sides.has_long_typed_numbers:
        sizes = y * abs(sides.G[claims.supports.ravel()]).sum(axis=1).reshape(y.shape)
        is_full = (sizes > _CLEAR * terms.sum(axis=1)[:, None]).sum(axis=1) >= sides.width
        need_rationals |= strictly & ~is_full
    if need_rationals.any():  # nothing is rounded in a copy
        is_copy = ((y == 0) | (y == 1)).all(axis=1) & (y.sum(axis=1) <= 1) & ~left.any(axis=1)
        need_rationals &= ~(is_copy & (room >= 0))
    return Grades(strictly | touches, strictly, need_rationals)


def _combined(sides: Sides, supports: Ints, y: Floats) -> tuple[Floats, Floats]:
    """The weighted sum of each support's lines, and the size of its terms."""
    if not sparse.issparse(sides.G):
        lines = sides.G[supports]
        return np.einsum("qs,qsk->qk", y, lines), np.einsum("qs,qsk->qk", y, abs(lines))
    starts, lines = np.arange(len(y) + 1) * y.shape[1], sides.G[supports.ravel()]
    weights = sparse.csr_array((y.ravel(), np.arange(y.size), starts), (len(y), y.size))
    return (weights @ lines).toarray(), (weights @ abs(lines)).toarray()


def _holds_exactly(sides: Sides, side: int, support: Ints, multipliers: NDArray[Any]) -> bool:
    y, block = (
        rationals(multipliers[support >= 0]),
        sides.exact_block(np.append(support[support >= 0], side)),
    )
    left = block[-1] - y.dot(block[:-1]) if len(y) else block[-1]
    return bool((y >= 0).all() and (left[:-1] == 0).all() and left[-1] >= 0)
