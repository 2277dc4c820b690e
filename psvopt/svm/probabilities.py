"""From a classifier's scores to the probabilities of its classes.

Each pair's score goes through a sigmoid (Platt, 1999), whose slope may change at the two margins.
The pairs are coupled by the second method of Wu, Lin and Weng (2004). That leaves many classes too
evenly matched, so the result is raised to a fitted power, which is temperature scaling.
"""

import numpy as np
from scipy.special import expit, log_expit, log_softmax

from psvopt._base.arrays import Floats, slices
from psvopt.data.class_pairs import pairs_of
from psvopt.proofs.margins.models import Model

_MIN_SHARE = 1e-7  # of a class in a pair, which keeps the coupling's system regular
_CELLS_AT_ONCE = 2**20


def log_probabilities(model: Model, scores: Floats) -> Floats:
    """A column for each class, from those of the model's machines."""
    assert model.sigmoids is not None
    odds = log_odds(of_pairs(model, scores), model.sigmoids)
    return np.asarray(log_softmax(model.power * coupled(odds, len(model.classes)), axis=1))


def of_pairs(model: Model, scores: Floats) -> Floats:
    """Positive for each pair's first class."""
    if model.is_pairwise:
        return -scores if len(model.classes) == 2 else scores
    first, second = pairs_of(len(model.classes))
    return (scores[:, first] - scores[:, second]) / 2


def pieces(scores: Floats) -> list[Floats]:
    """What each of a sigmoid's three slopes and its intercept multiplies."""
    inner = scores.clip(-1, 1)
    return [np.minimum(scores + 1, 0), inner, np.maximum(scores - 1, 0), np.ones(scores.shape)]


def log_odds(scores: Floats, sigmoids: Floats) -> Floats:
    return np.asarray(sum(map(np.multiply, pieces(scores), sigmoids.T)))


def coupled(odds: Floats, count: int) -> Floats:
    """The logarithms of the probabilities that agree best with each pair's log odds."""
    if count == 2:
        return np.asarray(log_expit(odds * [1, -1]))
    (first, second), found = pairs_of(count), np.empty((len(odds), count))
    for part in slices(len(odds), _CELLS_AT_ONCE // count**2 + 1):
        wins = np.zeros((len(odds[part]), count, count))
        wins[:, first, second] = expit(odds[part]).clip(_MIN_SHARE, 1 - _MIN_SHARE)
        wins[:, second, first] = 1 - wins[:, first, second]
        # With 1 added to each entry, the solution is a multiple of the minimum whose sum is 1.
        system = 1 - wins * wins.transpose(0, 2, 1)
        system[:, range(count), range(count)] += np.square(wins).sum(axis=1)
        found[part] = np.linalg.solve(system, np.ones((count, 1)))[..., 0]
    return np.asarray(np.log(np.maximum(found, _MIN_SHARE**2)))
