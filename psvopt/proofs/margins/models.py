"""A trained SVM of one or more machines, and the check of all their gaps."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, as_floats, dense
from psvopt.data.class_pairs import pairs_of
from psvopt.data.kernels import Kernel
from psvopt.data.samples import along_rows
from psvopt.data.training_sets import TrainingSet, training_set, without_classes
from psvopt.errors import InputError
from psvopt.proofs.certificates import Refusal, Verdict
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
    def pairs(self) -> Ints:
        return pairs_of(len(self.classes)).T

    def machine(self, k: int) -> Machine:
        """With its support vectors' positions among all the training rows."""
        places, sign = self.places(k), self.loss.orientation(len(self.classes))
        normal = None if self.normals is None else sign * self.normals[k]
        return Machine(
            self.kernel,
            self.support[places],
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

    def verify(self, X: Any, y: Any, sample_weight: Any = None, threads: int = 1) -> Verdict:
        """Whether every machine is optimal for these rows and has its stated figures, to `tol`."""
        y, sample_weight = along_rows(X, y=y, sample_weight=sample_weight)
        try:
            kernel, data = self._as_trained(X, y, sample_weight).ready_for(self.kernel)
            gaps = [self._gap(k, data, kernel, threads) for k in range(len(self.intercepts))]
        except Refusal as refusal:
            return Verdict(False, refusal.verdict.reason, np.inf)
        for k, gap in enumerate(gaps):
            if not (verdict := gap.verdict(self.tol) and self._as_stated(k, gap)):
                scope = f"for {self.loss.title(self.classes, k)}, " if len(self.classes) else ""
                return replace(verdict, reason=scope + verdict.reason)
        return Verdict(True, residual=max(gap.relative for gap in gaps))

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

    def _gap(self, k: int, data: TrainingSet, kernel: Kernel, threads: int) -> Gap:
        (numbers, X, dual), machine = self.loss.problem(data, self.C, k), self.machine(k)
        if not np.isin(machine.support, numbers).all():
            raise Refusal("the support vectors are not those of these rows")
        machine = within(numbers, machine)
        if self.kernel.name == "precomputed":
            machine = replace(machine, kernel=kernel, vectors=X[machine.support])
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
