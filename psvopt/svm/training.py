"""Solving the problem of one SVM, by the trainer that suits its kernel."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._base.blas import one_blas_thread
from psvopt._base.threads import in_threads
from psvopt.backends import Backend
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import features
from psvopt.proofs.margins.batches import Batch, Gram
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import KERNEL_TOL as KERNEL_TOL
from psvopt.proofs.margins.gaps import measure
from psvopt.proofs.margins.machine import Machine
from psvopt.solving.caller import Deadline
from psvopt.svm.kernel import batches, row_generation
from psvopt.svm.kernel import training as by_kernel
from psvopt.svm.kernel.dual import KernelDual, Memory
from psvopt.svm.linear import training as by_features

LINEAR_TOL = by_features.TOLERANCE
_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Trainer:
    """The kernel is fitted. With `has_normals`, its features are few enough to be written out."""

    kernel: Kernel
    has_normals: bool
    tol: float
    backend: str | Backend = "auto"
    deadline: Deadline = field(default_factory=Deadline)
    threads: int = 1
    polishes: bool = True  # a small problem with a kernel, to all digits
    memory: Memory | None = None  # along a path of penalties
    gram: Gram | None = None  # of the rows that are trained on

    @classmethod
    def suited_to(cls, kernel: Kernel, X: Matrix, tol: float | None = None) -> "Trainer":
        has_normals = by_features.serves(kernel, X)
        default = LINEAR_TOL if has_normals else KERNEL_TOL
        return cls(kernel, has_normals, tol or default, polishes=tol is None)

    def train(
        self,
        X: Matrix,
        dual: Dual,
        start: Machine | None = None,
        progress: Callable[[float], object] = lambda share: None,
    ) -> Machine:
        """The machine has passed the check on these rows. Otherwise `UnprovedError` says why.

        A regression's dual has twice as many entries as `X` has rows, and goes through them twice.
        """
        kernel, tol, threads, deadline = self.kernel, self.tol, self.threads, self.deadline
        if self.has_normals:
            if machine := self._by_row_generation(X, dual):
                return machine
            return by_features.train(X, dual, kernel, tol, start, self.backend, deadline, threads)
        state = KernelDual(kernel, X, dual, tol, threads, deadline, progress, self.memory)
        return by_kernel.train(state, start, self.backend, self.polishes)

    def sharing(
        self, X: Matrix, problems: int, rows: float, codes: Ints | None = None
    ) -> "Trainer":
        """With the kernel matrix of `X`, if it fits and pays for problems of about so many rows."""
        kernel = self.kernel
        is_ours = self.backend == "auto" and kernel.is_always_semidefinite
        if self.gram or not is_ours or (kernel.name == "linear" and sparse.issparse(X)):
            return self
        if self.has_normals and rows <= batches.MAX_ROWS:
            kernel, X = Kernel("linear"), features(kernel, X)
        if rows > batches.MAX_ROWS or not batches.pays(X, self.has_normals, problems, rows):
            return self
        gram = Gram.of(kernel, X, codes, self.threads, self.deadline.require_time)
        return replace(self, gram=gram)

    def solve(self, batch: Batch) -> batches.Fits:
        assert self.gram
        return batches.solve(self.gram, batch, self.tol, self.polishes, self.deadline.require_time)

    def _by_row_generation(self, X: Matrix, dual: Dual) -> Machine | None:
        if (
            self.backend != "auto"
            or self.kernel.name != "linear"
            or not row_generation.pays(X, dual)
        ):
            return None
        machine = row_generation.solve(X, dual, self.tol, self.threads, self.deadline.require_time)
        if machine is None:
            return None
        gap = measure(machine, X, dual, self.threads)
        return gap.stamped(machine) if gap.verdict(self.tol) else None


@dataclass(frozen=True)
class _Shared(Deadline):
    """It also passes when another thread has failed, or has met Ctrl-C."""

    outer: Deadline = field(default_factory=Deadline)
    stopped: threading.Event = field(default_factory=threading.Event)

    def passed(self) -> bool:
        return self.stopped.is_set() or self.outer.passed()


def side_by_side(
    work: Callable[[_Item, Trainer], _Result], items: Sequence[_Item], trainer: Trainer, most: int
) -> list[_Result]:
    """Share the trainer's threads among `most` items at a time. The first error stops them all."""
    is_ours = trainer.backend == "auto" and trainer.kernel.suits_threads
    count = max(min(trainer.threads, most), 1) if is_ours else 1
    deadline, errors = _Shared(trainer.deadline.at, trainer.deadline), list[Exception]()
    own = replace(trainer, threads=trainer.threads // count, deadline=deadline)

    def attempt(item: _Item) -> Any:
        try:
            return None if errors else work(item, own)
        except Exception as error:
            errors.append(error)
            deadline.stopped.set()
            return None

    with one_blas_thread() if count > 1 else nullcontext():
        results = in_threads(attempt, items, count, deadline.stopped.set)
    if errors:
        raise errors[0]
    return results


def fit(
    kernel: Kernel,
    X: Matrix,
    signs: Ints,
    C: float,
    weights: Floats | None = None,
    threads: int = 1,
) -> Machine:
    """A classifier with a fitted kernel. Row i has the penalty ``C * weights[i]``, above 0."""
    trainer = replace(Trainer.suited_to(kernel, X), threads=threads)
    return trainer.train(X, Dual(signs, C if weights is None else C * weights))
