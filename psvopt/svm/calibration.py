"""Fitting a model's probabilities to the scores of rows that were held out."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit, log_softmax

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.data.class_pairs import pairs_of
from psvopt.data.training_sets import TrainingSet
from psvopt.data.weights import row_weights
from psvopt.proofs.margins.models import Model
from psvopt.svm.fitting import train_model
from psvopt.svm.prediction import scores
from psvopt.svm.probabilities import coupled, log_odds, of_pairs, pieces
from psvopt.svm.training import Trainer

FOLDS = 5
_SMOOTHING = 0.5  # rows of each class that count for the other, as in Jeffreys' prior
# The precision of a prior, by which the outer slopes lie within about 1 of the middle one.
_PRIOR = np.array([[1, -1, 0, 0], [-1, 2, -1, 0], [0, -1, 1, 0], [0, 0, 0, 0]]) + 1e-8 * np.eye(4)
_POWER_PRIOR = 3.0  # the precision of its prior around 1
_MIN_SLOPE = 1e-3  # so that a higher score always means a higher probability
_MAX_STEPS = 60
_CELLS_FOR_POWER = 2**22  # of the scores; one number needs no more


def calibrated(
    model: Model,
    data: TrainingSet,
    X: Matrix,
    trainer: Trainer,
    progress: Callable[[float], object],
) -> Model:
    """`model` was trained on `data`, whose rows were given as `X`.

    The folds are stratified, and always the same. A class's only row is never held out.
    `progress` is given the number of fits that are done.
    """
    count = X.shape[0]
    rows = np.random.default_rng(0).permutation(count if data.used is None else data.used)
    rows = rows[np.argsort(data.samples.codes[rows], kind="stable")]
    codes = np.searchsorted(data.present, data.samples.codes[rows])
    folds, is_alone = np.arange(len(rows)) % FOLDS, np.bincount(codes)[codes] == 1
    found, trainer = np.zeros((len(rows), len(model.pairs))), replace(trainer, polishes=False)
    for fold in range(min(FOLDS, len(rows))):
        kept = np.ones(count) if data.weights is None else data.weights.copy()
        kept[rows[(folds == fold) & ~is_alone]] = 0
        rest = replace(data, weights=kept)
        own = train_model(model.loss, rest, model.classes, model.C, trainer, model)
        found[folds == fold] = of_pairs(own, scores(own, X[rows[folds == fold]], trainer.threads))
        progress(fold + 1)
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    if (by_class := row_weights(data.samples, None, data.class_weight)) is not None:
        weights /= by_class[rows]  # they move the boundary, but make no class more frequent
    weights /= weights.max()
    sigmoids, power = _fitted(found, codes, weights * weights.sum() / (weights @ weights))
    return replace(model, sigmoids=sigmoids, power=power)


def _fitted(scores: Floats, codes: Ints, weights: Floats) -> tuple[Floats, float]:
    """The sigmoids and the power with the least log loss."""
    sizes = np.bincount(codes)
    first, second = pairs_of(len(sizes))
    rows, pairs = np.nonzero((codes[:, None] == first) | (codes[:, None] == second))
    doubts = (_SMOOTHING / (sizes + 2 * _SMOOTHING))[codes[rows]]
    targets = np.where(codes[rows] == first[pairs], 1 - doubts, doubts)
    sigmoids, unseen = _logistic(scores[rows, pairs], pairs, targets, weights[rows])
    if len(sizes) == 2:
        return sigmoids, 1.0
    step = scores.size // _CELLS_FOR_POWER + 1
    odds, is_used = log_odds(scores[::step], sigmoids), rows % step == 0
    odds[rows[is_used] // step, pairs[is_used]] = unseen[is_used]  # or a tiny class seems easy
    logs, codes, weights = coupled(odds, len(sizes)), codes[::step], weights[::step]

    def loss(power: float) -> float:
        own = log_softmax(power * logs, axis=1)[np.arange(len(codes)), codes]
        return float(_POWER_PRIOR * (power - 1) ** 2 / 2 - weights @ own)

    return sigmoids, float(minimize_scalar(loss, bounds=(0.25, 4)).x)


def _logistic(
    scores: Floats, pairs: Ints, targets: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Newton's method for all pairs at once. A slope that falls below its floor is held there.

    Also returns each score's log odds if it had been left out, as one more step estimates them.
    """
    terms, sigmoids = pieces(scores), np.zeros((pairs.max() + 1, 4))
    is_free = np.ones(sigmoids.shape, bool)

    def odds_of(trial: Floats) -> Floats:
        return np.asarray(sum(map(np.multiply, terms, trial.T.take(pairs, axis=1))))

    def losses(trial: Floats) -> Floats:
        odds = odds_of(trial)
        fit = np.bincount(pairs, weights * ((1 - targets) * odds - log_expit(odds)))
        return np.asarray(fit + (trial @ _PRIOR * trial).sum(axis=1) / 2)

    for _ in range(_MAX_STEPS):
        shares = expit(odds := odds_of(sigmoids))
        errors, curves = weights * (shares - targets), weights * shares * (1 - shares)
        gradients = np.transpose([np.bincount(pairs, errors * it) for it in terms])
        gradients += sigmoids @ _PRIOR
        sums = [[np.bincount(pairs, curves * one * other) for one in terms] for other in terms]
        is_used = is_free[:, None] & is_free[..., None]
        hessians = np.where(is_used, np.transpose(sums) + _PRIOR, np.eye(4))
        inverses = np.linalg.inv(hessians) * is_used
        steps = np.einsum("pij,pj->pi", inverses, gradients)
        if (gains := (steps * gradients).sum(axis=1)).max() < 1e-6:
            if not (is_low := (sigmoids < _MIN_SLOPE) & [True, True, True, False]).any():
                break
            sigmoids[is_low], is_free[is_low] = _MIN_SLOPE, False
            continue
        before = losses(sigmoids)
        while (is_long := (losses(sigmoids - steps) > before) & (gains > 1e-9)).any():
            steps[is_long] /= 2
            gains[is_long] /= 2
        sigmoids -= steps
    spreads = sum(inverses[pairs, i, j] * terms[i] * terms[j] for i, j in np.ndindex(4, 4))
    return sigmoids, odds + errors * spreads / np.maximum(1 - curves * spreads, 0.1)
