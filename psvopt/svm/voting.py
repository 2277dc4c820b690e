"""One-against-one classifiers as one, laid out as in scikit-learn's `SVC`."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.proofs.margins.models import Model


def votes(scores: Floats, n_classes: int) -> Floats:
    """For each class, its wins, plus less than a third of a win by which ties are broken.

    `scores` has a column for each pair, which is positive for the pair's first class.
    """
    wins, sums = np.zeros((2, len(scores), n_classes))
    for column, (first, second) in zip(scores.T, combinations(range(n_classes), 2), strict=True):
        wins[:, first] += column >= 0
        wins[:, second] += column < 0
        sums[:, first] += column
        sums[:, second] -= column
    return wins + sums / (3 * (abs(sums) + 1))


def winners(scores: Floats, n_classes: int) -> Ints:
    """Each row's class. The one score of two classes is positive for the second."""
    if n_classes == 2:
        return (scores[:, 0] > 0).astype(np.int64)
    return np.asarray(votes(scores, n_classes).argmax(axis=1))


def predicted(model: Model, X: Matrix, threads: int = 1, rough: bool = False) -> NDArray[Any]:
    return model.classes[winners(model.scores(X, threads, rough), len(model.classes))]
