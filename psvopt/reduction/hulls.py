"""Which points lie on the boundary of their convex hull, by LP in any dimension."""

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt.backends import Claims, Outcome
from psvopt.backends.interface import with_costs
from psvopt.data.class_pairs import first_count
from psvopt.proofs.certificates import Optimal, rounded
from psvopt.proofs.rows import screens
from psvopt.proofs.rows.pair import Pair
from psvopt.reduction.frames import find_span, whitening, workable
from psvopt.reduction.settings import Settings
from psvopt.solving.batch import solve_many
from psvopt.solving.proving import prove

DEPTH = 1e-6  # the least share of the way from the boundary to the centre that counts as inside
_CUTOFF = -1 + 1e-11
_GROWTH = 4
_ROWS_A_PROBE = 40
_ENTRIES_AT_ONCE = 4_000_000


class Hull:
    """The hull of the rows `members`, which must have the full dimension of the pair's columns."""

    def __init__(self, pair: Pair, members: Ints, settings: Settings) -> None:
        self.pair, self.members, self.settings = pair, members, settings
        features = pair.features(members)
        self._centre, self._transform = features.mean(axis=0), whitening(features)[1]
        self.points = workable(self._moved(members))
        self._problem = formulations.hull_test(self.points)

    def lowest(self, points: Floats, cutoff: float = _CUTOFF) -> Claims:
        """For each point, the supporting hyperplane that comes nearest to it."""
        settings = self.settings
        return solve_many(self._problem, points, settings.backend, cutoff, settings.threads)

    def not_inside(self, rows: Ints) -> Ints:
        """The rows that are not proved to lie in the interior."""
        sieve = self._sieve(len(rows))
        if sieve is not None:
            rows = screens.unscreened(self.pair, [sieve], rows, self.settings.threads)
        steepest = None if sieve is None else float(sieve.falls.max())
        parts = slices(len(rows), 1 + _ENTRIES_AT_ONCE // len(self.pair.columns) ** 2)
        left = [rows[part][~self._inside(self._moved(rows[part]), steepest)] for part in parts]
        return np.concatenate([rows[:0], *left])

    def _moved(self, rows: Ints) -> Floats:
        return (self.pair.features(rows) - self._centre) @ self._transform

    def _sieve(self, rows: int) -> screens.Sieve | None:
        """A region inside the hull, which also proves that the centre is interior."""
        size = len(self.pair.columns)
        groups = range(2, min(size, screens.LARGEST_GROUP) + 1)
        group = max(
            [1, *(g for g in groups if screens.probe_count(size, g) * _ROWS_A_PROBE < rows)]
        )
        claims = self.lowest(screens.probes(size, group), -np.inf)
        if (claims.outcomes != Outcome.OPTIMAL).any():
            return None
        supports = np.where(claims.supports >= 0, self.members[claims.supports], -1)
        screen = screens.Screen(self.members, self._transform, group, supports, claims.duals)
        return screens.checked(self.pair, screen)

    def _inside(self, points: Floats, steepest: float | None) -> Mask:
        """A point is interior if it is a sum of members whose weights add up to less than 1."""
        claims = self.lowest(points)
        inside = np.zeros(len(points), bool)
        if steepest is not None:
            weights = np.where(claims.supports >= 0, np.maximum(claims.duals, 0), 0)
            terms = weights[:, :, None] * self.points[claims.supports]
            rounding = 4 * (points.shape[1] + 2) * EPSILON * abs(terms).sum(axis=(1, 2))
            errors = abs(points - terms.sum(axis=1)).sum(axis=1) + rounding
            inside = weights.sum(axis=1) + steepest * errors < 1 - DEPTH
        seems_inside = np.einsum("ij,ij->i", points, claims.points) > -1 + 2 * DEPTH
        for q in np.flatnonzero(seems_inside & ~inside & (claims.outcomes != Outcome.UNBOUNDED)):
            inside[q] = self._is_inside(points[q])
        return inside

    def _is_inside(self, point: Floats) -> bool:
        """The slow way, for a point whose answer in the batch was no proof."""
        proof = prove(with_costs(self._problem, point), self.settings.backend)[1]
        optimum = proof and rounded(proof.certificate)
        return isinstance(optimum, Optimal) and bool(point @ optimum.x > -1 + DEPTH)


def boundary(X: Floats, settings: Settings) -> Ints:
    """The rows that are not interior to their hull: all, if the hull is flat."""
    order = settings.generator().permutation(len(X))
    if len(X) <= X.shape[1] + 1:
        return np.arange(len(X))
    span, kept = find_span(X, np.sort(order[: first_count(X.shape[1])]))
    if len(span.columns) < X.shape[1]:
        return np.arange(len(X))
    pair, waiting, seen = one_class(X, span.columns), order[~np.isin(order, kept)], len(kept)
    with np.errstate(all="ignore"):  # a wild lead may overflow; its check then refuses it
        kept = Hull(pair, kept, settings).not_inside(kept)
        while len(waiting):
            batch, waiting = np.split(waiting, [_GROWTH * seen])
            seen += len(batch)
            new = Hull(pair, kept, settings).not_inside(np.sort(batch))
            if len(new):
                kept = np.union1d(kept, new)
                kept = Hull(pair, kept, settings).not_inside(kept)
    return kept


def spanning_columns(X: Floats) -> Ints:
    """Columns that serve as coordinates in the affine hull of the rows."""
    step = len(X) // (first_count(X.shape[1])) + 1
    return find_span(X, np.arange(0, len(X), step))[0].columns


def one_class(X: Floats, columns: Ints) -> Pair:
    return Pair.of(X, np.ones(len(X), np.int8), columns)
