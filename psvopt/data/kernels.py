"""Kernels, with the parameters and the defaults of scikit-learn's `SVC`."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix, as_floats, dense, require_finite, slices
from psvopt._base.blas import one_blas_thread
from psvopt._base.duplicates import distinct
from psvopt._base.threads import in_threads
from psvopt._native import check_kernels
from psvopt.data import kernel_blocks
from psvopt.data.grams import (
    require_plausible,
    require_room_for_gram,
    require_semidefinite,
    require_square,
)
from psvopt.data.kernel_blocks import Blocks, FusedBlocks, products_with, squared_lengths
from psvopt.data.samples import Samples
from psvopt.errors import InputError

KERNELS = ("linear", "poly", "rbf", "sigmoid")  # those that have a formula
_NAMES = (*KERNELS, "precomputed")
_ROWS_TO_CHECK = 2000
_ROWS_A_CALL = 1024

Pulse: TypeAlias = Callable[[], None]  # is called often in long work, which it may end by raising


def no_pulse() -> None:
    pass


@dataclass(frozen=True)
class Kernel:
    """`name` may be a function of two blocks of rows. A precomputed kernel's rows are values."""

    name: str | Callable[[Any, Any], Any] = "rbf"
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not (callable(self.name) or (isinstance(self.name, str) and self.name in _NAMES)):
            raise InputError(f"unknown kernel {self.name!r}; choose from {', '.join(_NAMES)}")
        is_rule = isinstance(self.gamma, str) and self.gamma in ("scale", "auto")
        if not is_rule and not _is_finite(self.gamma, least=0):
            raise InputError(f"gamma must be scale, auto or a number from 0, not {self.gamma!r}")
        if not isinstance(self.degree, Integral) or self.degree < 0:
            raise InputError(f"degree must be a whole number from 0, not {self.degree!r}")
        if not _is_finite(self.coef0):
            raise InputError(f"coef0 must be a finite number, not {self.coef0!r}")

    @property
    def title(self) -> str:
        return f"the {'callable' if callable(self.name) else self.name} kernel"

    @property
    def parameters(self) -> dict[str, Any]:
        """As `SVC` names them."""
        return {
            "kernel": self.name,
            "gamma": self.gamma,
            "degree": self.degree,
            "coef0": self.coef0,
        }

    @property
    def is_always_semidefinite(self) -> bool:
        return self.name in ("linear", "rbf") or (self.name == "poly" and self.coef0 >= 0)

    @property
    def has_gamma(self) -> bool:
        return self.name in ("poly", "rbf", "sigmoid")

    @property
    def suits_threads(self) -> bool:
        """A user's function may mind being called from several at once."""
        return not callable(self.name) or isinstance(self.name, Lookup)

    def fitted(self, X: Matrix) -> "Kernel":
        """The same kernel, with a gamma of ``scale`` or ``auto`` worked out from the rows."""
        if not self.has_gamma:
            return self
        if self.gamma == "scale":
            with np.errstate(all="ignore"):
                variance = _variance(X)
            if not np.isfinite(variance):
                raise InputError(f"{self.title} overflows on these rows: scale the features")
            return replace(self, gamma=1 / (X.shape[1] * variance) if variance else 1.0)
        return replace(self, gamma=1 / X.shape[1]) if self.gamma == "auto" else self

    def between(self, A: Matrix, B: Matrix, rough: bool = False, threads: int = 1) -> Floats:
        """A fitted kernel's value for each row of `A` with each row of `B`.

        If `rough`, about five digits are enough, and the values may be in single precision.
        """
        if callable(self.name):
            return self._called(A, B)
        if not A.shape[0]:
            return np.empty((0, B.shape[0]))
        blocks = self._blocks(A, rough, np.float64)
        table = np.empty((A.shape[0], B.shape[0]), blocks.dtype)
        self._each(lambda part: blocks.tabulate(B[part], table[:, part]), blocks, B, threads)
        # Single precision is used only where nothing can overflow.
        return table if table.dtype == np.float32 else self._finite(table)

    def among(self, X: Matrix, threads: int, pulse: Pulse) -> Floats:
        """``between(X, X)`` from one triangle. Values that overflow are left as they come."""
        blocks, table = self._blocks(X, False, np.float64), np.empty((X.shape[0], X.shape[0]))

        def work(part: slice) -> None:
            blocks.tabulate(X[part], table[: part.stop, part])
            for above in slices(part.start, 256):  # in pieces that the cache holds
                table[part, above] = table[above, part].T

        self._each(work, blocks, X, threads, pulse)
        return table

    def sums(
        self,
        X: Matrix,
        vectors: Matrix,
        coefficients: Floats,
        rough: bool = False,
        threads: int = 1,
        pulse: Pulse = no_pulse,
    ) -> Floats:
        """``between(X, vectors) @ coefficients``, in little memory, for a vector or a matrix.

        With coefficients in long doubles, all the work is done in those.
        """
        if self.name == "linear":
            return np.asarray(X @ (vectors.T @ coefficients))
        totals = np.zeros(
            (X.shape[0], *coefficients.shape[1:]), np.result_type(coefficients, float)
        )
        if not coefficients.any() or not len(totals):
            return totals
        blocks, table = self._blocks(vectors, rough, totals.dtype), totals.reshape(len(totals), -1)
        # Scaled without rounding, so that single precision has the range for them.
        unit = np.ldexp(1.0, np.frexp(abs(coefficients).max())[1])
        columns = (coefficients / unit).reshape(len(coefficients), -1).astype(blocks.dtype, "C")
        self._each(
            lambda part: blocks.add_sums(X[part], columns, table[part]), blocks, X, threads, pulse
        )
        totals *= unit
        return self._finite(totals)

    def lengths(self, X: Matrix) -> Floats:
        """For each row, such that no value, nor a term of one, exceeds the product of two."""
        if self.name == "rbf" or callable(self.name):
            return np.sqrt(abs(self.diagonal(X)))
        if self.name == "linear":
            return np.sqrt(squared_lengths(X))
        squares = float(self.gamma) * squared_lengths(X) + abs(self.coef0)
        return squares ** (self.degree / 2) if self.name == "poly" else np.sqrt(1 + squares)

    def error(self, X: Matrix, count: int, dtype: Any) -> float:
        """The worst error of `sums` over `count` rows of `X`, per coefficient and lengths of 1.

        In units of rounding, with d terms in a product of two rows:

        - A sum errs by the most additions that one term goes through, plus one.
        - A power of a product errs by ``degree * (d + 4)``, plus 8 for NumPy's power or tanh.
        - An RBF value ``exp(-D)`` from differences has D right to d + 6 units, so it errs by
          ``(d + 6) / e``, plus 8 for the exponential.
        - From products, for a centred row with the square S, D errs by ``(d + 8) (8 S + 2 D)``.
          Products serve only where ``S exp(-D) <= NEAR``, so it errs by ``(d + 8) (8 NEAR + 2)``.
        - A function's values are the kernel, so they have no error.

        The last factor covers products of errors, and the rounding of the bound itself.
        """
        d = X.shape[1]
        if sparse.issparse(X) and d > kernel_blocks.MAX_FEATURES:
            d = 2 * int(np.diff(X.indptr).max())
        units = count + (0 if callable(self.name) else 8 + (d + 4) * (self.degree + 1))
        if self.name == "rbf" and kernel_blocks.is_fused(X.shape[1], dtype):
            run = check_kernels.TERMS_A_SUM
            units = min(count, run) + count // run + 8 + (d + 6) // 2
        elif self.name == "rbf":
            units = count + (d + 8) * int(8 * kernel_blocks.NEAR + 2)
        return (units + 2) * float(np.finfo(dtype).eps) / 2 * 1.01

    def diagonal(self, X: Matrix) -> Floats:
        """A fitted kernel's value for each row with itself."""
        if self.name == "rbf":
            return np.ones(X.shape[0])
        parts = slices(X.shape[0], 64)
        return np.concatenate([self.between(X[it], X[it]).diagonal().copy() for it in parts])

    def gram(self, X: Floats) -> Floats:
        """The kernel's value for each pair of rows."""
        if self.name == "precomputed":
            require_square(X)
            return X
        require_room_for_gram(len(X))
        # Equal rows must get equal values, which a blocked matrix product does not promise.
        first, copies = distinct(X)
        return self.fitted(X).between(X[first], X[first])[np.ix_(copies, copies)]

    def ready_for(self, samples: Samples) -> tuple["Kernel", Samples]:
        """Checked and fitted. A precomputed kernel becomes a callable one, on the rows' numbers."""
        self.require_valid_on(samples.X)
        if self.name != "precomputed":
            return self.fitted(samples.X), samples
        numbers = np.arange(len(samples.X), dtype=float)[:, None]
        return Kernel(Lookup(samples.X)), replace(samples, X=numbers)

    def require_valid_on(self, X: Matrix) -> None:
        """Refuse a kernel that is not semidefinite on the rows, or on 2,000 spread over them."""
        if self.is_always_semidefinite:
            return
        step = -(-X.shape[0] // _ROWS_TO_CHECK)
        if self.name == "precomputed":
            require_plausible(X, step)
        else:
            require_semidefinite(self.fitted(X).between(X[::step], X[::step]))

    def _called(self, A: Matrix, B: Matrix) -> Floats:
        assert callable(self.name)
        A, B = dense(A), dense(B)
        with np.errstate(all="ignore"):
            K = as_floats(self.name(A, B), "the kernel's result")
        if K.shape != (len(A), len(B)):
            raise InputError(
                f"a callable kernel takes two blocks of rows and returns a value for each pair: "
                f"the shape {(len(A), len(B))} was expected, not {K.shape}"
            )
        require_finite(K, "the kernel's result")
        return K

    def _blocks(self, vectors: Matrix, rough: bool, dtype: Any) -> Blocks | FusedBlocks:
        count = vectors.shape[0]
        if callable(self.name):
            return Blocks(
                lambda block, *_: self._called(block, vectors), count, dtype, _ROWS_A_CALL
            )
        if self.name == "linear":
            return Blocks(products_with(vectors), count, dtype)
        gamma, coef0, vectors = (
            float(self.gamma),
            float(self.coef0),
            vectors.astype(float, copy=False),
        )
        with np.errstate(all="ignore"):
            if self.name == "rbf":
                return kernel_blocks.gaussian(vectors, gamma, np.float32 if rough else dtype)
            if self.name == "poly":
                return kernel_blocks.polynomial(vectors, gamma, coef0, int(self.degree), dtype)
            products = products_with(gamma * vectors.astype(dtype))
        return Blocks(lambda *block: np.tanh(products(*block) + coef0), count, dtype)

    def _each(
        self,
        work: Callable[[slice], None],
        blocks: Blocks | FusedBlocks,
        X: Matrix,
        threads: int,
        pulse: Pulse = no_pulse,
    ) -> None:
        def quietly(part: slice) -> None:
            pulse()
            with np.errstate(all="ignore"):
                work(part)

        threads = threads if self.suits_threads else 1
        with one_blas_thread() if threads > 1 and isinstance(blocks, Blocks) else nullcontext():
            in_threads(quietly, blocks.cut(X.shape[0]), threads)

    def _finite(self, values: Floats) -> Floats:
        if not np.isfinite(values).all():
            raise InputError(f"{self.title} overflows on these rows: scale the features")
        return values


@dataclass(frozen=True)
class Lookup:
    """A precomputed kernel as a callable one, on rows that hold nothing but their numbers."""

    K: Floats

    def __call__(self, A: Floats, B: Floats) -> Floats:
        return self.K[np.ix_(A[:, 0].astype(int), B[:, 0].astype(int))]


def _variance(X: Matrix) -> float:
    """Of all the entries, zeros included."""
    if not sparse.issparse(X):
        return float(X.var(dtype=float))
    cells = X.shape[0] * X.shape[1]
    mean = X.data.sum(dtype=float) / cells
    return float((((X.data - mean) ** 2).sum() + (cells - X.nnz) * mean**2) / cells)


def _is_finite(value: object, least: float = -np.inf) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value))) and float(value) >= least
