"""The method `hull`: Algorithm 2, which drops the interior of each class's convex hull.

Interior rows are discardable only if the data is separable (Cor. 10). The proof of `psv` shows
that, and is the proof of every drop as well: a row that it keeps is never dropped here.

Seen from inside, the hyperplanes ``1 + w.x`` that have no point below them fill a polytope, the
hull's polar, with a side for each point. A point is interior just when its side misses the polar.
"""

from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import without_offsets
from psvopt._base.pickles import forward
from psvopt.data.sampling import first_count
from psvopt.proofs.redundancy.sides import Sides
from psvopt.reduction.engine.evidence import HardMarginEvidence
from psvopt.reduction.frames import find_span, polyhedron, whitening
from psvopt.reduction.methods.psv import psvs_in
from psvopt.reduction.redundancy.batches import SideSifter
from psvopt.reduction.redundancy.ledger import Ledger
from psvopt.reduction.result import Choice
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import space_of
from psvopt.reduction.task import Task

forward(__name__)

_DEPTH = 1e-6  # the least share of the way from the boundary to the centre that counts as inside


def choose(task: Task) -> Choice:
    space = space_of(task)
    psvs = psvs_in(space, task)
    if len(psvs.indices) == len(space.samples.X):
        return psvs
    assert isinstance(psvs.evidence, HardMarginEvidence)
    X = without_offsets(space.samples.X)
    own = np.ascontiguousarray(X[:, spanning_columns(X)])
    kept = np.union1d(psvs.indices, on_boundaries(own, space.samples.codes, task.settings))
    choice = replace(psvs, indices=kept, evidence=replace(psvs.evidence, boundary=kept))
    return replace(choice, lossless=True, notes=()) if len(kept) == len(X) else choice


class _InteriorSifter(SideSifter):
    def without_copies(self, rows: Ints) -> Ints:
        """Every copy of a point on the boundary stays."""
        return rows


def _polar_of(X: Floats, sample: Ints) -> Sides:
    """The `sample` must show that the rows have the full dimension, so its mean is well inside."""
    moved = X - X[sample[0]]
    points = (moved - moved[sample].mean(axis=0)) @ whitening(moved[sample])[1]
    return Sides(polyhedron(points, -np.ones(len(X))))


def on_boundaries(X: Floats, codes: Ints, settings: Settings) -> Ints:
    """The rows that are not interior to the hull of their class, in order."""
    members = (np.flatnonzero(codes == code) for code in np.unique(codes))
    found = [own[boundary(without_offsets(X[own]), settings)] for own in members]
    return np.sort(np.concatenate(found))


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
        return _InteriorSifter(Ledger(_polar_of(X, first), own, own.backend, _DEPTH)).sift()


def spanning_columns(X: Floats) -> Ints:
    """Columns that serve as coordinates in the affine hull of the rows."""
    step = len(X) // (first_count(X.shape[1])) + 1
    return find_span(X, np.arange(0, len(X), step))[0].columns
