"""Soft-margin problems, some rich in ties, and their optima by Clarabel."""

import numpy as np

import psvopt
from psvopt import formulations


def tied(seed, classes=2):
    """Rows on a coarse grid, with copies, and whole weights for every other seed."""
    rng = np.random.default_rng(seed)
    count, width = rng.integers(classes + 2, 40), rng.integers(1, 5)
    y = np.append(np.arange(classes), rng.integers(classes, size=count - classes))
    X = rng.integers(3, size=(count, width)) + rng.integers(3) * np.eye(classes, width)[y]
    weights = rng.integers(1, 4, count) if seed % 2 else np.ones(count)
    return X, y, 1.0 * weights, float(rng.choice([0.01, 0.25, 1, 100]))


def overlap(count, width, seed=0):
    rng = np.random.default_rng(seed)
    signs, X = rng.choice([-1, 1], count), rng.standard_normal((count, width))
    X[:, 0] += signs
    return X, signs


def optimum(X, y, penalties):
    result = psvopt.solve(formulations.soft_margin(X, y, penalties), "clarabel")
    return result["w"], result["b"], result.objective


def objective(X, signs, penalties, w, b):
    return w @ w / 2 + (penalties * np.maximum(1 - signs * (X @ w + b), 0)).sum()
