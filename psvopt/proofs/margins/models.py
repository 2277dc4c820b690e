"""A trained SVM of one or more machines, and the check of all their gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations, starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, as_floats, dense
from psvopt.data.kernels import Kernel
from psvopt.data.samples import along_rows
from psvopt.data.training_sets import TrainingSet, training_set, without_classes
from psvopt.errors import InputError
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import Gap, measure
from psvopt.proofs.margins.losses import Loss
from psvopt.proofs.margins.machine import Machine

_HINGE = Loss()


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
    vector's class, and whatever is given for each pair follows the order of `pairs`. If the
    machines are not pairwise, `coefficients` has a row for each. Only a classifier has `classes`.
    """

    kernel: Kernel
    C: float | None
    class_weight: Any
    tol: float
    classes: NDArray[Any]
    n_features: int
    support: Ints  # positions among the training rows
    counts: Ints  # of each class's support vectors
    vectors: Matrix  # it has no rows for a precomputed kernel, and need have none beside normals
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
    loss: Loss = _HINGE
    sigmoids: Floats | None = None  # with the power, they turn scores into probabilities
    power: float = 1.0
    fill: Floats | None = None  # for each feature, what stands in for NaN before the scaling

    @property
    def is_pairwise(self) -> bool:
        return self.loss.is_pairwise(len(self.classes))

    @property
    def lacks_vectors(self) -> bool:
        return self.kernel.name == "linear" and self.vectors.shape[0] < len(self.support)

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return _pairs(len(self.classes))

    def machine(self, k: int) -> Machine:
        """With its support vectors' positions among all the training rows."""
        places, sign = self.places(k), orientation(self.classes) if self.is_pairwise else 1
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
        """Where the support vectors of machine k stand among all, in the order of their rows."""
        is_used = self._column(self.coefficients, k) != 0
        if self.remainders is not None:
            is_used |= self._column(self.remainders, k) != 0
        places = np.flatnonzero(is_used)
        return places[np.argsort(self.support[places], kind="stable")]

    def classes_of(self, k: int) -> list[Any]:
        """The two that machine k parts, or the one that it parts from the rest, or none."""
        own: Any = list(self.pairs[k]) if self.is_pairwise else slice(k, k + 1)
        return list(self.classes[own].tolist())

    def verify(self, X: Any, y: Any, sample_weight: Any = None, threads: int = 1) -> Verdict:
        """Whether every machine is optimal for these rows and has its stated figures, to `tol`."""
        gaps = self.measure(X, y, sample_weight, threads)
        for k, gap in enumerate(gaps):
            if not (verdict := gap.verdict(self.tol) and self._as_stated(k, gap)):
                names = " and ".join(map(repr, self.classes_of(k)))
                scope = f"for the class{'es' * self.is_pairwise} {names}, " if names else ""
                return replace(verdict, reason=scope + verdict.reason)
        return Verdict(True, residual=max(gap.relative for gap in gaps))

    def measure(self, X: Any, y: Any, sample_weight: Any = None, threads: int = 1) -> list[Gap]:
        """The gap of each machine. The rows are those of the training, in their order."""
        y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
        try:
            kernel, data = self._as_trained(X, y, sample_weight).ready_for(self.kernel)
            problems = enumerate(self._problems(data))
            return [self._gap(k, *problem, kernel, threads) for k, problem in problems]
        except Refusal as refusal:
            return [Gap(np.inf, -np.inf, np.inf, refusal.verdict.reason)] * len(self.intercepts)

    def _as_stated(self, k: int, gap: Gap) -> Verdict:
        """Two objectives within `tol` of the optimum are within twice that of each other."""
        objective, stated, reason = self.objectives[k], self.gaps[k], ""
        if not abs(objective - gap.objective) <= 2 * self.tol * abs(gap.objective):
            reason = f"the objective is {gap.objective:.10g}, but the model states {objective:.10g}"
        elif stated < 0 or stated > self.tol:  # NaN states nothing, as the first release did not
            reason = f"the gap is {gap.relative:.2g}, but the model states {stated:.2g}"
        return Verdict(not reason, reason, gap.relative)

    def _as_trained(self, X: Any, y: Any, sample_weight: Any) -> TrainingSet:
        if self.fill is not None and np.shape(X)[1:] == self.fill.shape:
            X = filled(X if sparse.issparse(X) else as_floats(X, "X"), self.fill)
        if self.loss.task == "classify":
            data = training_set(X, y, sample_weight, self.class_weight)
            if [data.samples.classes[code] for code in data.present] != list(self.classes):
                raise Refusal("these rows have other classes than the model")
        elif self.loss.task == "regress" and y is None:
            raise InputError("a regression is checked against its targets, but y is None")
        else:
            data = without_classes(X, y if self.loss.task == "regress" else None, sample_weight)
        samples = data.samples
        if samples.X.shape[1] != self.n_features:
            raise Refusal(f"the model has {self.n_features:,} features, not {samples.X.shape[1]:,}")
        return replace(data, samples=replace(samples, X=self.scaled(samples.X)))

    def _problems(self, data: TrainingSet) -> Iterator[tuple[Ints, Matrix, Dual]]:
        """For each machine, the numbers of its rows, those rows, and their dual."""
        if self.is_pairwise:
            for pair in starmap(data.pair, self.pairs):
                yield pair.numbers, pair.X, Dual(pair.signs, data.penalties(pair, self.C))
            return
        X, used = data.samples.X, data.used
        numbers, X = (np.arange(X.shape[0]), X) if used is None else (used, X[used])
        yield from ((numbers, X, dual) for dual in self.loss.duals(data, self.C))

    def _gap(
        self, k: int, numbers: Ints, X: Matrix, dual: Dual, kernel: Kernel, threads: int
    ) -> Gap:
        machine = self.machine(k)
        if not np.isin(machine.support, numbers).all():
            raise Refusal("the support vectors are not those of these rows")
        machine = within(numbers, machine)
        if self.kernel.name == "precomputed":
            vectors = X[machine.support]
            machine = replace(machine, kernel=kernel, origin=np.zeros(1), vectors=vectors)
        if self.loss.task == "regress":
            machine = _by_entry(machine, len(numbers))
        return measure(machine, X, dual, threads, self.tol)

    def scaled(self, X: Matrix) -> Matrix:
        if X.shape[1] != self.n_features:
            raise InputError(f"the model has {self.n_features:,} features, not {X.shape[1]:,}")
        X = X if self.fill is None else filled(X, self.fill)
        return X if self.scaling is None else self.scaling.of(X)

    def of_class(self, code: int) -> slice:
        start = int(self.counts[:code].sum())
        return slice(start, start + int(self.counts[code]))

    def _column(self, packed: Floats, k: int) -> Floats:
        """For each support vector, its entry in machine k."""
        if not self.is_pairwise:
            return np.asarray(packed[k])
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


def filled(X: Matrix, values: Floats) -> Matrix:
    """With each NaN replaced by its column's value."""
    if not sparse.issparse(X):
        return np.where(np.isnan(X), values, X)
    rows = sparse.csr_array(X, dtype=float, copy=True)
    rows.data = np.where(np.isnan(rows.data), values[rows.indices], rows.data)
    return rows


def _by_entry(machine: Machine, count: int) -> Machine:
    """In a regression's dual, a row's negative multiplier stands `count` places further on."""
    entries = machine.support + count * (machine.coefficients < 0)
    order = np.argsort(entries, kind="stable")
    return replace(
        machine,
        support=entries[order],
        vectors=machine.vectors[order] if machine.normal is None else machine.vectors,
        coefficients=machine.coefficients[order],
        remainders=None if machine.remainders is None else machine.remainders[order],
    )


def within(numbers: Ints, machine: Machine) -> Machine:
    """With the support vectors' positions among these rising rows, and without any others."""
    places = np.searchsorted(numbers, machine.support)
    known = numbers[np.minimum(places, len(numbers) - 1)] == machine.support
    if known.all():
        return replace(machine, support=places)
    coefficients = machine.coefficients[known]
    return replace(machine, support=places[known], coefficients=coefficients, remainders=None)
