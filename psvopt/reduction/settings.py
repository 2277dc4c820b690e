"""The options of a reduction: checked once, and then passed on as one value."""

from collections.abc import Callable, Collection
from dataclasses import KW_ONLY, dataclass, fields, replace
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from psvopt._base.pickles import migrated
from psvopt._base.rounding import first_rounded, require_exact
from psvopt._base.threads import thread_count
from psvopt.backends import Backend, get_backend
from psvopt.backends.registry import FOR_BATCHES
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.reduction.names import METHODS, PROVED_METHODS, RATIONAL_METHODS

Progress: TypeAlias = Callable[[int, int], object]  # called with the work done, and all the work

_KERNEL_PARAMETERS = {
    "poly": ("gamma", "degree", "coef0"),
    "rbf": ("gamma",),
    "sigmoid": ("gamma", "coef0"),
}
_SMALLEST, _LARGEST = 5e-324, np.finfo(float).max


def ignore_progress(done: int, total: int) -> None:
    """The default: unlike a lambda, it lets a result be pickled."""


@dataclass(eq=False, repr=False)
class Options:
    """The arguments of `reduce`, but for the rows and their weights, as they were given."""

    method: str = "psv"
    _: KW_ONLY
    backend: str | Backend = FOR_BATCHES
    kernel: str | Callable[[Any, Any], Any] = "linear"
    algorithm: str = "fast"
    exact: bool = False
    n_jobs: int | None = None
    random_state: Any = 0
    C: float | tuple[float, float] | None = None  # None is 1, but lets auto try the hard margin
    gamma: float | str = "scale"
    degree: int = 3
    coef0: float = 0.0
    rho: float = 0.5
    theta: float = 0.0
    k: int = 10
    sample_size: int = 5000
    class_weight: Any = None


@migrated("reduction:settings")
@dataclass(kw_only=True)
class Settings(Options):
    """Checked options. A backend's name becomes the backend, and `random_state` a seed."""

    backend: Any = FOR_BATCHES
    progress: Progress = ignore_progress

    def __post_init__(self) -> None:
        require_method(self.method, self.exact)
        _require_choice("algorithm", self.algorithm, ("fast", "paper"))
        self.unfitted_kernel()
        if self.method == "aggregate" and self.kernel != "linear":
            raise InputError(
                "aggregate needs the linear kernel, since with another a centroid is no row; "
                "use the method working-set"
            )
        thread_count(self.n_jobs)
        _require("rho", self.rho, Real, 0, 1, "a number from 0 to 1")
        _require("theta", self.theta, Real, 0, 180, "an angle from 0 to 180 degrees")
        _require("k", self.k, Integral, 1, np.inf, "a whole number from 1")
        _require("sample_size", self.sample_size, Integral, 2, np.inf, "a whole number from 2")
        self.C = None if self.C is None else _penalty(self.C, self.method, self.exact)
        self.backend = get_backend(FOR_BATCHES if self.backend == "auto" else self.backend)
        self.exact, self.random_state = bool(self.exact), seed_from(self.random_state)

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)

    @property
    def C_range(self) -> tuple[float, float]:
        """The least and the greatest C. They are equal unless a range was given."""
        return self.C if isinstance(self.C, tuple) else (self.C or 1.0, self.C or 1.0)

    @property
    def middle_C(self) -> float:
        """The one C, or the geometric middle of a range."""
        low, high = self.C_range
        return low if low == high else low**0.5 * high**0.5

    def svm_params(self, gamma: float | str) -> dict[str, Any]:
        """Those that have an effect, with the gamma that was worked out, and no class weights."""
        known = {"gamma": gamma, "degree": self.degree, "coef0": self.coef0}
        used = _KERNEL_PARAMETERS.get(self.kernel, ()) if isinstance(self.kernel, str) else ()
        C = np.inf if self.method in PROVED_METHODS else self.middle_C
        shape = {name: np.asarray(known[name]).item() for name in used}
        return {"kernel": self.kernel, "C": C, **shape, "class_weight": None}

    def keywords(self) -> dict[str, Any]:
        """As `Reducer` takes them, with the backend by its name."""
        given = {name: getattr(self, name) for name in KEYWORDS}
        return given | {"backend": self.backend.name}

    def unfitted_kernel(self) -> Kernel:
        return Kernel(self.kernel, self.gamma, self.degree, self.coef0)

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.random_state)

    def quiet(self) -> "Settings":
        """Without the report of progress, which is over when a result is kept or pickled."""
        return self if self.progress is ignore_progress else replace(self, progress=ignore_progress)


KEYWORDS = tuple(field.name for field in fields(Options))


def require_method(method: Any, exact: bool = False) -> None:
    _require_choice("method", method, (*METHODS, "auto"))
    if exact and method not in RATIONAL_METHODS:
        raise InputError(
            f"the method {method} trains in floats, so it cannot be exact; "
            f"these can: {', '.join(RATIONAL_METHODS)}"
        )


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.Generator | np.random.RandomState
    ):
        return int(np.random.default_rng(random_state).integers(2**31))
    raise InputError(
        f"random_state must be None, a seed from 0 or a generator, not {random_state!r}"
    )


def _penalty(C: Any, method: str, exact: bool) -> float | tuple[float, float]:
    is_range = isinstance(C, tuple | list) or (isinstance(C, np.ndarray) and C.ndim == 1)
    if is_range and method not in ("aggregate", "auto"):
        raise InputError(f"C must be one number for {method}; only aggregate takes a range")
    for end in C if is_range else [C]:
        _require("C", end, Real, _SMALLEST, _LARGEST, "a positive, finite number")
    if exact and method in ("aggregate", "auto"):
        require_exact(first_rounded(C, "C"))
    if not is_range:
        return float(C)
    if len(C) != 2 or C[0] > C[1]:
        raise InputError(f"a range of C is two numbers, (low, high), not {C!r}")
    if exact and C[0] < C[1]:
        raise InputError("exact=True proves the optimum of one C: give one number, not a range")
    return float(C[0]), float(C[1])


def _require_choice(what: str, given: Any, choices: Collection[str]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise InputError(f"unknown {what} {given!r}; choose from {', '.join(choices)}")


def _require(name: str, value: Any, kind: type, least: float, most: float, wanted: str) -> None:
    number: Any = value
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= number <= most:
        raise InputError(f"{name} must be {wanted}, not {value!r}")
