"""An SVM of any number of classes, one against one, and the check of all its gaps."""

from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, dense
from psvopt.data.class_pairs import ClassPair
from psvopt.data.kernels import Kernel
from psvopt.data.training_sets import TrainingSet, training_set
from psvopt.errors import InputError
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import Gap, measure
from psvopt.proofs.margins.machine import Machine


class Scaling(NamedTuple):
    """The SVM was trained on ``(X - center) / scale``."""

    center: Floats
    scale: Floats

    def of(self, X: Matrix) -> Matrix:
        if not sparse.issparse(X) or self.center.any():
            return (dense(X) - self.center) / self.scale
        rows = sparse.csr_array(X, dtype=float, copy=True)
        rows.data /= self.scale[rows.indices]
        return rows


@dataclass(frozen=True)
class Model:
    """Its arrays are laid out as those of scikit-learn's `SVC`, signs included.

    So the support vectors are grouped by class, `coefficients` has a row for each rival of a
    vector's class, and whatever is given for each pair follows the order of `pairs`.
    """

    kernel: Kernel
    C: float | None
    class_weight: Any
    tol: float
    classes: NDArray[Any]
    n_features: int
    support: Ints  # positions among the training rows
    counts: Ints  # of each class's support vectors
    vectors: Matrix  # it has no rows for a precomputed kernel
    coefficients: Floats
    intercepts: Floats
    objectives: Floats
    gaps: Floats
    normals: Floats | None = None
    remainders: Floats | None = None  # further digits of the coefficients
    weights: Floats | None = None  # of the support vectors
    scaling: Scaling | None = None
    feature_names: tuple[str, ...] | None = None
    table: dict[str, Any] | None = None  # how a command read the training file

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return _pairs(len(self.classes))

    def machine(self, k: int) -> Machine:
        """Of the pair k, with its support vectors' positions among all the training rows."""
        places, sign = self.places(k), orientation(self.classes)
        normal = None if self.normals is None else sign * self.normals[k]
        return Machine(
            self.kernel,
            self.support[places],
            np.zeros(self.n_features),
            self.vectors[places if normal is None and self.vectors.shape[0] else places[:0]],
            sign * self._column(self.coefficients, k)[places],
            sign * float(self.intercepts[k]),
            normal,
            None if self.remainders is None else sign * self._column(self.remainders, k)[places],
        )

    def places(self, k: int) -> Ints:
        """Where the support vectors of the pair k stand among all, in the order of their rows."""
        is_used = self._column(self.coefficients, k) != 0
        if self.remainders is not None:
            is_used |= self._column(self.remainders, k) != 0
        places = np.flatnonzero(is_used)
        return places[np.argsort(self.support[places], kind="stable")]

    def verify(self, X: Any, y: Any, sample_weight: Any = None, threads: int = 1) -> Verdict:
        """Whether the model is optimal for these rows, to its `tol`, in every pair of classes."""
        gaps = self.measure(X, y, sample_weight, threads)
        for (first, second), gap in zip(self.pairs, gaps, strict=True):
            if not (verdict := gap.verdict(self.tol)):
                names = " and ".join(map(repr, self.classes[[first, second]].tolist()))
                return replace(verdict, reason=f"for the classes {names}, {verdict.reason}")
        return Verdict(True, residual=max(gap.relative for gap in gaps))

    def measure(self, X: Any, y: Any, sample_weight: Any = None, threads: int = 1) -> list[Gap]:
        """The gap of each pair of classes. The rows are those of the training, in their order."""
        data = training_set(X, y, sample_weight, self.class_weight)
        try:
            data = self._as_trained(data)
            kernel, data = data.ready_for(self.kernel)
            return [self._gap(k, data, kernel, threads) for k in range(len(self.pairs))]
        except Refusal as refusal:
            return [Gap(np.inf, -np.inf, np.inf, refusal.verdict.reason)] * len(self.pairs)

    def _as_trained(self, data: TrainingSet) -> TrainingSet:
        samples = data.samples
        if samples.X.shape[1] != self.n_features:
            raise Refusal(f"the model has {self.n_features:,} features, not {samples.X.shape[1]:,}")
        if [samples.classes[code] for code in data.present] != list(self.classes):
            raise Refusal("these rows have other classes than the model")
        return replace(data, samples=replace(samples, X=self.scaled(samples.X)))

    def _gap(self, k: int, data: TrainingSet, kernel: Kernel, threads: int) -> Gap:
        pair, machine = data.pair(*self.pairs[k]), self.machine(k)
        if not np.isin(machine.support, pair.numbers).all():
            raise Refusal("the support vectors are not those of these rows")
        machine = within(pair, machine)
        if self.kernel.name == "precomputed":
            vectors = pair.X[machine.support]
            machine = replace(machine, kernel=kernel, origin=np.zeros(1), vectors=vectors)
        return measure(
            machine, pair.X, Dual(pair.signs, data.penalties(pair, self.C)), threads, self.tol
        )

    def scaled(self, X: Matrix) -> Matrix:
        if X.shape[1] != self.n_features:
            raise InputError(f"the model has {self.n_features:,} features, not {X.shape[1]:,}")
        return X if self.scaling is None else self.scaling.of(X)

    def of_class(self, code: int) -> slice:
        start = int(self.counts[:code].sum())
        return slice(start, start + int(self.counts[code]))

    def _column(self, packed: Floats, k: int) -> Floats:
        """For each support vector, its entry in the pair k."""
        (first, second), column = self.pairs[k], np.zeros(packed.shape[1])
        for own, row in ((self.of_class(first), second - 1), (self.of_class(second), first)):
            column[own] = packed[row, own]
        return column


@cache
def _pairs(count: int) -> list[tuple[int, int]]:
    return list(combinations(range(count), 2))


def orientation(classes: NDArray[Any]) -> int:
    """From a machine's scores, which are positive for the second class, to those of `SVC`."""
    return 1 if len(classes) == 2 else -1


def within(pair: ClassPair, machine: Machine) -> Machine:
    """With the support vectors' positions among the pair's rows, and without any that it lacks."""
    places = np.searchsorted(pair.numbers, machine.support)
    known = pair.numbers[np.minimum(places, len(pair.numbers) - 1)] == machine.support
    if known.all():
        return replace(machine, support=places)
    coefficients = machine.coefficients[known]
    return replace(machine, support=places[known], coefficients=coefficients, remainders=None)
