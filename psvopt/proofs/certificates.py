"""The kinds of proof, and the outcome of checking one. docs/proofs.md gives the signs."""

from dataclasses import dataclass, fields
from enum import StrEnum
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import as_floats
from psvopt._base.labels import indexes_of, require_default
from psvopt._base.rationals import fractions, nearest_floats, objects

if TYPE_CHECKING:
    from psvopt.proofs.integer.trees import Tree


class Status(StrEnum):
    """What was proved of a problem. Each member equals its name in lower case.

    ``FEASIBLE`` is for an integer point that is not proved best. ``UNKNOWN`` means that nothing
    was proved.

    Examples
    --------
    >>> import psvopt
    >>> psvopt.Status.OPTIMAL == "optimal"
    True
    """

    OPTIMAL = "optimal"
    UNBOUNDED = "unbounded"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"
    FEASIBLE = "feasible"


@dataclass(frozen=True, eq=False)
class _Vectors:
    """Read-only vectors: of floats, or of `Fraction`s in an exact certificate.

    The floats of a proved answer remember what they are the rounding of, as `unrounded`.
    """

    __slots__ = ("unrounded",)

    def __reduce__(self) -> tuple[Any, ...]:
        return _restored, (type(self), vars(self), getattr(self, "unrounded", None))

    def __post_init__(self) -> None:
        for name, given in list(vars(self).items()):
            for labels in indexes_of(given):
                require_default(labels)
            exact = not isinstance(given, np.ndarray) or given.dtype == object
            if exact and np.ndim(given) == 1 and _are_fractions(given):
                vector = objects([it if type(it) is Fraction else Fraction(it) for it in given])
            else:
                vector = np.array(as_floats(given, name))
            vector.flags.writeable = False
            object.__setattr__(self, name, vector)


@dataclass(frozen=True, eq=False)
class Optimal(_Vectors):
    """The proof of an optimum.

    Parameters
    ----------
    x : array_like of float or Fraction
        A feasible point.
    duals : array_like of float or Fraction
        For each constraint, the slope of the optimal value in its bound.

    Examples
    --------
    >>> import psvopt
    >>> problem = psvopt.Problem(c=[1], A=[[2]], row_lower=[4])
    >>> bool(psvopt.check(problem, psvopt.Optimal(x=[2], duals=[0.5])))
    True
    """

    x: NDArray[Any]
    duals: NDArray[Any]
    status: ClassVar[Status] = Status.OPTIMAL


@dataclass(frozen=True, eq=False)
class Unbounded(_Vectors):
    """The proof that the objective improves without end.

    Parameters
    ----------
    x : array_like of float or Fraction
        A feasible point.
    ray : array_like of float or Fraction
        A direction that stays feasible and improves the objective.

    Examples
    --------
    >>> import psvopt
    >>> bool(psvopt.check(psvopt.Problem(c=[-1], lower=0), psvopt.Unbounded(x=[0], ray=[1])))
    True
    """

    x: NDArray[Any]
    ray: NDArray[Any]
    status: ClassVar[Status] = Status.UNBOUNDED


@dataclass(frozen=True, eq=False)
class Infeasible(_Vectors):
    """The proof that no point meets the constraints.

    Parameters
    ----------
    multipliers : array_like of float or Fraction
        Farkas's weights of the rows: positive on a lower bound, negative on an upper bound.

    Examples
    --------
    >>> import psvopt
    >>> problem = psvopt.Problem(c=[0], A=[[1]], row_lower=[2], upper=1)
    >>> bool(psvopt.check(problem, psvopt.Infeasible(multipliers=[1])))
    True
    """

    multipliers: NDArray[Any]
    status: ClassVar[Status] = Status.INFEASIBLE


@dataclass(frozen=True, eq=False)
class TreeProof:
    """The proof for an integer problem: a point, and a tree that shows how good any point can be.

    Parameters
    ----------
    status : Status
        ``optimal``, ``feasible`` or ``infeasible``.
    point : Optimal or None
        The optimum of the LP that is left when the integers are fixed.
    bound : Fraction or None
        No integer point has a better objective. A tree with no bound shows that there is none.
    tree : object or None
        The branches and the leaves' multipliers, as in docs/proof-files.md.

    Examples
    --------
    >>> import psvopt
    >>> problem = psvopt.Problem(c=[1], A=[[2]], row_lower=3, integer=True)
    >>> psvopt.solve(problem).certificate.bound
    Fraction(2, 1)
    """

    status: Status
    point: Optimal | None = None
    bound: Fraction | None = None
    tree: "Tree | None" = None


Certificate: TypeAlias = Optimal | Unbounded | Infeasible
KINDS: dict[str, type[Certificate]] = {it.status: it for it in (Optimal, Unbounded, Infeasible)}


@dataclass(frozen=True)
class Verdict:
    """The outcome of a check. It is truthy if the proof holds.

    Attributes
    ----------
    passed : bool
        Whether the proof holds.
    reason : str
        Where it fails, if it does.
    residual : float
        The largest violation that was met, relative to the size of its own terms.
    proof : {"exact", "nearby"} or None
        For an LP or a QP: whether it holds for the numbers as given, or only once some have moved.

    Examples
    --------
    >>> import psvopt
    >>> verdict = psvopt.check(psvopt.Problem(c=[1], lower=0), psvopt.Optimal([-1], []))
    >>> bool(verdict), verdict.reason
    (False, 'a bound of column 0 (x[0]) is violated by 1')
    """

    passed: bool
    reason: str = ""
    residual: float = 0.0
    proof: str | None = None

    def __bool__(self) -> bool:
        return self.passed


class Refusal(Exception):
    """Ends a check at its first fault. It never leaves the package: a `Verdict` does."""

    def __init__(self, reason: str, residual: float = np.inf) -> None:
        self.verdict = Verdict(False, reason, residual)


def vectors_of(certificate: _Vectors) -> dict[str, NDArray[Any]]:
    return dict(vars(certificate))


def is_rational(certificate: Certificate | None) -> bool:
    return certificate is not None and any(it.dtype == object for it in vars(certificate).values())


def rounded(certificate: Any) -> Any:
    """The same certificate in floats."""
    if not is_rational(certificate):
        return certificate
    if vectors := getattr(certificate, "unrounded", None):
        return certificate_of(certificate.status, vectors)
    return type(certificate)(*map(nearest_floats, vectors_of(certificate).values()))


def certificate_of(status: Status, vectors: list[Any], exact: bool = False) -> Certificate:
    """Of some `Vector`s: in `Fraction`s, or else their rounding."""
    values = (fractions(it.exact()) if exact else it.floats + 0.0 for it in vectors)
    names = (field.name for field in fields(KINDS[status]))
    return _restored(KINDS[status], dict(zip(names, values, strict=True)), vectors)


def _restored(kind: type[Certificate], vectors: dict[str, Any], unrounded: Any) -> Certificate:
    certificate = kind(**vectors)
    object.__setattr__(certificate, "unrounded", unrounded)
    return certificate


def _are_fractions(values: Any) -> bool:
    kinds = set(map(type, values))
    return Fraction in kinds and kinds <= {Fraction, int}
