"""What a method is given: the rows, the kernel and the settings, all checked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.pickles import forward, migrated
from psvopt.data.chunks import subset
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples
from psvopt.reduction.settings import Settings
from psvopt.svm import training

forward(__name__)


@migrated("reduction:task")
@dataclass(frozen=True)
class Task:
    """The kernel is fitted, and every weight is above 0."""

    samples: Samples
    weights: Floats | None
    kernel: Kernel
    settings: Settings

    @property
    def C(self) -> float:
        return self.settings.middle_C

    def pairs(self) -> Iterator[ClassPair]:
        """Each pair of classes, with a report of progress after it."""
        done, total = 0, len(self.samples.codes) * (len(self.samples.classes) - 1)
        for pair in class_pairs(self.samples):
            yield pair
            done += len(pair.signs)
            self.settings.progress(done, total)

    def quiet(self) -> "Task":
        return replace(self, settings=self.settings.quiet())

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def train(self, pair: ClassPair, rows: Ints | slice = slice(None)) -> training.Machine:
        """The soft-margin SVM of some rows of a pair."""
        weights = self.weights_of(pair.numbers[rows])
        X, signs = pair.X[rows], pair.signs[rows]
        return training.fit(self.kernel, X, signs, self.C, weights, self.settings.threads)

    def on(self, rows: Ints) -> "Task":
        """The same for some of the rows, among the classes that they have."""
        return replace(self, samples=subset(self.samples, rows), weights=self.weights_of(rows))
