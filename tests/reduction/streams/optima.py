"""Noisy data, and how far from its optimum the SVM of a summary is."""

from itertools import combinations

import numpy as np

from psvopt.proofs.margins.dual import Dual
from psvopt.svm.linear.training import train


def noisy(name, n, seed=0):
    """Three features. Returns the rows, their labels and a C that suits them."""
    rng = np.random.default_rng(seed)
    X, y, C = rng.standard_normal((n, 3)), rng.choice([-1, 1], n), 1.0
    if name in ("rare", "hidden"):  # a hidden class lies within the other, so that w = 0
        y = np.where(rng.random(n) < 0.05, 1, -1)
    if name == "three classes":
        y = rng.integers(3, size=n)
        return X + 2 * np.eye(3)[y], np.array(["a", "b", "c"])[y], C
    X[:, 0] += y * {"separable": 6.5, "hidden": 0.2, "rare": 1.5}.get(name, 1)
    if name == "ties":
        X = np.column_stack([X.round(), X[:, 0].round()])
    if name == "raw":
        X[:, 1] += y / 2
        X = np.column_stack([X * [1e6, 1e-6, 1e3] + [0, 0, 1.7e9], np.full(n, 7.0)])
    if name == "heavy tails":
        X[:, 1:] = rng.standard_t(2, (n, 2))
    return X, y, C


def whole_numbers(n):
    """One feature. The first rows are the same whatever `n`."""
    noise = np.random.default_rng(0).standard_normal(n)
    y = np.arange(n) % 2
    return (20 * (noise + 2 * y)).round()[:, None], y


def excess(X, y, kept_X, kept_y, kept_weights, C=1.0, weights=1.0):
    """The worst relative excess, on all rows, of the objective of the SVM of the kept rows."""
    kept_X, kept_y, worst = np.asarray(kept_X, float), np.asarray(kept_y), 0.0
    origin, costs = X[0], C * weights * np.ones(len(y))
    for pair in combinations(np.unique(y[costs > 0]), 2):
        own, kept = np.isin(y, pair) & (costs > 0), np.isin(kept_y, pair)
        signs, kept_signs = (np.where(it == pair[1], 1, -1) for it in (y[own], kept_y[kept]))
        best = train(X[own] - origin, Dual(signs, costs[own]))
        found = train(kept_X[kept] - origin, Dual(kept_signs, C * np.asarray(kept_weights)[kept]))
        slack = np.maximum(1 - signs * found.scores(X[own] - origin), 0)
        objective = found.normal @ found.normal / 2 + costs[own] @ slack
        worst = max(worst, objective / best.objective - 1)
    return worst
