"""The proof that a row is discardable: a few rows of which it is a combination.

Row i is discardable if ``sum_j weight_j side_j (x_j, 1) = (x_i, 1)`` with weights from 0 and some
weight on the other class, where side_j is 1 in i's class and -1 in the other. A proof names only
the rows, its *support*; their weights are unique. The equations are shown to hold exactly: by an
enclosure of the weights, by ranks of whole numbers where there are more equations than weights, or
else in rationals. The one allowance is that a *rounded* number, which is not whole and has twelve
or more significant digits, may move by 1e-14 of itself.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, middle, slices
from psvopt._base.decimals import as_wholes
from psvopt._base.rationals import Rationals
from psvopt._base.threads import in_threads
from psvopt._native.check_drops import IN_DOUBT, PROVED, grade
from psvopt.proofs.rows.exact import check_drops_exactly
from psvopt.proofs.rows.pair import Pair, indices
from psvopt.proofs.rows.spans import typical_sizes

_WORK_A_SHARE = 500_000  # rows times the cube of a support's size: about a millisecond
_MAX_ROWS_A_SHARE = 2048
_SAMPLED_ROWS = 2000
_NEARLY_FLAT = 1e-8


class DropChecker:
    """`exact` gives the true values of some rows, if the pair has only their roundings."""

    def __init__(
        self, pair: Pair, threads: int = 1, exact: Callable[[Ints], Rationals] | None = None
    ) -> None:
        self.pair, self.threads, self.exact = pair, threads, exact

    def check(self, rows: Ints, supports: Ints) -> tuple[Mask, Floats]:
        """Which rows their supports (padded with -1) prove discardable, and with what weights."""
        rows, supports = indices(rows, 0, len(self.pair.X)), indices(supports, -1, len(self.pair.X))
        if supports.shape[:-1] != rows.shape:
            raise ValueError("each row needs a support")
        grades, weights = self._grade(rows, supports, np.zeros(len(self.pair.columns), bool))
        if (doubt := grades == IN_DOUBT).any() and self._may_move.any():
            grades[doubt], weights[doubt] = self._grade(
                rows[doubt], supports[doubt], self._may_move
            )
        proved = grades == PROVED
        if (doubt := grades == IN_DOUBT).any():
            used = np.where(weights[doubt] > 0, supports[doubt], -1)
            proved[doubt] = self.check_exactly(rows[doubt], used)
        return proved, weights

    def check_exactly(self, rows: Ints, supports: Ints) -> Mask:
        X, signs, columns, _ = self.pair
        return check_drops_exactly(X, signs, rows, supports, columns, self.exact)

    def _grade(self, rows: Ints, supports: Ints, may_move: Mask) -> tuple[Ints, Floats]:
        grades, weights = np.zeros(len(rows), np.int8), np.zeros(supports.shape)

        def work(part: slice) -> None:
            grades[part], weights[part] = grade(self.pair, rows[part], supports[part], may_move)

        at_once = min(_MAX_ROWS_A_SHARE, 1 + _WORK_A_SHARE // (len(may_move) + 1) ** 3)
        in_threads(work, slices(len(rows), at_once), self.threads)
        return grades, weights

    @cached_property
    def _may_move(self) -> Mask:
        """The columns that get the allowance, which is fewer than might.

        Those with a fixed number of decimal places were typed, and so not rounded. In rows that
        are nearly flat, the last digits are all that tells a PSV.
        """
        X = self.pair.X
        sample = self.pair.features(np.arange(0, len(X), len(X) // _SAMPLED_ROWS + 1))
        is_long: Mask = np.isinf(as_wholes(sample)[1])
        return is_long & (is_long.any() and not self.exact and _thickness(sample) > _NEARLY_FLAT)


def _thickness(rows: Floats) -> float:
    """The spread in the thinnest direction over that in the widest, whatever the units."""
    moved = rows - middle(rows)
    units = typical_sizes(moved)
    moved = moved[:, units > 0] / units[units > 0]
    moved -= moved[abs(moved).sum(axis=1).argmin()]
    moved = np.nan_to_num(moved / abs(moved).max(axis=1, keepdims=True, initial=1))
    sizes = np.linalg.svd(moved, compute_uv=False)
    return float(sizes[-1] / sizes[0]) if sizes.any() else 1.0
