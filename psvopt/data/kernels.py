"""Kernels, with the parameters and the defaults of scikit-learn's `SVC`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, as_floats, require_finite, slices
from psvopt._base.duplicates import distinct
from psvopt.data.grams import (
    require_plausible,
    require_room_for_gram,
    require_semidefinite,
    require_square,
)
from psvopt.data.samples import Samples
from psvopt.errors import InputError

KERNELS = ("linear", "poly", "rbf", "sigmoid")  # those that have a formula
_NAMES = (*KERNELS, "precomputed")
_ROWS_TO_CHECK = 2000
_CELLS_AT_ONCE = 2**16
_ROWS_A_CALL = 1024
_LEAST_EXPONENT = -60  # below it a value is as good as 0, and slow to compute with
_MOST_EXPONENT_BY_PRODUCT = 1e6  # above it, rounding would show in the distances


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
    def is_always_semidefinite(self) -> bool:
        return self.name in ("linear", "rbf") or (self.name == "poly" and self.coef0 >= 0)

    def fitted(self, X: Floats) -> "Kernel":
        """The same kernel, with a gamma of ``scale`` or ``auto`` worked out from the rows."""
        if self.name not in ("poly", "rbf", "sigmoid"):
            return self
        if self.gamma == "scale":
            with np.errstate(all="ignore"):
                variance = float(X.var())
            if not np.isfinite(variance):
                raise InputError(f"{self.title} overflows on these rows: scale the features")
            return replace(self, gamma=1 / (X.shape[1] * variance) if variance else 1.0)
        return replace(self, gamma=1 / X.shape[1]) if self.gamma == "auto" else self

    def between(self, A: Floats, B: Floats) -> Floats:
        """A fitted kernel's value for each row of `A` with each row of `B`."""
        if self.name == "rbf":
            K = np.empty((len(A), len(B)))
            for part, block in self.blocks(A, B):
                K[part] = block
            return K
        with np.errstate(all="ignore"):
            K = self._called(A, B) if callable(self.name) else self._by_formula(A, B)
        if not np.isfinite(K).all():
            raise InputError(f"{self.title} overflows on these rows: scale the features")
        return K

    def blocks(self, A: Floats, B: Floats, rough: bool = False) -> Iterator[tuple[slice, Floats]]:
        """The same for a few rows of `A` at a time, so that the values stay in the CPU's cache.

        If `rough`, about five digits are enough.
        """
        if self.name == "rbf":
            return _gaussian_blocks(A, B, float(self.gamma), rough)
        parts = slices(len(A), _ROWS_A_CALL) if callable(self.name) else _block_slices(A, B)
        return ((part, self.between(A[part], B)) for part in parts)

    def diagonal(self, X: Floats) -> Floats:
        """A fitted kernel's value for each row with itself."""
        blocks = [self.between(X[part], X[part]).diagonal().copy() for part in slices(len(X), 64)]
        return np.concatenate(blocks)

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

    def require_valid_on(self, X: Floats) -> None:
        """Refuse a kernel that is not semidefinite on the rows, or on 2,000 spread over them."""
        if self.is_always_semidefinite:
            return
        step = -(-len(X) // _ROWS_TO_CHECK)
        if self.name == "precomputed":
            require_plausible(X, step)
        else:
            require_semidefinite(self.fitted(X).between(X[::step], X[::step]))

    def _called(self, A: Floats, B: Floats) -> Floats:
        assert callable(self.name)
        K = as_floats(self.name(A, B), "the kernel's result")
        if K.shape != (len(A), len(B)):
            raise InputError(
                f"a callable kernel takes two blocks of rows and returns a value for each pair: "
                f"the shape {(len(A), len(B))} was expected, not {K.shape}"
            )
        require_finite(K, "the kernel's result")
        return K

    def _by_formula(self, A: Floats, B: Floats) -> Floats:
        assert self.name in KERNELS
        if self.name == "linear":
            return A @ B.T
        K = (float(self.gamma) * A) @ B.T
        K += self.coef0
        return K**self.degree if self.name == "poly" else np.tanh(K, out=K)


@dataclass(frozen=True)
class Lookup:
    """A precomputed kernel as a callable one, on rows that hold nothing but their numbers."""

    K: Floats

    def __call__(self, A: Floats, B: Floats) -> Floats:
        return self.K[np.ix_(A[:, 0].astype(int), B[:, 0].astype(int))]


def _gaussian_blocks(
    A: Floats, B: Floats, gamma: float, rough: bool
) -> Iterator[tuple[slice, Floats]]:
    """One product gives the whole exponent. An offset would swamp it, so the rows are centred."""
    centre, unit = np.median(B[:: len(B) // 16 + 1], axis=0), np.sqrt(2 * gamma)
    with np.errstate(all="ignore"):
        A, B = unit * (A - centre), unit * (B - centre)
        halves = [-np.einsum("ij,ij->i", rows, rows) / 2 for rows in (A, B)]
    lowest = np.min([half.min(initial=0) for half in halves])
    if not np.isfinite(lowest):
        raise InputError("the rbf kernel overflows on these rows: scale the features")
    left = np.column_stack([A, halves[0], np.ones(len(A))])
    right = np.vstack([B.T, np.ones(len(B)), halves[1]])
    if rough and lowest > _LEAST_EXPONENT:
        left, right = left.astype(np.float32), right.astype(np.float32)
    for part in _block_slices(A, B):
        if lowest < -_MOST_EXPONENT_BY_PRODUCT:
            from scipy.spatial.distance import cdist

            K = cdist(A[part], B, "sqeuclidean") / -2
        else:
            K = left[part] @ right
        if 4 * lowest < _LEAST_EXPONENT:
            np.maximum(K, _LEAST_EXPONENT, out=K)
        yield part, np.exp(K, out=K)


def _block_slices(A: Floats, B: Floats) -> list[slice]:
    return slices(len(A), max(_CELLS_AT_ONCE // len(B), A.shape[1], 16))


def _is_finite(value: object, least: float = -np.inf) -> bool:
    return isinstance(value, Real) and bool(np.isfinite(float(value))) and float(value) >= least
