"""The data that the benchmarks reduce."""

import numpy as np


def slab(n, d, seed=0):
    """Uniform on the unit cube, cut in half by a plane: no margin, and few PSVs."""
    X = np.random.default_rng(seed).random((n, d))
    return X, np.where(X.sum(axis=1) > d / 2, 1, -1)


def blobs(n, d, seed=0):
    """Two round clouds, far apart: the PSVs are much of each hull."""
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(n, d)), rng.choice([-1, 1], n)
    X[:, 0] += 6.5 * y
    return X, y


def halfspaces(n, d, seed=0):
    """``A x <= b``, with the origin inside. Few of the rows are facets."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, d)), rng.uniform(1, 2, n)


def shuttle(folder):
    """Classes 1 and 5 of Statlog Shuttle."""
    table = np.loadtxt(folder / "classification" / "shuttle.trn.gz")
    table = table[np.isin(table[:, -1], (1, 5))]
    return table[:, :-1], np.where(table[:, -1] == 5, 1, -1)
