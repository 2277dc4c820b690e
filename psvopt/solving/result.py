"""A checked answer, in the user's terms."""

from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from flint import fmpq

from psvopt._base.arrays import Floats
from psvopt._base.display import MOST_LINES, Displayed, Sheet, heading_of, the_rest
from psvopt._base.rationals import fraction, nearest_float
from psvopt.backends import Backend
from psvopt.errors import InputError, UnprovedError
from psvopt.modeling.expressions import Expression, evaluate
from psvopt.modeling.helpers import with_helpers
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem, require_continuous
from psvopt.proofs.certificates import (
    Certificate,
    Infeasible,
    Optimal,
    Refusal,
    Status,
    TreeProof,
    Unbounded,
    Verdict,
    is_rational,
    rounded,
)
from psvopt.proofs.checking import check
from psvopt.proofs.lp.checking import exact_objective, exact_vectors
from psvopt.proofs.lp.theorems import Theorem
from psvopt.solving.attempt import Attempt
from psvopt.solving.caller import require_time_limit
from psvopt.solving.explaining import Diagnosis, optimum_lines, ray_lines
from psvopt.solving.iis import Conflict
from psvopt.solving.recovery import Proof
from psvopt.solving.repairs import Repair
from psvopt.solving.sensitivity import Sensitivity, part_of, sensitivity

_VECTORS = {
    "values": "variables",
    "reduced_costs": "variables",
    "duals": "constraints",
    "slacks": "constraints",
}
_MAX_CANCELLATION = 1e3  # beyond it, the objective is added up in rationals


@dataclass(frozen=True, eq=False, repr=False)
class Result(Displayed):
    """The outcome of `solve`. Any status but ``unknown`` comes with a certificate that has passed.

    ``result[key]`` is the value of a variable, of an expression, or of a name such as ``"x[2]"``.
    It is a number, an array of the key's shape, or with labels a Series, or a DataFrame for two
    axes. The helper variables of `absolute` and `maximum` are only in `problem` and `certificate`.

    Attributes
    ----------
    problem : Problem
        What was solved.
    certificate : Optimal, Infeasible, Unbounded, TreeProof or None
        The proof, for `check`.
    residual : float or None
        How far a ``nearby`` proof misses a line, relative to the size of its terms.
    attempts : tuple of Attempt
        For each backend that was tried: its `claim`, its `outcome` and its times.
    link : object or None
        For a Pyomo model, what lets its components serve as keys.

    Examples
    --------
    >>> model = psvopt.Model()
    >>> x = model.variable("x", 2, lower=0)
    >>> _ = model.require([[1, 1], [1, 3]] @ x <= [4, 15], name="hours")
    >>> model.maximize([1, 2] @ x)
    >>> result = psvopt.solve(model)
    >>> print(result.status, result[x], result.dual("hours"), result.slack("hours"))
    optimal [0. 4.] [2. 0.] [0. 3.]
    """

    problem: Problem
    certificate: Certificate | TreeProof | None
    residual: float | None
    attempts: tuple[Attempt, ...]
    _asked: str | Backend = field(default="auto")
    link: Any = field(default=None, kw_only=True)
    _verdict: Verdict | None = field(default=None, kw_only=True)
    _time_limit: float | None = field(default=None, kw_only=True)

    @property
    def status(self) -> Status:
        """``optimal``, ``feasible``, ``infeasible``, ``unbounded`` or ``unknown``, as that text."""
        return Status.UNKNOWN if self.certificate is None else self.certificate.status

    @cached_property
    def proof(self) -> str | None:
        """``exact`` for the numbers as given, ``nearby`` if rounded ones had to move, or None."""
        return (self._verdict or check(self.problem, self.certificate)).proof

    @property
    def backend(self) -> str:
        """The backend that answered, or the last that was tried."""
        return self.attempts[-1].backend

    @property
    def iterations(self) -> int | None:
        """Those of all attempts together. None if no backend counted any."""
        counts = [it.iterations for it in self.attempts if it.iterations is not None]
        return sum(counts) if counts else None

    @cached_property
    def x(self) -> Floats | None:
        """The optimum, a ``feasible`` point, or where the ray of an unbounded problem starts."""
        return self._shown("values")

    @cached_property
    def objective(self) -> float | None:
        """The value at `x`. None unless the status is ``optimal`` or ``feasible``."""
        if not isinstance(self._in_floats, Optimal):
            return None
        problem, x = self.problem, self._in_floats.x
        with np.errstate(all="ignore"):
            value = problem.objective(x)
            slopes = abs(problem.c) + (0 if problem.Q is None else abs(problem.Q) @ abs(x))
            terms = slopes @ abs(x)
        is_sound = terms <= _MAX_CANCELLATION * abs(value) + 1e-300 < np.inf
        if not self._is_enclosed:
            is_sound &= abs(x[x != 0]).min(initial=1) > 1e-150  # or a product may underflow
        if is_sound and self._in_floats is self._point:
            return value
        return nearest_float(self._unrounded_objective)

    @cached_property
    def exact_objective(self) -> Fraction | None:
        """The `objective` as a fraction, where the proof is exact."""
        if not (isinstance(self._point, Optimal) and self.proof == "exact"):
            return None
        if not self._is_enclosed:
            return fraction(self._unrounded_objective)
        with suppress(Refusal), np.errstate(all="ignore"):
            theorem, _ = Theorem.of(self.problem, self._point, None).completed()
            return fraction(exact_objective(self.problem, theorem.vectors[0]))
        return None

    @property
    def bound(self) -> float | None:
        """Proved: no point has a better objective. It is infinite if there was no time for that."""
        if self.objective is None or not isinstance(self.certificate, TreeProof):
            return self.objective
        bound, sign = self.certificate.bound, self.problem.sign
        if bound is None:
            return -sign * np.inf
        if bound == fraction(self._unrounded_objective):
            return self.objective
        return sign * min(sign * nearest_float(bound), sign * self.objective)

    @property
    def gap(self) -> float | None:
        """From the `bound` to the `objective`, as a share of that. At most 1e-6 if ``optimal``."""
        if self.objective is None or self.bound is None:
            return None
        distance = abs(self.objective - self.bound)
        return distance and (distance / abs(self.objective) if self.objective else np.inf)

    @property
    def claimed_bound(self) -> float | None:
        """The solver's own bound for an integer problem. It is not checked."""
        return getattr(vars(self.attempts[-1]).get("raw"), "bound", None)

    @property
    def duals(self) -> Floats | None:
        """For each constraint, the slope of the optimal value in its bound, with integers fixed."""
        return self._shown("duals")

    @property
    def reduced_costs(self) -> Floats | None:
        """For each variable, the slope of the optimal value in its bound."""
        return self._shown("reduced_costs")

    @property
    def slacks(self) -> Floats | None:
        """For each constraint, how far it is from the nearer of its limits at `x`."""
        return self._shown("slacks")

    def __getitem__(self, key: Any) -> Any:
        x, names = self._present("values"), self.problem.variables
        if isinstance(key, Expression):
            return evaluate(key, x, names)
        if self.link and self.link.owns(key):
            return self.link.value(key, x)
        return self._part(x, key, names)

    def dual(self, constraint: Any) -> Any:
        """The slopes of the optimal value in the limits of a constraint.

        In an integer problem these are the prices with the integers fixed at their values.

        Parameters
        ----------
        constraint : str or Pyomo constraint
            A block's name, or one entry's such as ``"capacity[2]"``.

        Returns
        -------
        float, ndarray, Series, DataFrame or dict
            In the block's shape, with its labels. An indexed Pyomo component gives a dict.

        Raises
        ------
        UnprovedError
            If the status is not ``optimal``.
        KeyError
            If nothing has that name.
        """
        return self._part(self._present("duals"), constraint, self.problem.constraints)

    def slack(self, constraint: Any) -> Any:
        """How far a constraint is from the nearer of its limits. It is 0 where it binds.

        Parameters
        ----------
        constraint : str or Pyomo constraint
            As for `dual`.

        Returns
        -------
        float, ndarray, Series, DataFrame or dict
            As from `dual`.

        Raises
        ------
        UnprovedError
            If there is no point `x`.
        KeyError
            If nothing has that name.
        """
        return self._part(self._present("slacks"), constraint, self.problem.constraints)

    def reduced_cost(self, variable: Any) -> Any:
        """The slopes of the optimal value in the bounds of a variable.

        Parameters
        ----------
        variable : Variable, str or Pyomo variable
            A whole variable or its name, or one entry's name such as ``"x[2]"``.

        Returns
        -------
        float, ndarray, Series, DataFrame or dict
            As from `dual`.

        Raises
        ------
        UnprovedError
            If the status is not ``optimal``.
        KeyError
            If nothing has that name.
        """
        return self._part(self._present("reduced_costs"), variable, self.problem.variables)

    def by_name(self, what: str = "values") -> dict[str, float] | None:
        """One of the answer's vectors, with the name of each entry.

        Parameters
        ----------
        what : {"values", "reduced_costs", "duals", "slacks"}, default "values"
            Which vector.

        Returns
        -------
        dict or None
            None if the answer has no such vector.
        """
        if what not in _VECTORS:
            raise InputError(f"what must be one of {', '.join(_VECTORS)}, not {what!r}")
        vector, names = self._whole(what), getattr(self.problem, _VECTORS[what])
        return None if vector is None else names.by_name(vector)

    def sensitivity(self) -> Sensitivity:
        """The ranges of the costs and the limits within which an LP's basis stays optimal.

        Returns
        -------
        Sensitivity
            With the ranges `cost` and `rhs`, and whether the optimum is degenerate.

        Raises
        ------
        UnprovedError
            If the status is not ``optimal``.
        InputError
            For a QP or an integer problem.
        """
        if not isinstance(self._in_floats, Optimal):
            raise UnprovedError(f"there are no ranges: the status is {self.status}")
        return sensitivity(self.problem, self._in_floats)

    @property
    def conflict(self) -> Conflict | None:
        """For an infeasible problem, limits that cannot all hold, shrunk as by `explain`."""
        return None if self._diagnosis is None else self._diagnosis.conflict()

    @property
    def repair(self) -> Repair | None:
        """For an infeasible problem, the smallest change to its limits that makes it feasible.

        It takes another solve, with the same time limit, and is None if that gives no proof.
        An infeasible integer problem raises `InputError`.
        """
        if self._diagnosis is None:
            return None
        require_continuous(self.problem, "a repair")
        return self._diagnosis.repair(self._diagnosis.time_limit)

    @property
    def runaway(self) -> dict[str, float] | None:
        """For an unbounded problem, the variables that move along the ray, the fastest first."""
        if not isinstance(self._in_floats, Unbounded):
            return None
        names, ray = self.problem.variables, np.nan_to_num(self._in_floats.ray)
        own = np.arange(len(ray))[names.shown]
        order = own[np.argsort(-abs(ray[own]), kind="stable")[: np.count_nonzero(ray[own])]]
        return {names[j]: float(ray[j] / abs(ray[order[0]])) for j in order.tolist()}

    def explain(self, time_limit: float | None = None) -> str:
        """The answer in words: what binds, what conflicts, what runs away, or what went wrong.

        Parameters
        ----------
        time_limit : float, optional
            Seconds for shrinking the `conflict` and finding the `repair` of an infeasible problem.
            The first call has 6 by default, or the solve's own limit if that is less. A later call
            with a limit goes on from there, even after Ctrl-C.

        Returns
        -------
        str
            Long lists are folded.
        """
        require_time_limit(time_limit)
        if self._diagnosis is not None:
            told = self._diagnosis.lines(time_limit)
        elif (runaway := self.runaway) is not None:
            told = ray_lines(runaway)
        elif (duals := self.by_name("duals")) is not None:
            figures = self.objective, self.bound, self.gap
            told = optimum_lines(self.problem, self.status, duals, *figures)
        else:
            told = ["Unknown. No answer was proved."]
        if self._verdict and self._verdict.reason:
            told.append(f"{self._verdict.reason}.")
        return "\n".join([*told, *(f"{attempt}." for attempt in self.attempts)])

    def __repr__(self) -> str:
        value = "" if self.objective is None else f", objective {self.objective:.12g}"
        value += f", gap {self.gap:.2g}" if self.status == Status.FEASIBLE else ""
        proof = self.attempts[-1] if self.certificate is None else f"proved, by {self.backend}"
        return f"<Result: {self.status}{value}; {proof}>"

    def _proof_contents(self) -> dict[str, Any]:
        from psvopt.formats.proof_files import encode_status  # which knows every kind of proof

        return encode_status(self.problem, self._to_write())

    def _exact_tree(self) -> tuple[Problem, TreeProof]:
        from psvopt.solving.integer.exactly import as_exact_tree

        return self.problem, as_exact_tree(self.problem, self._to_write())

    def _to_write(self) -> Certificate | TreeProof:
        if self.certificate is None:
            raise UnprovedError("there is no proof to write: the status is unknown")
        return self.certificate

    def _sheet(self) -> Sheet:
        """The values of an optimum, or the rates of a ray. A conflict would take more solves."""
        names, lines = self.problem.variables, []
        if self.runaway is not None:
            rates = list(self.runaway.items())
            lines = [(name, f"runs away at {rate:+.6g}") for name, rate in rates[:MOST_LINES]]
            lines += the_rest(len(rates), "variables")
        elif self.x is not None:
            own = np.arange(len(names))[names.shown][:MOST_LINES]
            lines = [(names[j], f"{x + 0.0:.10g}") for j, x in zip(own, self.x, strict=False)]
            lines += the_rest(len(self.x), "variables")
        return Sheet(heading_of(self), lines)

    @cached_property
    def _diagnosis(self) -> Diagnosis | None:
        proof = self.certificate
        if not isinstance(proof, Infeasible | TreeProof) or self.status != Status.INFEASIBLE:
            return None
        return Diagnosis(self.problem, proof, self._asked, self._time_limit)

    @cached_property
    def _in_floats(self) -> Certificate | None:
        return self._point and rounded(self._point)

    @property
    def _point(self) -> Certificate | None:
        """The certificate, or in an integer problem that of the LP with its integers fixed."""
        proof = self.certificate
        return proof.point if isinstance(proof, TreeProof) else proof

    @property
    def _is_enclosed(self) -> bool:
        """Whether a QP's optimum was proved to lie near the floats, and never solved for."""
        is_solved = getattr(self._point, "unrounded", None) or is_rational(self._point)
        return self.problem.Q is not None and not is_solved

    @cached_property
    def _unrounded_objective(self) -> fmpq:
        assert self._point is not None
        return exact_objective(self.problem, exact_vectors(self.problem, self._point)[0])

    @cached_property
    @np.errstate(all="ignore")
    def _reduced_costs(self) -> Floats | None:
        proof, problem = self._in_floats, self.problem
        if not isinstance(proof, Optimal):
            return None
        return problem.gradient(proof.x) - problem.A.T @ proof.duals

    @cached_property
    @np.errstate(all="ignore")
    def _slacks(self) -> Floats | None:
        if self.x is None:
            return None
        problem = self.problem
        activity = problem.A @ with_helpers(problem, self.x)
        return np.fmin(activity - problem.row_lower, problem.row_upper - activity).clip(min=0)

    def _whole(self, what: str) -> Floats | None:
        """One of the vectors, with its entries for helper variables and their rows."""
        if what in ("values", "duals"):
            return getattr(self._in_floats, "x" if what == "values" else what, None)
        return self._slacks if what == "slacks" else self._reduced_costs

    def _shown(self, what: str) -> Floats | None:
        vector = self._whole(what)
        return None if vector is None else vector[getattr(self.problem, _VECTORS[what]).shown]

    def _present(self, what: str) -> Floats:
        vector = self._whole(what)
        if vector is None:
            raise UnprovedError(
                f"there are no {what.replace('_', ' ')}: the status is {self.status}"
            )
        return vector

    def _part(self, vector: Floats, key: Any, names: Names) -> Any:
        if self.link and self.link.owns(key):
            return self.link.part(vector, key, names)
        return part_of(vector, key, names)


def result_of(
    problem: Problem,
    attempts: list[Attempt],
    proof: Proof | None,
    asked: str | Backend,
    link: Any = None,
    time_limit: float | None = None,
) -> Result:
    if proof is None:
        return Result(problem, None, None, tuple(attempts), asked, link=link)
    fields = problem, proof.certificate, proof.verdict.residual, tuple(attempts), asked
    return Result(*fields, link=link, _verdict=proof.verdict, _time_limit=time_limit)
