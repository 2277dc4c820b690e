"""Which points lie on the boundary of their convex hull, by LP in any dimension."""

from collections.abc import Callable

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import EPSILON, Floats, Ints, Mask, slices
from psvopt.backends import Claims, Outcome
from psvopt.backends.interface import with_costs
from psvopt.data.sampling import first_count
from psvopt.proofs.certificates import Optimal, rounded
from psvopt.proofs.rows import screens
from psvopt.proofs.rows.pair import Pair
from psvopt.reduction.engine.screening import group_size
from psvopt.reduction.engine.sifting import Sifter, sift
from psvopt.reduction.frames import find_span, whitening, workable
from psvopt.reduction.settings import Settings
from psvopt.solving.batch import solve_many
from psvopt.solving.proving import prove

DEPTH = 1e-6  # the least share of the way from the boundary to the centre that counts as inside
_CUTOFF = -1 + 1e-11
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

    def screen(self, group: int) -> screens.CheckedScreen | None:
        """A region inside the hull, which also proves that the centre is interior."""
        claims = self.lowest(screens.probes(len(self.pair.columns), group), -np.inf)
        if (claims.outcomes != Outcome.OPTIMAL).any():
            return None
        supports = np.where(claims.supports >= 0, self.members[claims.supports], -1)
        screen = screens.Screen(self._transform, group, supports, claims.duals, self.members)
        return screens.check_screen(self.pair, screen)

    def are_inside(self, rows: Ints, screen: screens.CheckedScreen | None) -> Mask:
        """Which rows are proved to lie in the interior."""
        inside = np.zeros(len(rows), bool)
        for part in slices(len(rows), 1 + _ENTRIES_AT_ONCE // len(self.pair.columns) ** 2):
            points = self._moved(rows[part])
            claims = self.lowest(points)
            if screen:
                inside[part] = self._are_sums(points, claims, screen)
            seems_inside = np.einsum("ij,ij->i", points, claims.points) > -1 + 2 * DEPTH
            is_open = seems_inside & ~inside[part] & (claims.outcomes != Outcome.UNBOUNDED)
            inside[part][is_open] = [self._is_inside(point) for point in points[is_open]]
        return inside

    def _moved(self, rows: Ints) -> Floats:
        return (self.pair.features(rows) - self._centre) @ self._transform

    def _are_sums(self, points: Floats, claims: Claims, screen: screens.CheckedScreen) -> Mask:
        """Which points are sums of members whose weights add up to less than 1.

        The screen bounds the weight that a residual would need.
        """
        weights = np.where(claims.supports >= 0, np.maximum(claims.duals, 0), 0)
        terms = weights[:, :, None] * self.points[claims.supports]
        rounding = 4 * (points.shape[1] + 2) * EPSILON * abs(terms).sum(axis=(1, 2))
        errors = abs(points - terms.sum(axis=1)).sum(axis=1) + rounding
        inside: Mask = weights.sum(axis=1) + screen.rates.max() * errors < 1 - DEPTH
        return inside

    def _is_inside(self, point: Floats) -> bool:
        """The slow way, for a point whose answer in the batch was no proof."""
        problem = with_costs(self._problem, point)
        proof = prove(problem, self.settings.backend)[1]
        optimum = proof and rounded(proof.certificate)
        return isinstance(optimum, Optimal) and problem.objective(optimum.x) > -1 + DEPTH


class _InteriorSifter(Sifter):
    def __init__(self, pair: Pair, settings: Settings) -> None:
        self.pair, self.settings = pair, settings

    def unscreened(self, kept: Ints, batch: Ints) -> Ints:
        group = group_size(len(self.pair.columns), len(batch))
        screen, threads = Hull(self.pair, kept, self.settings).screen(group), self.settings.threads
        return screens.unscreened(self.pair, [screen], batch, threads) if screen else batch

    def test_against(self, members: Ints) -> Callable[[Ints], Mask]:
        hull = Hull(self.pair, members, self.settings)
        box = hull.screen(1)
        return lambda rows: hull.are_inside(rows, box)


def boundary(X: Floats, settings: Settings) -> Ints:
    """The rows that are not interior to their hull: all, if the hull is flat."""
    if len(X) <= X.shape[1] + 1:
        return np.arange(len(X))
    sample = settings.generator().choice(len(X), min(first_count(X.shape[1]), len(X)), False)
    span, first = find_span(X, np.sort(sample))
    if len(span.columns) < X.shape[1]:
        return np.arange(len(X))
    sifter = _InteriorSifter(one_class(X, span.columns), settings)
    with np.errstate(all="ignore"):  # a wild lead may overflow; its check then refuses it
        return sift(sifter, len(X), first, settings.quiet())


def spanning_columns(X: Floats) -> Ints:
    """Columns that serve as coordinates in the affine hull of the rows."""
    step = len(X) // (first_count(X.shape[1])) + 1
    return find_span(X, np.arange(0, len(X), step))[0].columns


def one_class(X: Floats, columns: Ints) -> Pair:
    return Pair.of(X, np.ones(len(X), np.int8), columns)
