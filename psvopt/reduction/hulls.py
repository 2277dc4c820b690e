"""Which points lie on the boundary of their convex hull, by LP in any dimension.

Seen from inside, the hyperplanes ``1 + w.x`` that have no point below them fill a polytope, the
hull's polar, with a side for each point. A point is interior just when its side misses the polar.
"""

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.sampling import first_count
from psvopt.proofs.redundancy.sides import Sides
from psvopt.reduction.frames import find_span, polyhedron, whitening
from psvopt.reduction.redundancy.batches import SideSifter
from psvopt.reduction.redundancy.ledger import Ledger
from psvopt.reduction.settings import Settings

DEPTH = 1e-6  # the least share of the way from the boundary to the centre that counts as inside


class _InteriorSifter(SideSifter):
    def without_copies(self, rows: Ints) -> Ints:
        """Every copy of a point on the boundary stays."""
        return rows


def polar_of(X: Floats, sample: Ints) -> Sides:
    """The `sample` must show that the rows have the full dimension, so its mean is well inside."""
    moved = X - X[sample[0]]
    points = (moved - moved[sample].mean(axis=0)) @ whitening(moved[sample])[1]
    return Sides(polyhedron(points, -np.ones(len(X))))


def boundary(X: Floats, settings: Settings) -> Ints:
    """The rows that are not interior to their hull: all, if the hull is flat."""
    if len(X) <= X.shape[1] + 1:
        return np.arange(len(X))
    sample = settings.generator().choice(len(X), min(first_count(X.shape[1]), len(X)), False)
    span, first = find_span(X, np.sort(sample))
    if len(span.columns) < X.shape[1]:
        return np.arange(len(X))
    # Only a simplex is sure to give the few duals that prove a point interior.
    own = Settings(n_jobs=settings.n_jobs, random_state=settings.random_state)
    with np.errstate(all="ignore"):  # a wild lead may overflow; its check then refuses it
        return _InteriorSifter(Ledger(polar_of(X, first), own, own.backend, DEPTH)).sift()


def spanning_columns(X: Floats) -> Ints:
    """Columns that serve as coordinates in the affine hull of the rows."""
    step = len(X) // (first_count(X.shape[1])) + 1
    return find_span(X, np.arange(0, len(X), step))[0].columns
