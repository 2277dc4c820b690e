"""One-against-one classifiers as one, laid out as in scikit-learn's `SVC`."""

from itertools import combinations

import numpy as np

from psvopt._base.arrays import Floats, Ints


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


def by_rival(coefficients: Floats, codes: Ints, n_classes: int) -> Floats:
    """From a column for each pair to `dual_coef_`, which has a row for each rival of a vector."""
    packed = np.zeros((n_classes - 1, len(codes)))
    pairs = combinations(range(n_classes), 2)
    for column, (first, second) in zip(coefficients.T, pairs, strict=True):
        packed[second - 1, codes == first] = column[codes == first]
        packed[first, codes == second] = column[codes == second]
    return packed
