"""The SVM that a picture shows: that of the kept rows of two classes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.class_pairs import ClassPair, class_pair, first_rows
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction.names import PROVED_METHODS
from psvopt.reduction.result import Reduction, Subject
from psvopt.solving.caller import Deadline
from psvopt.svm import training
from psvopt.svm.quadratic import PairProblem

_MOST_ROWS = 20_000  # beyond these, training would take far longer than drawing
_MOST_CELLS = 2_000_000
_FEW_ROWS = 200  # to start from, where each row adds a column to the QP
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
    pair = class_pair(kept, _nearest_classes(kept))
    if len(pair.X) > _MOST_ROWS or pair.X.size > _MOST_CELLS:
        return None
    weights = np.ones(len(kept.X))
    if subject.weights is not None:
        weights[: len(reduction.indices)] = subject.weights[reduction.indices]
    kernel, weights = subject.kernel, weights[pair.numbers]
    if reduction.lossless or reduction.method in PROVED_METHODS:
        return _by_qp(pair, kernel, None) if kernel.name in ("linear", "poly") else None
    if kernel.name == "linear":  # on unscaled rows, a linear `SVC` can run for hours
        return _by_qp(pair, kernel, subject.C * weights)
    machine = training.fit(kernel, pair.X, pair.signs, subject.C, weights)
    return Border(pair.labels, machine.scores, None, pair.numbers[machine.support])


def _nearest_classes(kept: Samples) -> tuple[int, int]:
    means = {code: kept.X[kept.codes == code].mean(axis=0) for code in np.unique(kept.codes)}
    return min(combinations(means, 2), key=lambda two: abs(means[two[0]] - means[two[1]]).sum())


def _by_qp(pair: ClassPair, kernel: Kernel, penalties: Floats | None) -> Border | None:
    problem = PairProblem(pair, kernel, penalties, deadline=Deadline.after(_SECONDS))
    count = len(pair.X) if kernel.name == "linear" else _FEW_ROWS
    try:
        optimum = problem.solve(first_rows(pair.signs, count, np.random.default_rng(0)))
    except (UnprovedError, InputError):
        return None
    scores = partial(problem.scores, optimum)
    support = pair.numbers[pair.signs * scores(pair.X) <= _ON_THE_MARGIN]
    return Border(pair.labels, scores, optimum.normal, support)
