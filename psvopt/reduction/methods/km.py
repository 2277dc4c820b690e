"""The method `km`, of Barros de Almeida et al.: centroids replace clusters of one class."""

from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.duplicates import first_copies
from psvopt.data.kernels import Lookup
from psvopt.errors import InputError
from psvopt.reduction.methods.rulings import Rule, Rulings
from psvopt.reduction.result import Choice
from psvopt.reduction.task import Task

_PURE = Rule(False, "its cluster holds one class only, and a centroid stands for it")
_MIXED = Rule(True, "its cluster holds more than one class")


def choose(task: Task) -> Choice:
    if isinstance(task.kernel.name, Lookup):
        raise InputError(
            "km makes up rows, for which a precomputed kernel has no values: "
            "pass the features, or use another method"
        )
    samples, clusters = task.samples, _clusters(task)
    rulings = Rulings("km", (_PURE, _MIXED), len(samples.X))
    centroids, labels, totals = [], [], []
    order = np.argsort(clusters, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1):
        codes = samples.codes[rows]
        if (codes == codes[0]).all():
            weights = task.weights_of(rows)
            centroids.append(np.average(samples.X[rows], axis=0, weights=weights))
            totals.append(weights.sum())
            labels.append(samples.classes[codes[0]])
        else:
            rulings.apply(_MIXED, rows)
    choice, made_up = rulings.choice(), (np.array(centroids), tuple(labels)) if labels else None
    weights = np.append(task.weights_of(choice.indices), totals)
    return replace(choice, made_up=made_up, weights=weights)


def _clusters(task: Task) -> Ints:
    """By k-means on the features, whatever the kernel, from one random start."""
    from sklearn.cluster import KMeans

    X, k = task.samples.X, task.settings.k
    if len(np.unique(first_copies(X[: 10 * k]))) <= k:
        first = first_copies(X)
        if len(np.unique(first)) <= k:
            return first
    means = KMeans(k, init="random", n_init=1, random_state=task.settings.random_state % 2**32)
    return np.asarray(means.fit(X, sample_weight=task.weights).labels_)
