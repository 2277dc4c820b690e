"""The root of a tree: its bounds, its rows and cuts, and the smaller LP that is left of them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, nonzeros, scaled
from psvopt._native.branching import Log, Relaxation
from psvopt._native.check_sums import allowances
from psvopt.modeling.problem import Problem
from psvopt.solving.scaling import balance, largest, typical


class Part(NamedTuple):
    """The LP without fixed variables and slack rows. Its vectors have columns first, then rows."""

    rows: sparse.csr_array
    lines: Ints
    lower: Floats
    upper: Floats
    is_whole: Mask
    slop: Floats  # what a row's limits may be off by, since fixed variables were taken out
    cost: Floats
    constant: float
    originals: int  # the rows that come before the cuts


class Root:
    """Each vector has an entry for each column, and then for each row of `A`."""

    def __init__(self, problem: Problem, log: Log) -> None:
        self.log, self.integer, self.n = log, problem.integer, problem.shape[1]
        self.problem, self.cost = problem, problem.sign * problem.c
        parts = sparse.csr_array(problem.A), sparse.csr_array(self.cost[None])
        self.A = sparse.vstack(parts, format="csr")
        self.lower = np.concatenate([problem.lower, problem.row_lower, [-np.inf]])
        self.upper = np.concatenate([problem.upper, problem.row_upper, [np.inf]])
        self.lines = np.arange(len(self.lower))
        self.x, self.weights = np.zeros(len(self.lines)), np.ones(len(self.lines))
        self.is_basic = self.lines >= self.n
        self.is_cut = np.zeros(len(self.lines), bool)
        self.factors = balance(self.A[:-1])[1]
        for bounds, sign in ((self.lower, -1), (self.upper, 1)):
            for j in np.flatnonzero(self.integer & (np.floor(bounds) != bounds)[: self.n]):
                bounds[j] = sign * np.floor(sign * bounds[j] + allowances(bounds[[j]], 0.0)[0])
                log.branch(j, -sign, bounds[j] + sign)
                log.leaf(log.multipliers.close())  # the bounds cross

    def relaxation(self, owner: Any, with_lp: bool = True) -> Relaxation:
        part = self._part()
        lp = Relaxation(part, self.log, owner)
        if with_lp:
            n, kept = len(part.cost), self.kept
            columns = self.factors[kept[:n]]
            rows = np.ldexp(1.0, -np.frexp(largest(part.rows, columns))[1])
            A, scale = scaled(part.rows, rows, columns), np.append(1 / columns, -rows)
            unit = 1 / typical(part.cost * columns)
            start = self.x[kept] * scale, self.weights[kept], self.is_basic[kept]
            lp.load(scale, unit, A, A.tocsc(), part.cost * columns * unit, *start)
        return lp

    def take_bounds(self, lp: Relaxation) -> None:
        self.lower[: self.n], self.upper[: self.n] = self.bounds_of(lp)

    def bounds_of(self, lp: Relaxation) -> Floats:
        """The lower and the upper ones of all the columns, at its present node."""
        return np.array([*map(self.whole, lp.limits(), (self.lower, self.upper))])

    def whole(self, values: Floats, others: Floats) -> Floats:
        """For all the columns, from the values of those in the last relaxation."""
        columns, vector = self.kept[self.kept < self.n], others[: self.n].copy()
        vector[columns] = values[: len(columns)]
        return vector

    def take_basis(self, lp: Relaxation) -> None:
        self.x[self.kept], self.weights[self.kept], self.is_basic[self.kept] = lp.solution()

    def add_cuts(self, lp: Relaxation, most: int, tighten: bool = False) -> int:
        """A tighter row takes the place of its original. Slack cuts go."""
        forms, first = self.log.forms, self.log.forms.count
        if not (found := lp.separate(most, tighten)):
            return 0
        rows, limits = map(np.array, zip(*found, strict=True))
        stays, count = ~(self.is_cut & self.is_basic), len(found)
        if tighten:
            stays[self.kept[self.kept >= self.n][rows]] = False
        cuts = sparse.csr_array(forms.arrays(first), shape=(2 * count, self.n))[::2]
        self.A = sparse.vstack([self.A, cuts], format="csr")
        lines = self.log.objective + 1 + np.arange(first, forms.count, 2)
        new: dict[str, Any]
        new = {"lines": lines, "lower": limits, "upper": np.inf, "x": limits, "weights": 1.0}
        for name, values in (new | {"is_basic": True, "is_cut": not tighten}).items():
            setattr(self, name, np.append(getattr(self, name), np.broadcast_to(values, count)))
        self.keep(np.append(stays, np.ones(count, bool)))
        return count

    def keep(self, stays: Mask) -> None:
        chosen = np.flatnonzero(stays)
        chosen = chosen[np.argsort(self.is_cut[chosen], kind="stable")]
        self.A = self.A[chosen[self.n :] - self.n]
        for name in ("lines", "lower", "upper", "x", "weights", "is_basic", "is_cut"):
            setattr(self, name, getattr(self, name)[chosen])

    def _part(self) -> Part:
        n, A = self.n, self.A
        lower, upper = self.lower[:n], self.upper[:n]
        row_lower, row_upper = self.lower[n:], self.upper[n:]
        is_live = ~(upper - lower <= 1e-20 + 1e-11 * abs(upper) * ~self.integer) | (upper == np.inf)
        fixed, width = (np.where(is_live, 0, it) for it in (lower, upper - lower))
        doubt = width + 2 * EPSILON * (n + 8) * abs(fixed)
        rows, columns, a = nonzeros(A)

        def sums(terms: Any) -> Any:
            return np.bincount(rows, terms, A.shape[0])

        ends = a * lower[columns], a * upper[columns]
        least, most = np.minimum(*ends), np.maximum(*ends)
        lengths, taken = sums(is_live[columns]), A @ fixed
        low, high, slop = row_lower - taken, row_upper - taken, sums(abs(a) * doubt[columns])
        is_slack = (sums(least) >= row_lower) & (sums(most) <= row_upper)
        is_needed = np.where(lengths > 0, ~is_slack, np.maximum(low, -high) > 2 * slop + 1e-6)
        is_fraction = is_live[columns] & ((a != np.floor(a)) | ~self.integer[columns])
        is_whole = (sums(is_fraction) == 0) & (low == np.floor(low)) & (high == np.floor(high))
        self.kept = kept = np.flatnonzero(np.append(is_live, is_needed))
        entries = is_live[columns] & is_needed[rows]
        starts = np.append(0, lengths[is_needed].cumsum()).astype(np.int64)
        arrays = a[entries], (is_live.cumsum() - 1)[columns[entries]], starts
        matrix = sparse.csr_array(arrays, shape=(len(starts) - 1, np.count_nonzero(is_live)))
        return Part(
            matrix,
            self.lines[kept],
            *(np.append(lower, low)[kept], np.append(upper, high)[kept]),
            np.append(self.integer, is_whole)[kept],
            slop[is_needed],
            self.cost[is_live],
            self.cost @ fixed - abs(self.cost) @ doubt,
            int(np.count_nonzero(is_needed & ~self.is_cut[n:])),
        )
