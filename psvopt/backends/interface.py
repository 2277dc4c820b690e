"""What a backend is. It only translates: the caller scales, checks and recovers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt.backends.options import Options, require_known
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Status

Basis: TypeAlias = Ints  # see `Session.basis`


@dataclass(frozen=True, eq=False)
class Claim:
    """What a solver says, unchecked, in the signs of docs/proofs.md. Any vector may be missing.

    Parameters
    ----------
    status : Status
        ``UNKNOWN`` if the solver stopped early or is in doubt.
    x : ndarray, optional
        The optimum, or a feasible point of an unbounded problem. For an integer problem, also the
        best point at a limit or at Ctrl-C.
    duals : ndarray, optional
        For each row, the slope of the optimum in its bound, in the problem's own sense.
    ray : ndarray, optional
        A direction in which the objective improves for ever.
    multipliers : ndarray, optional
        Farkas multipliers: positive on a row's lower bound, negative on its upper bound.
    message : str
        The solver's own word for the outcome.
    iterations : int, optional
        As the solver counts them.
    out_of_time : bool
        Whether the solver stopped at a time limit.
    seconds : float, optional
        In the solver itself, without the translation of the problem and of the answer.
    bound : float, optional
        For an integer problem, the objective that no point can beat, with the offset.
    interrupted : bool
        Whether Ctrl-C stopped the search of an integer problem. For any other, it raises.

    Examples
    --------
    >>> from psvopt import Status
    >>> from psvopt.backends import Claim
    >>> Claim(Status.UNKNOWN, message="iteration limit", iterations=500).x is None
    True
    """

    status: Status
    x: Floats | None = None
    duals: Floats | None = None
    ray: Floats | None = None
    multipliers: Floats | None = None
    message: str = ""
    iterations: int | None = None
    out_of_time: bool = False
    seconds: float | None = None
    bound: float | None = None
    interrupted: bool = False


OUT_OF_TIME = Claim(Status.UNKNOWN, message="time limit", out_of_time=True)
MIP_GAP = 5e-7  # relative: half of what an integer optimum is proved to, which leaves the tree room


class Outcome(IntEnum):
    """How one objective of a batch ended. ``CUTOFF`` is a feasible point that reached the cutoff.

    Examples
    --------
    >>> psvopt.backends.Outcome(1).name
    'OPTIMAL'
    """

    UNKNOWN = 0
    OPTIMAL = 1
    UNBOUNDED = 2
    INFEASIBLE = 3
    CUTOFF = 4


@dataclass(frozen=True, eq=False)
class Claims:
    """One row for each objective of a batch, unchecked.

    Parameters
    ----------
    outcomes : ndarray
        An `Outcome` for each objective.
    points : ndarray
        The optimum, or a feasible point that reached the cutoff.
    supports, duals : ndarray
        At an optimum, the constraint ``supports[q, k]`` has the dual ``duals[q, k]``. Unused
        places hold -1 and 0.

    Examples
    --------
    >>> from psvopt import Problem, Status
    >>> from psvopt.backends import Claim, Claims
    >>> claims = Claims.blank(Problem([1, 1], [[1, 2]], row_lower=2, lower=0), 1)
    >>> claims.record(0, Claim(Status.OPTIMAL, x=[0, 1], duals=[0.5]))
    >>> claims.supports, claims.duals
    (array([[0]], dtype=int32), array([[0.5]]))
    """

    outcomes: NDArray[np.int8]
    points: Floats
    supports: NDArray[np.int32]
    duals: Floats

    @classmethod
    def blank(cls, problem: Problem, count: int) -> "Claims":
        """Room for the answers of a batch.

        Parameters
        ----------
        problem : Problem
            The region.
        count : int
            The number of objectives.

        Returns
        -------
        Claims
            Every outcome is ``UNKNOWN``.
        """
        width = min(problem.shape)
        return cls(
            np.zeros(count, np.int8),
            np.zeros((count, problem.shape[1])),
            np.full((count, width), -1, np.int32),
            np.zeros((count, width)),
        )

    def record(self, q: int, claim: Claim) -> None:
        """Fill in one answer.

        Parameters
        ----------
        q : int
            The position of the objective.
        claim : Claim
            What the solver said of it.
        """
        self.outcomes[q] = Outcome[Status(claim.status).name]
        if claim.x is not None:
            self.points[q] = claim.x
        if claim.status == Status.OPTIMAL and claim.duals is not None:
            duals = np.asarray(claim.duals)
            rows = np.flatnonzero(duals)
            rows = rows[np.argsort(-abs(duals[rows]))[: self.supports.shape[1]]]
            self.supports[q, : len(rows)], self.duals[q, : len(rows)] = rows, duals[rows]


class Session(ABC):
    """A problem that is loaded in a solver, which keeps its basis from one solve to the next.

    Examples
    --------
    >>> from psvopt import Problem
    >>> from psvopt.backends import get_backend
    >>> session = get_backend("highs").open_session(Problem([1], [[2]], row_lower=1))
    >>> session.solve().x
    array([0.5])
    >>> session.change(Problem([1], [[2], [1]], row_lower=[1, 3]), np.arange(1), np.arange(1))
    >>> session.solve().x
    array([3.])
    """

    @abstractmethod
    def solve(self, time_limit: float | None = None) -> Claim:
        """Solve the present problem.

        Parameters
        ----------
        time_limit : float, optional
            In seconds, for this call alone.

        Returns
        -------
        Claim
        """

    @abstractmethod
    def change(self, problem: Problem, rows: Ints, columns: Ints) -> None:
        """Take on another problem, of the same sense. Any cost or bound may differ.

        Parameters
        ----------
        problem : Problem
            The rows and columns that stay come first, with the same entries. The rest are new.
        rows, columns : ndarray
            The old positions of those that stay, in rising order.
        """

    def basis(self) -> Basis | None:
        """The last basis, with which `Solver` starts a new session after any other change.

        Returns
        -------
        ndarray or None
            For each column and then each row: 0 if it is basic, 1 if it is on its upper limit, and
            else -1. None, the default, has the new session start afresh.
        """
        return None

    def start_from(self, basis: Basis) -> None:
        """Take a hint for the first solve. By default it is ignored.

        Parameters
        ----------
        basis : ndarray
            As from `basis`. It may be singular, of the wrong size, or name an infinite limit.
        """
        return


class Backend(ABC):
    """A solver. A subclass sets `name`, and gives `version` and `solve`.

    Attributes
    ----------
    name : str
        What results call it.
    solves_qps : bool
        Whether it takes a problem with a `Q`.
    solves_integers : bool
        Whether it takes integer variables, with a linear objective.

    Examples
    --------
    >>> from psvopt.backends import Backend, Claim
    >>> class Floor(Backend):
    ...     name = "floor"
    ...     def version(self):
    ...         return "1.0"
    ...     def solve(self, problem, time_limit=None):
    ...         return Claim(psvopt.Status.OPTIMAL, problem.lower, np.zeros(problem.shape[0]))
    >>> psvopt.solve(psvopt.Problem([1, 2], lower=3), Floor())
    <Result: optimal, objective 9; proved, by floor>
    """

    name: str
    solves_qps: bool = False
    solves_integers: bool = False

    @abstractmethod
    def version(self) -> str:
        """The solver's version.

        Returns
        -------
        str

        Raises
        ------
        Exception
            One that says why, if the solver cannot be used.
        """

    @abstractmethod
    def solve(self, problem: Problem, time_limit: float | None = None) -> Claim:
        """Solve one problem, in its own sense.

        Parameters
        ----------
        problem : Problem
            Already scaled, unless it has integer variables or is in a comparison.
        time_limit : float, optional
            In seconds.

        Returns
        -------
        Claim
        """

    def objection(self, problem: Problem) -> str | None:
        """Why this backend cannot take a problem.

        Parameters
        ----------
        problem : Problem

        Returns
        -------
        str or None
            None if it can.
        """
        if problem.has_integers and not self.solves_integers:
            return "it takes no integer variables"
        if problem.has_integers and problem.Q is not None:
            return "it takes no integer variables with a quadratic objective"
        return "it solves no QP" if problem.Q is not None and not self.solves_qps else None

    def solve_many(
        self, problem: Problem, objectives: Floats, cutoff: float = -np.inf, threads: int = 1
    ) -> Claims:
        """Minimise many objectives over one region.

        Parameters
        ----------
        problem : Problem
            Only its feasible region counts.
        objectives : ndarray
            One vector of costs in each row.
        cutoff : float
            An objective may stop at any feasible point where it is at most this.
        threads : int
            How many the backend may use.

        Returns
        -------
        Claims
        """
        claims = Claims.blank(problem, len(objectives))
        for q, costs in enumerate(objectives):
            claims.record(q, self.solve(with_costs(problem, costs)))
        return claims

    def with_options(self, options: Options, log: bool = False) -> "Backend":
        """This backend with other settings. It is not changed itself. By default it has none.

        Parameters
        ----------
        options : dict
            The solver's own settings, by name.
        log : bool
            Whether to write the solver's output to `sys.stdout`.

        Returns
        -------
        Backend

        Raises
        ------
        BackendError
            If a name is unknown, or a value is refused.
        """
        require_known(self.name, options, ())
        return self

    def open_session(self, problem: Problem) -> Session | None:
        """Load a problem that will be changed and solved again.

        Parameters
        ----------
        problem : Problem

        Returns
        -------
        Session or None
            None, the default, has each version of the problem solved afresh.
        """
        return None


def cause_of(error: Exception) -> BaseException:
    """OR-Tools can raise an AttributeError on top of the real error."""
    return (isinstance(error, AttributeError) and error.__context__) or error


def with_costs(problem: Problem, costs: Floats) -> Problem:
    """The LP that minimises `costs` over the problem's feasible region."""
    return altered(problem, c=costs, Q=None, offset=0.0, maximize=False)


def region_of(problem: Problem) -> Problem:
    """The problem without its objective."""
    return with_costs(problem, np.zeros(problem.shape[1]))
