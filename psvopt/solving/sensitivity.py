"""The ranges of an LP's costs and right-hand sides, from a checked point and its duals.

Variable j < n is column j, and variable n + i is the activity of row i. No solver is asked: the
basis is read off the answer, so the ranges hold for the very point and duals that were returned.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, first_non_finite
from psvopt._base.blas import one_blas_thread
from psvopt._base.display import MOST_LINES, Displayed, Sheet, heading_of, the_rest
from psvopt._base.exact_systems import basis_of
from psvopt._native.ranging import ratio_tests
from psvopt.errors import InputError
from psvopt.modeling.names import Names
from psvopt.modeling.problem import Problem, require_continuous
from psvopt.proofs.certificates import Optimal
from psvopt.proofs.lp.inequalities import exact_part
from psvopt.solving.scaling import Scaling

_TOLERANCE = 1e-9  # of its terms, within which a value counts as zero
_NOISE = 1e-12  # of a value or a rate of the scaled problem
_MIN_PIVOT = 1e-10  # of the scaled matrix


class Range(NamedTuple):
    """The two ends of a range, or of many.

    Attributes
    ----------
    lower, upper : float, ndarray, Series or DataFrame
        An end that is open is infinite.
    """

    lower: Any
    upper: Any


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity(Displayed):
    """How far one cost, or one right-hand side, may move while the basis stays optimal.

    The ranges are computed in floats from a checked optimum, and carry no proof of their own.
    Each is worked out when it is first asked for, so on a large model ask for one block.

    Attributes
    ----------
    cost : (lower, upper)
        Two arrays, by variable. Within its range a cost leaves ``result.x`` optimal.
    rhs : (lower, upper)
        Two arrays, by constraint. Within its range a right-hand side leaves ``result.duals``
        optimal. Of a row with two limits it is the nearer one, and of an equation both together.
    primal_degenerate : bool
        A basic variable or row is on a limit, so other duals may be optimal too.
    dual_degenerate : bool
        A nonbasic variable or row has no reduced cost, so other points may be optimal too.

    Examples
    --------
    >>> problem = psvopt.Problem([3, 2], [[1, 1], [1, 0]], row_upper=[4, 3], lower=0, maximize=True)
    >>> ranges = psvopt.solve(problem).sensitivity()
    >>> ranges.cost
    Range(lower=array([2., 0.]), upper=array([inf,  3.]))
    >>> ranges.rhs_of("row[1]"), ranges.degenerate
    (Range(lower=0.0, upper=4.0), False)
    """

    _cost: Range
    _rhs: Range
    primal_degenerate: bool
    dual_degenerate: bool
    _problem: Problem = field(repr=False)

    @property
    def cost(self) -> Range:
        """The lowest and the highest cost of each variable."""
        return Range(*(end[self._problem.variables.shown] for end in self._cost))

    @property
    def rhs(self) -> Range:
        """The lowest and the highest right-hand side of each constraint."""
        return Range(*(end[self._problem.constraints.shown] for end in self._rhs))

    @property
    def degenerate(self) -> bool:
        """Whether other bases are optimal. The ranges still hold, but wider ones may too."""
        return self.primal_degenerate or self.dual_degenerate

    def cost_of(self, variable: Any) -> Range:
        """The range of the costs of one variable.

        Parameters
        ----------
        variable : Variable or str
            A whole variable or its name, or one entry's name such as ``"x[2]"``.

        Returns
        -------
        (lower, upper)
            Each in the variable's shape, with its labels.
        """
        return _part(self._cost, self._problem.variables, variable)

    def rhs_of(self, constraint: Any) -> Range:
        """The range of the right-hand sides of one constraint.

        Parameters
        ----------
        constraint : str
            A block's name, or one entry's such as ``"capacity[2]"``.

        Returns
        -------
        (lower, upper)
            Each in the block's shape, with its labels.
        """
        return _part(self._rhs, self._problem.constraints, constraint)

    def __repr__(self) -> str:
        kind = "degenerate, so the ranges may be wider" if self.degenerate else "not degenerate"
        return f"<Sensitivity: the optimum is {kind}>"

    def _sheet(self) -> Sheet:
        lines = []
        for kind, names, (lower, upper) in (
            ("cost", self._problem.variables, self._cost),
            ("rhs", self._problem.constraints, self._rhs),
        ):
            own = np.arange(len(names))[names.shown].tolist()
            lines += [
                (f"{kind} of {names[k]}", f"{lower[k]:.10g} to {upper[k]:.10g}")
                for k in own[:MOST_LINES]
            ]
            lines += the_rest(len(own), "ranges")
        return Sheet(heading_of(self), lines)


def require_linear(problem: Problem) -> None:
    if problem.Q is not None:
        raise InputError("ranges of costs and right-hand sides are for an LP, and this is a QP")
    require_continuous(problem, "sensitivity analysis")


@np.errstate(all="ignore")
def sensitivity(problem: Problem, optimum: Optimal) -> Sensitivity:
    require_linear(problem)
    scaling = Scaling.of(problem)
    scaled = scaling.apply(problem)
    if first_non_finite(scaled.A):
        scaling, scaled = Scaling.none(problem), problem
    x, duals = optimum.x / scaling.columns, optimum.duals * scaling.objective / scaling.rows
    with one_blas_thread():
        basis = _Basis(scaled, x, problem.sign * duals)

    def costs(asked: Ints) -> Floats:
        steps = problem.sign * basis.cost_steps(asked) / scaling.columns[asked] / scaling.objective
        return problem.c[asked] + np.sort(steps, axis=0)

    cost = _on_demand(costs, len(x))
    rhs = _on_demand(lambda asked: basis.rhs_ranges(asked) / scaling.rows[asked], len(duals))
    return Sensitivity(cost, rhs, *basis.degeneracy(), problem)


def _on_demand(work_out: Callable[[Ints], Floats], count: int) -> Range:
    known = np.full((2, count), np.nan)
    return Range(_End(work_out, known, 0), _End(work_out, known, 1))


@dataclass(frozen=True, eq=False)
class _End:
    """The lower or the upper ends, as an array whose entries are worked out when first read."""

    work_out: Callable[[Ints], Floats]
    known: Floats
    end: int

    def __getitem__(self, where: Any) -> Any:
        asked = np.atleast_1d(np.arange(self.known.shape[1])[where])
        if len(new := asked[np.isnan(self.known[0, asked])]):
            with np.errstate(all="ignore"):
                self.known[:, new] = self.work_out(new) + 0.0
        return self.known[self.end, where]

    def __reduce__(self) -> tuple[Any, ...]:
        """A factorisation cannot be stored, so a pickle holds the whole array."""
        return np.array, (self[:],)


class _Basis:
    """A square block of tight rows and basic columns, of a scaled problem seen as a minimum.

    `room` is how far each variable may fall and rise, and `reduced_room` the same of its reduced
    cost, while the answer stays optimal.
    """

    def __init__(self, problem: Problem, x: Floats, y: Floats) -> None:
        from scipy.sparse.linalg import splu  # slow to import

        self.problem, self.n = problem, len(x)
        A, c = sparse.csr_array(problem.A), problem.sign * problem.c
        self.values = np.append(x, A @ x)
        lower, upper = map(
            np.append, (problem.lower, problem.upper), (problem.row_lower, problem.row_upper)
        )
        self.room = _cleaned(
            np.array([self.values - lower, upper - self.values]).clip(min=0),
            np.append(abs(x), abs(A) @ abs(x)),
        )
        reduced = np.append(c - A.T @ y, y)
        reduced = _cleaned(reduced, np.append(abs(c) + abs(A.T) @ abs(y), abs(y)))
        at_lower, at_upper = self.room == 0
        self.reduced_room = np.where([at_upper, at_lower], np.inf, [reduced, -reduced]).clip(min=0)
        self.is_inside, self.is_priced = ~(at_lower | at_upper), reduced != 0
        self.is_fixed = lower == upper

        self.rows, self.columns = self._chosen(A)
        self.is_basic = np.arange(len(lower)) >= self.n
        self.is_basic[self.columns], self.is_basic[self.n + self.rows] = True, False
        lu = splu(sparse.csc_array(A[self.rows][:, self.columns]))
        rows, columns = self.rows[lu.perm_r.argsort()], self.columns[lu.perm_c.argsort()]
        self.rows, self.columns = rows, columns  # in the order of the factors
        # A cost moves the reduced costs of what is not basic, and a limit the values of what is.
        others = np.flatnonzero(~self.is_basic[: self.n])
        room = self.reduced_room[:, np.append(self.n + rows, others)]
        self.for_costs = _as_one_system(lu.U.T, lu.L.T, -A[rows][:, others].T, room)
        others = np.flatnonzero(self.is_basic[self.n :])
        room = np.where(self.is_priced, 0.0, self.room)[:, np.append(columns, self.n + others)]
        self.for_limits = _as_one_system(lu.L, lu.U, A[others][:, columns], room)

    def degeneracy(self) -> tuple[bool, bool]:
        is_free_to_enter = ~self.is_basic & ~self.is_priced & ~self.is_fixed
        return bool((self.is_basic & ~self.is_inside).any()), bool(is_free_to_enter.any())

    def cost_steps(self, asked: Ints) -> Floats:
        """How far each cost may fall, as a negative number, and rise."""
        steps = self.reduced_room[:, : self.n].copy()
        places = np.flatnonzero(np.isin(self.columns, asked))
        steps[:, self.columns[places]] = ratio_tests(*self.for_costs, places, _NOISE)
        return steps[:, asked] * [[-1], [1]]

    def rhs_ranges(self, asked: Ints) -> Floats:
        n, problem = self.n, self.problem
        is_upper = self.room[1, n:] <= self.room[0, n:]
        # The limit of a basic row may come up to the row's activity, and recede for ever.
        is_held = self.is_priced[n:] | self.is_fixed[n:]
        steps = np.where(np.array([~is_upper, is_upper]) & ~is_held, np.inf, 0.0)
        places = np.flatnonzero(np.isin(self.rows, asked))
        steps[:, self.rows[places]] = ratio_tests(*self.for_limits, places, _NOISE)
        side = np.where(is_upper, problem.row_upper, problem.row_lower)
        ends = np.where(self.is_inside[n:], self.values[n:], side) + steps * [[-1], [1]]
        # One limit cannot pass the other.
        ends[0] = np.where(is_upper & ~self.is_fixed[n:], ends[0].clip(problem.row_lower), ends[0])
        ends[1] = np.where(is_upper, ends[1], ends[1].clip(max=problem.row_upper))
        return np.where(np.isfinite(side), ends, [[-np.inf], [np.inf]])[:, asked]

    def _chosen(self, A: Matrix) -> tuple[Ints, Ints]:
        """The equations, the rows with duals and the columns off their bounds, and few others."""
        is_inside, is_priced, n = self.is_inside, self.is_priced, self.n
        tight, loose = np.flatnonzero(~is_inside[n:]), np.flatnonzero((is_inside | ~is_priced)[:n])
        spare = ~(is_priced | self.is_fixed)[n + tight], ~is_inside[loose]
        rows, columns = basis_of(exact_part(A, tight, loose), np.ones(n), *spare, _MIN_PIVOT)
        return tight[rows], loose[columns]


def _as_one_system(
    lower: Matrix, upper: Matrix, coupling: Matrix, room: Floats
) -> tuple[Matrix, Floats]:
    """``lower u = b``, ``upper v = u`` and ``w = coupling v``, with the `room` of v and w.

    With v in reverse, that is one lower triangular system.
    """
    count, size = coupling.shape
    flip = sparse.eye_array(size, format="csr")[::-1]
    blocks = [
        [lower, None, None],
        [-flip, flip @ upper @ flip, None],
        [None, -coupling @ flip, sparse.eye_array(count)],
    ]
    rooms = np.full((2, size), np.nan), room[:, :size][:, ::-1], room[:, size:]
    return sparse.block_array(blocks, format="csc").sorted_indices(), np.hstack(rooms)


def _cleaned(values: Floats, terms: Floats) -> Floats:
    return np.where(abs(values) <= _TOLERANCE * terms + _NOISE, 0.0, values)


def _part(ends: Range, names: Names, key: Any) -> Range:
    return Range(*(part_of(end, key, names) for end in ends))


def part_of(vector: Floats, key: Any, names: Names) -> Any:
    """The entries that a name or a variable stands for."""
    if hasattr(key, "is_indexed") and key.is_indexed():  # of a Pyomo model
        return {index: part_of(vector, part, names) for index, part in key.items()}
    name = key if isinstance(key, str) else getattr(key, "name", None)
    if not isinstance(name, str):
        raise KeyError(f"a name, or a whole variable, is needed, not {key!r}")
    return names.part(vector, name)
