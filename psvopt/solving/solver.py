"""`Solver`: one problem, changed and solved again and again."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from numpy.typing import ArrayLike
from scipy import sparse

from psvopt._base.arrays import are_equal
from psvopt._base.pickles import migrated
from psvopt.backends import Backend
from psvopt.backends.options import Options
from psvopt.modeling.constraints import Constraint
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.lp.checking import allowed_moves
from psvopt.solving import changes
from psvopt.solving.caller import Deadline, require_time_limit
from psvopt.solving.proving import Candidate, backends_for, require_able
from psvopt.solving.recovery import Remedy
from psvopt.solving.restarts import Restart
from psvopt.solving.result import Result, result_of
from psvopt.solving.solve import problem_and_link, prove_any

_MAX_OWN_BASIS = 400  # up to here the own simplex restarts sooner than HiGHS
_MAX_OWN_ENTRIES = 400_000
_MAX_DENSE_ENTRIES = 100_000


@migrated("solving:solver")
class Solver:
    """Keeps a backend's model and basis while the problem changes. Every result is checked.

    It is for scenarios, controllers, cutting planes and column generation. A QP restarts from its
    last active set, and goes to the backend only where that fails. A change that is refused leaves
    the solver as it was, and earlier results never change.

    Parameters
    ----------
    problem : Problem, Model or Pyomo model
        It is read once. Nothing is loaded back into a Pyomo model.
    backend : str or Backend
        ``simplex``, ``highs`` and ``glop`` restart an LP from the last basis, and others solve
        afresh. ``auto`` takes the own simplex for a small LP and HiGHS for a large one, and tries
        the rest where that gives no proof.
    options : dict, optional
        The solver's own settings, as for `solve`.
    tolerance : float, optional
        As for `solve`.
    log : bool
        Print the solver's output.

    Raises
    ------
    InputError
        If the model is not valid.
    BackendError
        If the backend is unknown, cannot take the problem, or refuses an option.

    Examples
    --------
    >>> solver = psvopt.Solver(psvopt.Problem(c=[3, 2], A=[[1, 1]], row_lower=4, lower=0))
    >>> solver.solve().x
    array([0., 4.])
    >>> solver.add_rows([[0, 1]], upper=1)
    >>> solver.solve().x
    array([3., 1.])
    >>> solver.update(c=[1, 2])
    >>> solver.solve().x
    array([4., 0.])
    """

    def __init__(
        self,
        problem: Any,
        backend: str | Backend = "auto",
        options: Options | None = None,
        *,
        tolerance: float | None = None,
        log: bool = False,
    ) -> None:
        self._problem = problem_and_link(problem)[0]
        self._asked, self._options, self._log = backend, options, log
        self._tolerance = allowed_moves(self._problem, False, tolerance)
        self._is_small = _is_small(self._problem)
        self._restart = Restart(next(self._backends(self._problem, self._is_small)))
        self._options = dict(options or {})

    @property
    def problem(self) -> Problem:
        """The problem as it now stands."""
        return self._problem

    def replace(self, model: Any) -> None:
        """Take on another model, whatever has changed. What has the same name keeps its basis.

        Parameters
        ----------
        model : Problem, Model or Pyomo model
            Such as the same function makes of other data. Earlier changes are dropped.

        Raises
        ------
        InputError
            If the model is not valid.
        """
        self._adopt(problem_and_link(model)[0])

    def require(
        self, constraint: Constraint | Iterable[Constraint], name: str | None = None
    ) -> Any:
        """Add constraints after the present ones, as `Model.require` does.

        Parameters
        ----------
        constraint : Constraint or iterable of Constraint
            A comparison such as ``x.sum() <= 40``. Its variables go by their names and labels.
        name : str, optional
            The key to its duals and slacks, and for `update` and `remove_rows`.

        Returns
        -------
        str or list of str
            The name, or for several without one, the name of each.

        Raises
        ------
        InputError
            If the name is taken, the problem lacks a variable, or the constraint is not convex.
        """
        problem, names = changes.with_constraints(self._problem, constraint, name)
        self._adopt(problem)
        return names

    def update(
        self,
        c: Any = None,
        row_lower: Any = None,
        row_upper: Any = None,
        lower: Any = None,
        upper: Any = None,
        *,
        A: Any = None,
        Q: Any = None,
    ) -> None:
        """Replace costs, bounds or matrices. What is left out stays as it is.

        Parameters
        ----------
        c, row_lower, row_upper, lower, upper : float, array_like, dict or Series, optional
            A whole vector, or one number for every entry. A dict or a Series changes only the
            blocks or entries that it names. A Series or DataFrame in a dict is aligned by label.
        A, Q : array_like, sparse matrix or DataFrame, optional
            A whole matrix. A DataFrame changes only the entries whose row and column it names.

        Raises
        ------
        InputError
            For a NaN, a wrong shape, an unknown name or label, or a `Q` that is not convex.
        """
        given = {"c": c, "A": A, "Q": Q, "lower": lower, "upper": upper}
        given |= {"row_lower": row_lower, "row_upper": row_upper}
        given = {what: values for what, values in given.items() if values is not None}
        self._adopt(changes.updated(self._problem, given))

    def add_rows(
        self,
        A: Any,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        *,
        name: str | None = None,
    ) -> None:
        """Add the constraints ``lower <= A x <= upper`` after the present ones.

        Parameters
        ----------
        A : array_like or sparse matrix of shape (k, n)
            A vector is one row. A Series or DataFrame goes by the variables' names or labels, and
            is zero for those that it leaves out.
        lower, upper : float or array_like of shape (k,), optional
            One that is left out is infinite.
        name : str, optional
            Of the new block. By default the rows are numbered on.

        Raises
        ------
        InputError
            For a NaN, a wrong shape, or a name that is taken.
        """
        self._adopt(changes.with_rows(self._problem, A, lower, upper, name))

    def add_columns(
        self,
        c: ArrayLike,
        A: Any = None,
        lower: ArrayLike | None = None,
        upper: ArrayLike | None = None,
        *,
        integer: ArrayLike = False,
        name: str | None = None,
    ) -> None:
        """Add variables after the present ones.

        Parameters
        ----------
        c : float or array_like of shape (k,)
            Their costs.
        A : array_like or sparse matrix of shape (m, k), optional
            Their entries in the present rows, zero by default. A vector is one column. A Series
            or DataFrame goes by the rows' names or labels.
        lower, upper : float or array_like of shape (k,), optional
            One that is left out is infinite, so the variables are free by default.
        integer : bool or array_like of shape (k,), default False
            Which of them must be whole numbers.
        name : str, optional
            Of the new block. By default the variables are numbered on.

        Raises
        ------
        InputError
            For a NaN, a wrong shape, or a name that is taken.
        """
        self._adopt(changes.with_columns(self._problem, c, A, lower, upper, integer, name))

    def remove_rows(self, indices: Any) -> None:
        """Remove constraints. Later ones move up, and keep their names.

        Parameters
        ----------
        indices : int, str, or a sequence of either, or a mask
            Positions as in ``result.duals``, or the names of blocks or entries. A mask that is a
            Series goes by its labels.

        Raises
        ------
        InputError
            If there is no such row.
        """
        self._adopt(changes.without_rows(self._problem, indices))

    def remove_columns(self, indices: Any) -> None:
        """Remove variables, as if each were zero. Later ones move up, and keep their names.

        Parameters
        ----------
        indices : int, str, or a sequence of either, or a mask
            Positions as in ``result.x``, or the names of blocks or entries. A mask that is a
            Series goes by its labels.

        Raises
        ------
        InputError
            If there is no such column.
        """
        self._adopt(changes.without_columns(self._problem, indices))

    def solve(
        self,
        time_limit: float | None = None,
        exact: bool = False,
        *,
        proof_time: float | None = 10.0,
    ) -> Result:
        """Solve the problem as it now stands, and check the proof against it.

        Parameters
        ----------
        time_limit : float, optional
            In seconds, for this call. The next call goes on from where it stopped.
        exact : bool
            Give a certificate in rationals.
        proof_time : float or None, default 10.0
            As for `solve`. An integer problem is solved afresh each time.

        Returns
        -------
        Result
            As from `solve`.
        """
        problem, asked = self._problem, self._asked
        require_time_limit(time_limit)
        require_time_limit(proof_time, "proof_time")
        allowed = allowed_moves(problem, exact, self._tolerance)
        deadline = Deadline.after(time_limit)
        if found := self._restart.from_active_set(problem, deadline, allowed):
            return result_of(problem, *found, asked, time_limit=time_limit)
        attempts, proof = prove_any(
            self._working(), self._candidates(), asked, deadline.remaining(), proof_time, allowed
        )
        if attempts[0].recovery in (None, Remedy.AFRESH) and not attempts[0].out_of_time:
            self._restart.loaded = None  # its basis or its scaling has gone bad
        return result_of(problem, attempts, proof, asked, time_limit=time_limit)

    def __repr__(self) -> str:
        return f"<Solver on {self._restart.backend.name}, of {self._problem!r}>"

    def __copy__(self) -> "Solver":
        """Two solvers cannot share a session."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _restart=copy.copy(self._restart))
        return other

    def _adopt(self, problem: Problem) -> None:
        """Every change ends here. The next solve works out what it can keep."""
        last, is_small = self._problem, _is_small(problem)
        if self._asked != "auto":
            require_able(self._restart.backend, problem)
        elif is_small < self._is_small or _kind(problem) != _kind(last):
            self._restart.backend = next(self._backends(problem, is_small))
            self._is_small = is_small
        for what in ("A", "Q"):  # a factorisation is kept for as long as these are the same objects
            old, new = getattr(last, what), getattr(problem, what)
            if old is not new and are_equal(old, new):
                problem = altered(problem, **{what: old})
        self._problem = problem

    def _working(self) -> Problem:
        """The same numbers, dense if they are few: SciPy's overhead would outweigh the pivots."""
        problem, (rows, columns) = self._problem, self._problem.shape
        if sparse.issparse(problem.A) and self._is_small and rows * columns <= _MAX_DENSE_ENTRIES:
            return self._restart.densely(problem)
        return problem

    def _backends(self, problem: Problem, is_small: bool) -> Iterator[Backend]:
        preferred = ["simplex"] if is_small else []
        return backends_for(problem, self._asked, self._options, self._log, preferred)

    def _candidates(self) -> Iterator[Candidate]:
        first = self._restart.backend
        yield Candidate(first, self._restart.claim)
        if self._asked == "auto":
            others = self._backends(self._problem, self._is_small)
            yield from (Candidate(it) for it in others if it.name != first.name)


def _kind(problem: Problem) -> tuple[bool, bool]:
    return problem.Q is None, problem.has_integers


def _is_small(problem: Problem) -> bool:
    rows, columns = problem.shape
    fits = min(rows, columns) <= _MAX_OWN_BASIS and rows * columns <= _MAX_OWN_ENTRIES
    return fits and problem.Q is None and not problem.has_integers
