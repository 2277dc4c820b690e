"""The three kinds of proof, and the outcome of checking one. docs/proofs.md gives the signs."""

from dataclasses import dataclass, fields
from enum import StrEnum
from fractions import Fraction
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import as_floats


class Status(StrEnum):
    OPTIMAL = "optimal"
    UNBOUNDED = "unbounded"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"


@dataclass(frozen=True, eq=False)
class _Vectors:
    """Read-only vectors: of floats, or of `Fraction`s in an exact certificate."""

    def __post_init__(self) -> None:
        for name, given in vectors_of(self).items():
            exact = not isinstance(given, np.ndarray) or given.dtype == object
            if exact and np.ndim(given) == 1 and _are_fractions(given):
                vector = np.array([Fraction(value) for value in given], dtype=object)
            else:
                vector = np.array(as_floats(given, name))
            vector.flags.writeable = False
            object.__setattr__(self, name, vector)


@dataclass(frozen=True, eq=False)
class Optimal(_Vectors):
    """A feasible point, and one dual a constraint: the optimum's slope in that row's bound."""

    x: NDArray[Any]
    duals: NDArray[Any]
    status: ClassVar[Status] = Status.OPTIMAL


@dataclass(frozen=True, eq=False)
class Unbounded(_Vectors):
    """A feasible point, and a direction that stays feasible and improves for ever."""

    x: NDArray[Any]
    ray: NDArray[Any]
    status: ClassVar[Status] = Status.UNBOUNDED


@dataclass(frozen=True, eq=False)
class Infeasible(_Vectors):
    """Farkas multipliers: positive on a row's lower bound, negative on its upper bound."""

    multipliers: NDArray[Any]
    status: ClassVar[Status] = Status.INFEASIBLE


Certificate: TypeAlias = Optimal | Unbounded | Infeasible


@dataclass(frozen=True)
class Verdict:
    """True if a proof holds. If not, `reason` says where it fails.

    `residual` is the largest violation that was met, relative to the size of its own terms.
    """

    passed: bool
    reason: str = ""
    residual: float = 0.0

    def __bool__(self) -> bool:
        return self.passed


class Refusal(Exception):
    """Ends a check at its first fault. It never leaves the package: a `Verdict` does."""

    def __init__(self, reason: str, residual: float = np.inf, doubtful: bool = False) -> None:
        self.verdict = Verdict(False, reason, residual)
        self.doubtful = doubtful  # rounding may be to blame, so rationals could still accept it


def vectors_of(certificate: _Vectors) -> dict[str, NDArray[Any]]:
    return {field.name: getattr(certificate, field.name) for field in fields(certificate)}


def is_rational(certificate: Certificate) -> bool:
    return any(vector.dtype == object for vector in vectors_of(certificate).values())


def rounded(certificate: Certificate) -> Certificate:
    """The same certificate in floats."""
    if not is_rational(certificate):
        return certificate
    return type(certificate)(*(v.astype(float) for v in vectors_of(certificate).values()))


def _are_fractions(values: Any) -> bool:
    kinds = set(map(type, values))
    return Fraction in kinds and kinds <= {Fraction, int}
