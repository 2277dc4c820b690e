"""The SVM that a picture shows: that of the kept rows of two classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt.data.class_pairs import class_pair
from psvopt.data.samples import Samples
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.reduction.names import PROVED_METHODS
from psvopt.reduction.result import Reduction, Subject
from psvopt.solving.caller import Deadline
from psvopt.svm.training import Trainer

_MAX_ROWS = 20_000  # beyond these, training would take far longer than drawing
_MAX_CELLS = 2_000_000
_TIME_LIMIT = 20.0
_ON_THE_MARGIN = 1 + 1e-5


@dataclass(frozen=True)
class Border:
    """`scores` is 0 on the border and 1 or -1 on the margin. A curved border has no `normal`."""

    labels: tuple[Any, Any]
    scores: Callable[[Floats], Floats]
    normal: Floats | None
    support: Ints  # positions among the kept rows

    def is_inside(self, samples: Samples) -> Mask:
        """Which rows of its two classes lie inside their margin, or on the wrong side."""
        first, second = (samples.codes == samples.classes.index(it) for it in self.labels)
        scores = self.scores(samples.X)
        return np.asarray((first & (scores > -1)) | (second & (scores < 1)))


def border_of(reduction: Reduction, subject: Subject, kept: Samples) -> Border | None:
    """`kept` holds the kept rows, and then the made-up ones."""
    if subject.kernel is None or len(np.unique(kept.codes)) < 2:
        return None
    pair = class_pair(kept, _nearest_classes(kept))
    if len(pair.X) > _MAX_ROWS or pair.X.size > _MAX_CELLS:
        return None
    kernel, is_hard = subject.kernel, reduction.lossless or reduction.method in PROVED_METHODS
    if is_hard and kernel.name not in ("linear", "poly"):
        return None
    penalties = None if is_hard else subject.C * reduction.weights[pair.numbers]
    trainer = replace(Trainer.suited_to(kernel, pair.X), deadline=Deadline.after(_TIME_LIMIT))
    try:
        machine = trainer.train(pair.X, Dual(pair.signs, penalties))
    except (UnprovedError, InputError):
        return None
    is_support = pair.signs * machine.scores(pair.X) <= _ON_THE_MARGIN
    is_support[machine.support] = True
    normal = machine.normal if kernel.name == "linear" else None
    return Border(pair.labels, machine.scores, normal, pair.numbers[is_support])


def _nearest_classes(kept: Samples) -> tuple[int, int]:
    means = {code: kept.X[kept.codes == code].mean(axis=0) for code in np.unique(kept.codes)}
    return min(combinations(means, 2), key=lambda two: abs(means[two[0]] - means[two[1]]).sum())
