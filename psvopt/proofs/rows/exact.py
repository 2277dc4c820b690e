"""The checks of drops and keeps in rationals, on rows made rational before any arithmetic."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from flint import fmpz_mat
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Mask, slices
from psvopt._base.duplicates import distinct
from psvopt._base.rationals import Rationals, as_flint, rationals

_ROWS_AT_ONCE = 20_000


def signed_rows(X: Floats, signs: Ints) -> Rationals:
    """The rows ``y (x, 1)``."""
    return rationals(signs[:, None] * np.column_stack([X, np.ones(len(X))]))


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

    def check_keeps(self, rows: Ints, normals: NDArray[Any], among: Ints) -> Mask:
        """Which rows their normals prove to be PSVs among the rows `among`."""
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


def check_drops_exactly(
    X: Floats,
    signs: Ints,
    rows: Ints,
    supports: Ints,
    columns: Ints | slice = slice(None),
    exact: Callable[[Ints], Rationals] | None = None,
) -> Mask:
    """Which rows their supports prove discardable. Only the rows that are named become rational."""
    proved = np.zeros(len(rows), bool)
    for part in slices(len(rows), _ROWS_AT_ONCE):
        cases = np.column_stack([rows[part], supports[part]])
        named = np.unique(cases[cases >= 0])
        pair = ExactPair(X[named][:, columns], signs[named])
        if exact:
            pair.Z = np.hstack([exact(named) * pair.Z[:, -1:], pair.Z[:, -1:]])
        cases = np.where(cases >= 0, np.searchsorted(named, cases), -1)
        proved[part] = [pair.drop_weights(case[0], case[1:]) is not None for case in cases]
    return proved
