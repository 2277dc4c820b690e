"""Checking supports: in floats, and in rationals where floats leave a doubt that matters."""

from functools import cached_property

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, middle, slices
from psvopt._base.decimals import as_wholes, has_many_steps
from psvopt._base.threads import in_threads
from psvopt.proofs.rows.drops import ILL_CONDITIONED, NEAR_A_FACE, REFUSED, grade_drops
from psvopt.proofs.rows.exact import check_drops_exactly
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.spans import typical_sizes
from psvopt.proofs.rows.weights import weights_of

_ROWS_A_THREAD = 4096
_SAMPLED_ROWS = 2000
_NEARLY_FLAT = 1e-8


class SupportChecker:
    def __init__(self, pair: Pair, threads: int = 1) -> None:
        self.pair, self.threads = pair, threads

    def check_drops(self, rows: Ints, supports: Ints) -> tuple[Mask, Floats]:
        """Which rows their supports (padded with -1) prove discardable, and with what weights."""
        rows, supports = np.array(rows, np.int64), np.array(supports, np.int64, order="C")
        grades, values, pair = np.zeros(len(rows), np.int8), np.zeros(supports.shape), self.pair

        def work(part: slice) -> None:
            weights = weights_of(pair, rows[part], supports[part])
            grades[part] = grade_drops(pair, rows[part], supports[part], weights)
            values[part] = weights.values

        at_once = min(_ROWS_A_THREAD, 1 + 10**8 // (len(pair.columns) + 1) ** 3)
        in_threads(work, slices(len(rows), at_once), self.threads)
        proved, in_doubt = grades != REFUSED, grades == ILL_CONDITIONED
        if (grades == NEAR_A_FACE).any() and self._near_misses_are_real:
            in_doubt |= grades == NEAR_A_FACE
        if in_doubt.any():
            used = np.where(values[in_doubt] > 0, supports[in_doubt], -1)
            proved[in_doubt] = self.check_exactly(rows[in_doubt], used)
        return proved, values

    def check_exactly(self, rows: Ints, supports: Ints) -> Mask:
        return check_drops_exactly(self.pair.X, self.pair.signs, rows, supports, self.pair.columns)

    @cached_property
    def _near_misses_are_real(self) -> bool:
        """Whether a row that misses a face by 1e-13 can do so for more than rounding.

        It can in numbers that were typed, and so not rounded, and in rows that are nearly flat.
        """
        X = self.pair.X
        sample = self.pair.features(np.arange(0, len(X), len(X) // _SAMPLED_ROWS + 1))
        return has_many_steps(X) or _thickness(sample) < _NEARLY_FLAT


def _thickness(rows: Floats) -> float:
    """The spread in the thinnest direction over that in the widest, whatever the units."""
    if np.isfinite(as_wholes(rows)[1]).all():  # their steps decide
        return 1.0
    moved = rows - middle(rows)
    units = typical_sizes(moved)
    moved = moved[:, units > 0] / units[units > 0]
    moved -= moved[abs(moved).sum(axis=1).argmin()]
    moved = np.nan_to_num(moved / abs(moved).max(axis=1, keepdims=True, initial=1))
    sizes = np.linalg.svd(moved, compute_uv=False)
    return float(sizes[-1] / sizes[0]) if sizes.any() else 1.0
