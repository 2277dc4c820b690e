"""What a method is given: the rows, the kernel and the parameters, all checked."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, slices
from psvopt._base.blas import one_blas_thread
from psvopt._base.threads import in_threads
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.reduction.settings import Settings, ignore_progress
from psvopt.svm import training

_ROWS_A_THREAD = 4096


@dataclass(frozen=True)
class Parameters:
    C: float
    rho: float
    theta: float
    k: int
    sample_size: int

    def __post_init__(self) -> None:
        _require("C", self.C, Real, 5e-324, np.finfo(float).max, "a positive, finite number")
        _require("rho", self.rho, Real, 0, 1, "a number from 0 to 1")
        _require("theta", self.theta, Real, 0, 180, "an angle from 0 to 180 degrees")
        _require("k", self.k, Integral, 1, np.inf, "a whole number from 1")
        _require("sample_size", self.sample_size, Integral, 2, np.inf, "a whole number from 2")


@dataclass(frozen=True)
class Task:
    """The kernel is fitted, and every weight is above 0."""

    samples: Samples
    weights: Floats | None
    kernel: Kernel
    parameters: Parameters
    settings: Settings

    def pairs(self) -> Iterator[ClassPair]:
        """Each pair of classes, with a report of progress after it."""
        done, total = 0, len(self.samples.X) * (len(self.samples.classes) - 1)
        for pair in class_pairs(self.samples):
            yield pair
            done += len(pair.X)
            self.settings.progress(done, total)

    def quiet(self) -> "Task":
        """Without the report of progress, which is over when a result is kept or pickled."""
        return replace(self, settings=replace(self.settings, progress=ignore_progress))

    def weights_of(self, rows: Ints) -> Floats:
        return np.ones(len(rows)) if self.weights is None else self.weights[rows]

    def train(self, pair: ClassPair, rows: Ints | slice = slice(None)) -> training.Machine:
        """The soft-margin SVM of some rows of a pair."""
        weights = self.weights_of(pair.numbers[rows])
        return training.fit(self.kernel, pair.X[rows], pair.signs[rows], self.parameters.C, weights)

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


def _require(name: str, value: Any, kind: type, least: float, most: float, wanted: str) -> None:
    number: Any = value
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= number <= most:
        raise InputError(f"{name} must be {wanted}, not {value!r}")
