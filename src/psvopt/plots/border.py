"""The SVM that a picture shows: that of the kept rows of two classes."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from psvopt import formulations, training
from psvopt.arrays import Floats, Ints
from psvopt.reduction.names import PROVED_METHODS
from psvopt.reduction.result import Reduction, Subject
from psvopt.samples import Samples
from psvopt.solving.solve import solve

_MOST_ROWS = 20_000  # beyond these, training would take far longer than drawing
_MOST_CELLS = 2_000_000
_SECONDS = 20.0
_ON_THE_MARGIN = 1 + 1e-5


@dataclass(frozen=True)
class Border:
    """`scores` is 0 on the border and 1 or -1 on the margin. A curved border has no `normal`."""

    labels: tuple[Any, Any]
    scores: Callable[[Floats], Floats]
    normal: Floats | None
    support: Ints  # positions among the kept rows


def border_of(reduction: Reduction, subject: Subject, kept: Samples) -> Border | None:
    """`kept` holds the kept rows, and then the made-up ones."""
    if subject.kernel is None or len(np.unique(kept.codes)) < 2:
        return None
    first, second = _nearest_classes(kept)
    rows = np.flatnonzero((kept.codes == first) | (kept.codes == second))
    X, signs = kept.X[rows], np.where(kept.codes[rows] == second, 1, -1)
    if len(X) > _MOST_ROWS or X.size > _MOST_CELLS:
        return None
    labels, weights = (kept.classes[first], kept.classes[second]), np.ones(len(kept.X))
    if subject.weights is not None:
        weights[: len(reduction.indices)] = subject.weights[reduction.indices]
    is_hard = reduction.lossless or reduction.method in PROVED_METHODS
    if subject.kernel.name == "linear":
        return _straight(labels, X, signs, rows, None if is_hard else subject.C * weights[rows])
    if is_hard:
        return None
    machine = training.fit(subject.kernel, X, signs, subject.C, weights[rows])
    return Border(labels, machine.scores, None, rows[machine.support])


def _nearest_classes(kept: Samples) -> tuple[int, int]:
    means = {code: kept.X[kept.codes == code].mean(axis=0) for code in np.unique(kept.codes)}
    return min(combinations(means, 2), key=lambda two: abs(means[two[0]] - means[two[1]]).sum())


def _straight(
    labels: tuple[Any, Any], X: Floats, signs: Ints, positions: Ints, penalties: Floats | None
) -> Border | None:
    """As a QP, with a time limit: on unscaled rows, a linear `SVC` can run for hours."""
    origin = X.mean(axis=0)
    # The normal lies in the span of the rows, which for wide data is far smaller.
    basis = np.linalg.qr((X - origin).T)[0] if len(X) < X.shape[1] else np.eye(X.shape[1])
    rows = (X - origin) @ basis
    problem = (
        formulations.hard_margin(rows, signs)
        if penalties is None
        else formulations.soft_margin(rows, signs, penalties)
    )
    result = solve(problem, time_limit=_SECONDS)
    if result.objective is None:
        return None
    normal, intercept = basis @ result["w"], result["b"]

    def scores(points: Floats) -> Floats:
        return (points - origin) @ normal + intercept

    return Border(labels, scores, normal, positions[signs * scores(X) <= _ON_THE_MARGIN])
