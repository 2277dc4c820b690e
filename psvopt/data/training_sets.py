"""The rows of an SVM with their weights, as both its trainer and its checker take them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, as_floats, dense, require_finite
from psvopt.data.class_pairs import ClassPair, class_pair, pairs_of
from psvopt.data.kernel_blocks import MAX_FEATURES
from psvopt.data.kernels import Kernel
from psvopt.data.samples import MAX_DENSE_BYTES, Samples, along_rows, as_rows, as_samples
from psvopt.data.weights import require_two_weighted, row_weights
from psvopt.errors import InputError

_CELLS_AN_ENTRY = 10  # from which a sparse product is the quicker one


@dataclass(frozen=True)
class TrainingSet:
    """`weights` multiply C. `present` are the codes of the classes that have any weight."""

    samples: Samples
    weights: Floats | None
    present: Ints
    class_weight: Any  # as it was given
    targets: Floats | None = None  # of a regression

    @cached_property
    def used(self) -> Ints | None:
        """The rows that have any weight, unless all do."""
        return None if self.weights is None or self.weights.all() else np.flatnonzero(self.weights)

    @cached_property
    def sizes(self) -> Ints:
        """How many of those rows each class that is present has."""
        codes = self.samples.codes
        return np.bincount(codes if self.used is None else codes[self.used])[self.present]

    def pair(self, k: int) -> ClassPair:
        """The weighted rows of the k-th pair of the classes that are present."""
        first, second = self.present[pairs_of(len(self.present))[:, k]].tolist()
        pair = class_pair(self.samples, (first, second))
        if self.weights is None or self.weights[pair.numbers].all():
            return pair
        rows = np.flatnonzero(self.weights[pair.numbers])
        return replace(pair, X=pair.X[rows], signs=pair.signs[rows], numbers=pair.numbers[rows])

    def penalties(self, rows: Ints, C: float | None) -> Floats | float | None:
        return C if C is None or self.weights is None else C * self.weights[rows]

    def labels(self, dtype: Any) -> NDArray[Any]:
        """Those of the classes that are present."""
        return np.array(self.samples.classes, dtype)[self.present]

    def ready_for(self, kernel: Kernel) -> tuple[Kernel, "TrainingSet"]:
        """As `Kernel.ready_for`."""
        samples = self.samples
        if kernel.name == "precomputed":
            samples = replace(samples, X=dense(samples.X))
        kernel, samples = kernel.ready_for(samples)
        return kernel, replace(self, samples=samples)


def training_set(X: Any, y: Any, sample_weight: Any, class_weight: Any) -> TrainingSet:
    """Sparse rows stay sparse if they are wide and mostly empty, or too large to be dense."""
    y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
    return weighted(as_samples(X, y, keep_sparse=_stays_sparse(X)), sample_weight, class_weight)


def without_classes(X: Any, y: Any, sample_weight: Any) -> TrainingSet:
    """The rows of a regression or, if `y` is None, of one class. All have the code 0."""
    y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
    rows = as_rows(X, keep_sparse=_stays_sparse(X))
    samples = Samples(rows, np.zeros(rows.shape[0], np.int8), ())
    weights = row_weights(samples, sample_weight, None)
    if weights is not None and not weights.any():
        raise InputError("the weights are all zero")
    targets = None if y is None else as_targets(y).ravel()
    if targets is not None and len(targets) != rows.shape[0]:
        raise InputError(f"X has {rows.shape[0]:,} rows, but y has {len(targets):,} numbers")
    return TrainingSet(samples, weights, np.zeros(1, int), None, targets)


def as_targets(y: Any) -> Floats:
    try:
        targets = as_floats(y, "y")
    except (TypeError, ValueError) as error:
        raise InputError(f"a regression's target must be numbers: {error}") from None
    require_finite(targets, "y")
    return targets


def weighted(samples: Samples, sample_weight: Any, class_weight: Any) -> TrainingSet:
    weights = row_weights(samples, sample_weight, class_weight)
    if weights is None:
        return TrainingSet(samples, None, np.arange(len(samples.classes)), None)
    present = np.flatnonzero(np.bincount(samples.codes, weights > 0))
    require_two_weighted(present)
    return TrainingSet(samples, weights, present, class_weight)


def _stays_sparse(X: Any) -> bool:
    if not sparse.issparse(X) or X.ndim != 2:
        return False
    cells = X.shape[0] * X.shape[1]
    is_wide = X.shape[1] > MAX_FEATURES and cells > _CELLS_AN_ENTRY * X.nnz
    return bool(is_wide or 8 * cells > MAX_DENSE_BYTES)
