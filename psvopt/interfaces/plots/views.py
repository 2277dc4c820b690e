"""Where rows, and the border between their classes, lie in the plane of a picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.data.samples import Samples

_SAMPLED_CELLS = 200_000
_GRID_SIZE = 250
_BULK = (0.01, 0.99)  # quantiles
_MIN_SHARE = 0.2  # of an axis that the bulk must fill, or else outliers are cut off


@dataclass(frozen=True)
class View:
    """Two orthonormal `directions`, as columns. With one feature, the second is zero."""

    origin: Floats
    directions: Floats
    titles: tuple[str, str]

    def flat(self, X: Floats) -> Floats:
        return X @ self.directions - self.origin @ self.directions

    def lifted(self, points: Floats) -> Floats:
        return self.origin + points @ self.directions.T


def view_of(X: Floats, normal: Floats | None, names: Sequence[str] | None) -> View:
    """Beyond two features, the first direction is `normal`, so the hyperplane is seen edge on."""
    width = X.shape[1]
    if width <= 2:
        titles = [*(names or [f"feature {k}" for k in range(width)]), "class"]
        return View(np.zeros(width), np.eye(width, 2), (titles[0], titles[1]))
    sample = _clipped(X[:: len(X) // max(_SAMPLED_CELLS // width, 100) + 1])
    origin = sample.mean(axis=0)
    if normal is None or not normal.any():
        first = _principal_direction(sample - origin)
        pair = "first principal direction", "second principal direction"
    else:
        first = normal / np.linalg.norm(normal)
        pair = "across the hyperplane", "widest direction along the hyperplane"
    rest = sample - origin - np.outer((sample - origin) @ first, first)
    second = np.linalg.qr(np.column_stack([first, _principal_direction(rest)]))[0][:, 1]
    return View(origin, np.column_stack([first, second]), pair)


def window_on(points: Floats, codes: Ints, needed: Floats) -> Floats:
    """The least and the greatest coordinates to show: the bulk of each class, and `needed`.

    They are infinite, unless outliers would squash all that.
    """
    classes = (points[codes == code] for code in np.flatnonzero(np.bincount(codes)))
    bulks = np.vstack([np.quantile(own, _BULK, axis=0) for own in classes])
    spare = np.ptp(bulks, axis=0) / 4
    inside = np.vstack([bulks - spare, bulks + spare, needed])
    low, high = inside.min(axis=0), inside.max(axis=0)
    is_cut = (high > low) & (high - low < _MIN_SHARE * np.ptp(points, axis=0))
    border = (high - low) / 20
    return np.where(is_cut, [low - border, high + border], [[-np.inf], [np.inf]])


def thinned(points: Floats) -> Ints:
    """One point from each cell of a fine grid: more would only cover each other."""
    if len(points) <= _GRID_SIZE:
        return np.arange(len(points))
    cells = np.zeros(len(points), np.int64)
    for values in points.T:
        shares = (values - values.min()) / (np.ptp(values) or 1)
        cells = cells * (_GRID_SIZE + 1) + (shares * _GRID_SIZE).astype(np.int64)
    # In random order, so that no class hides another just because it comes later in the file.
    order = np.random.default_rng(0).permutation(len(points))
    chosen = np.full((_GRID_SIZE + 1) ** 2, -1)
    chosen[cells[order]] = order
    return chosen[chosen >= 0]


def outline(points: Floats) -> Floats:
    """The corners of the convex hull, in order."""
    sizes = np.ptp(points, axis=0)
    try:
        return points[ConvexHull((points - points[0]) / np.where(sizes, sizes, 1)).vertices]
    except QhullError:  # they lie on one line
        along = points[:, sizes.argmax()]
        return points[[along.argmin(), along.argmax()]]


def _clipped(sample: Floats) -> Floats:
    """With the outliers pulled in, so that they do not choose the directions."""
    clipped = np.clip(sample, *np.quantile(sample, _BULK, axis=0))
    return clipped if np.count_nonzero(np.ptp(clipped, axis=0)) > 1 else sample


def _principal_direction(centred: Floats) -> Floats:
    return np.linalg.svd(centred, full_matrices=False)[2][0]


@dataclass(frozen=True)
class Border:
    """`scores` is 0 on the border and 1 or -1 on the margin. A curved border has no `normal`."""

    labels: tuple[Any, Any]
    scores: Callable[[Floats], Floats]
    normal: Floats | None
    support: Ints  # positions among the kept rows

    def is_inside(self, samples: Samples) -> Mask:
        """Which rows of its two classes lie inside their margin, or on the wrong side."""
        first, second = (samples.codes == samples.classes.index(it) for it in self.labels)
        scores = self.scores(samples.X)
        return np.asarray((first & (scores > -1)) | (second & (scores < 1)))
