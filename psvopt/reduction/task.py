"""What a method is given: the rows, the kernel and the settings, all checked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, slices
from psvopt._base.blas import one_blas_thread
from psvopt._base.threads import in_threads
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples
from psvopt.reduction.settings import Settings
from psvopt.svm import training

_ROWS_A_THREAD = 4096
Parameters = Settings  # released pickles hold a part of the settings under this name


@dataclass(frozen=True)
class Task:
    """The kernel is fitted, and every weight is above 0."""

    samples: Samples
    weights: Floats | None
    kernel: Kernel
    settings: Settings

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "parameters" in state:
            state["settings"] = replace(state["settings"], **vars(state.pop("parameters")))
        vars(self).update(state)

    @property
    def parameters(self) -> Any:
        return self.settings

    @property
    def C(self) -> float:
        """The one C, or the geometric middle of a range."""
        low, high = self.settings.C_range
        return low if low == high else low**0.5 * high**0.5

    def pairs(self) -> Iterator[ClassPair]:
        """Each pair of classes, with a report of progress after it."""
        done, total = 0, len(self.samples.X) * (len(self.samples.classes) - 1)
        for pair in class_pairs(self.samples):
            yield pair
            done += len(pair.X)
            self.settings.progress(done, total)

    def quiet(self) -> "Task":
        return replace(self, settings=self.settings.quiet())

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def train(self, pair: ClassPair, rows: Ints | slice = slice(None)) -> training.Machine:
        """The soft-margin SVM of some rows of a pair."""
        weights = self.weights_of(pair.numbers[rows])
        return training.fit(self.kernel, pair.X[rows], pair.signs[rows], self.C, weights)

    def scores(self, machine: training.Machine, X: Floats, rough: bool = False) -> Floats:
        """`machine.scores` on all threads, but not with a user's function, which may mind that."""
        if callable(self.kernel.name) or len(X) <= _ROWS_A_THREAD:
            return machine.scores(X, rough)
        parts, threads = slices(len(X), _ROWS_A_THREAD), self.settings.threads
        with one_blas_thread():
            found = in_threads(lambda part: machine.scores(X[part], rough), parts, threads)
        return np.concatenate(found)

    def on(self, rows: Ints) -> "Task":
        """The same for some of the rows, among the classes that they have."""
        present, codes = np.unique(self.samples.codes[rows], return_inverse=True)
        classes = tuple(self.samples.classes[code] for code in present)
        samples = Samples(self.samples.X[rows], codes, classes)
        return replace(self, samples=samples, weights=self.weights_of(rows))
