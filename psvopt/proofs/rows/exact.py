"""The check of a pair's proof in rationals, on rows made rational before any arithmetic."""

from functools import cache
from typing import Any

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.duplicates import distinct
from psvopt.proofs.rationals import Rationals, as_flint, rationals, signed_rows
from psvopt.proofs.rows.proof import (
    NO_DROP_PROOF,
    NO_KEEP_PROOF,
    PairProof,
    refuse,
    require_separator,
)


class ExactPair:
    """`Z` holds the rows ``y (x, 1)``."""

    def __init__(self, X: Floats, signs: Ints) -> None:
        self.signs, self._X = signs, X
        self.Z = signed_rows(X, signs)

    def drop_weights(self, i: int, support: Ints) -> tuple[Ints, list[Any]] | None:
        """Rows, and weights from 0 that add up to more than 1, which combine to row i."""
        rows = support[(support >= 0) & (support != i)]
        echelon, rank = as_flint(self.Z[[*rows, i]].T).rref()
        if rank != len(rows) or not rank or echelon[rank - 1, rank - 1] != 1:
            return None
        weights = [echelon[s, rank] for s in range(rank)]
        return (rows, weights) if min(weights) >= 0 and sum(weights) > 1 else None

    def proves_drops(self, rows: Ints, supports: Ints) -> Mask:
        proofs = map(self.drop_weights, rows.tolist(), supports)
        return np.array([proof is not None for proof in proofs], bool)

    def proves_keeps(self, rows: Ints, normals: NDArray[Any], among: Ints) -> Mask:
        among = among[distinct(self._X[among], self.signs[among])[0]]
        others, signs = as_flint(self.Z[among]).numer_denom()[0], self.signs[among].tolist()

        @cache
        def holds(sign: int, *hyperplane: int) -> bool:
            levels = (others * fmpz_mat(len(hyperplane), 1, hyperplane)).entries()
            return all(v >= 0 if s == sign else v > 0 for v, s in zip(levels, signs, strict=True))

        planes = (self._through(i, rationals(w)) for i, w in zip(rows, normals, strict=True))
        return np.array([holds(s, *u) for s, u in zip(self.signs[rows], planes, strict=True)], bool)

    def _through(self, i: int, w: Rationals) -> list[int]:
        """The hyperplane with the normal `w` that passes through row i, in whole numbers."""
        b = -(w * self.Z[i, :-1]).sum() / self.Z[i, -1]
        return list(map(int, as_flint(np.append(w, b)[:, None]).numer_denom()[0].entries()))


def require_proof(X: Floats, signs: Ints, proof: PairProof, numbers: Ints) -> None:
    """Refuse an exact proof that fails on any row. `numbers` are the rows' numbers for the user."""
    require_separator(X, signs, proof.separator, numbers)
    refuse(numbers[proof.unlisted(len(X))], None, NO_DROP_PROOF)
    pair = ExactPair(X, signs)
    refuse(numbers[proof.dropped], ~pair.proves_drops(proof.dropped, proof.supports), NO_DROP_PROOF)
    kept = pair.proves_keeps(proof.psvs, proof.normals, proof.kept)
    refuse(numbers[proof.psvs], ~kept, NO_KEEP_PROOF)
