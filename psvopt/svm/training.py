"""Solving the problem of one SVM, by the trainer that suits its kernel."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._base.blas import one_blas_thread
from psvopt._base.threads import thread_count
from psvopt.backends import Backend
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.gaps import KERNEL_TOL as KERNEL_TOL
from psvopt.proofs.margins.machine import Machine
from psvopt.solving.caller import Deadline
from psvopt.svm.kernel import training as by_kernel
from psvopt.svm.kernel.dual import KernelDual, Memory
from psvopt.svm.linear import training as by_features

LINEAR_TOL = by_features.TOLERANCE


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
        """The machine has passed the check on these rows. Otherwise `UnprovedError` says why."""
        if self.backend != "auto" and not dual.is_classifier:
            raise InputError("a named backend trains only classifiers")
        kernel, tol, threads, deadline = self.kernel, self.tol, self.threads, self.deadline
        if self.has_normals:
            return by_features.train(X, dual, kernel, tol, start, self.backend, deadline, threads)
        state = KernelDual(kernel, X, dual, tol, threads, deadline, progress, self.memory)
        return by_kernel.train(state, start, self.backend, self.polishes)


@contextmanager
def threads_for(n_jobs: int | None) -> Iterator[int]:
    """Their number. If it is one, BLAS gets no more either."""
    threads = thread_count(n_jobs)
    with one_blas_thread() if threads == 1 else nullcontext():
        yield threads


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
