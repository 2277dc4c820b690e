"""`remove_redundant`, and what it returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints, require_row
from psvopt._base.blas import one_blas_thread
from psvopt._base.display import Displayed, Sheet, heading_of
from psvopt._base.rounding import require_exact
from psvopt._base.text import listed
from psvopt._base.threads import thread_count
from psvopt.backends import Backend
from psvopt.formats.proof_files import encode_redundancy
from psvopt.modeling.problem import Problem, altered, require_continuous
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.redundancy.sides import BOUND, Sides, region_of_rows
from psvopt.reduction.redundancy.batches import decide_in_batches
from psvopt.reduction.redundancy.ledger import EmptyRegion, Ledger
from psvopt.reduction.redundancy.one_by_one import decide_in_turn, irreducible
from psvopt.reduction.settings import Progress, Settings, ignore_progress
from psvopt.solving.solve import problem_and_link

_NAMES_SHOWN = 12
_NARROW = 100  # variables, up to which a dense basis is always the quicker way
_SIDES_A_VARIABLE = 3
_WIDEST = 1000


@dataclass(frozen=True, eq=False, repr=False)
class ReducedProblem(Displayed):
    """What `remove_redundant` returns: the rows that are needed, with a proof for every row.

    Attributes
    ----------
    problem : Problem
        With the kept rows, whole and under their names, and the objective and bounds as they were.
    rows : ndarray of int
        The positions of the kept rows in the given problem, in order.
    undecided : ndarray of int
        Those of them that are kept for want of a proof either way.

    Examples
    --------
    >>> problem = psvopt.Problem(c=[1], A=[[1], [1], [2]], row_upper=[3, 1, 2])
    >>> kept = psvopt.remove_redundant(problem)
    >>> kept.rows, kept.removed
    (array([1]), array([0, 2]))
    >>> kept.explain(2)
    'row[2] is removed: it follows from row[1].'
    """

    problem: Problem
    rows: Ints
    undecided: Ints
    _given: Problem
    _proof: RedundancyProof

    @property
    def removed(self) -> Ints:
        """The positions of the other rows."""
        return np.delete(np.arange(self._given.shape[0]), self.rows)

    @property
    def is_empty(self) -> bool:
        """Whether the region is proved empty. The kept rows then conflict, with the bounds."""
        return self._proof.conflict is not None

    def verify(self, exact: bool = False) -> Verdict:
        """Check the proof of every row again, with no solver.

        Parameters
        ----------
        exact : bool, default False
            Move no number. A proof that is only ``nearby`` is then refused.

        Returns
        -------
        Verdict
            Truthy with its kind as `proof`, or falsy with a `reason`.
        """
        return self._proof.check(self._given, self.rows, exact, thread_count(None))

    def explain(self, i: int) -> str:
        """Why a row was kept or removed.

        Parameters
        ----------
        i : int
            Its position in the given problem.

        Returns
        -------
        str
            With a point that breaks only that row, or with the rows that imply it.

        Raises
        ------
        InputError
            If there is no such row.
        """
        require_row(i, self._given.shape[0])
        name = self._given.constraints[i]
        if i in self.undecided:
            return f"{name} is kept as undecided: no proof was found either way."
        for rows, points in self._proof.witnesses:
            if i in rows:
                point = listed([f"{float(value):.6g}" for value in points[rows == i][0]])
                return f"{name} is kept: without it, the point ({point}) would be feasible."
        return f"{name} is removed: {self._why_removed(i)}."

    def _why_removed(self, i: int) -> str:
        if self.is_empty:
            return "the kept rows leave no feasible point"
        sides, supports = Sides(self._given), dict[int, Ints]()
        for step in self._proof.steps:
            own = step.part(sides.rows[step.sides] == i)
            supports.update(zip(own.sides.tolist(), own.supports, strict=True))
        if len(supports) < np.count_nonzero(sides.rows == i):
            return "it stays clear of a polytope that holds the whole region"
        rows = sorted({int(sides.rows[j]) for it in supports.values() for j in it if j >= 0})
        names = [self._given.constraints[row] for row in rows if row != BOUND]
        names += ["the bounds"] * (BOUND in rows)
        return f"it follows from {listed(names)}" if names else "it holds at every point"

    def _proof_contents(self) -> dict[str, Any]:
        return encode_redundancy(self._given, self._proof, self.rows)

    def _sheet(self) -> Sheet:
        def named(rows: Ints) -> str:
            names = [self._given.constraints[i] for i in rows[:_NAMES_SHOWN]]
            return ", ".join(names + ["..."] * (len(rows) > len(names))) or "none"

        lists = {"kept": self.rows, "removed": self.removed, "undecided": self.undecided}
        return Sheet(heading_of(self), [(k, named(it)) for k, it in lists.items() if len(it)])

    def __repr__(self) -> str:
        undecided = f", {len(self.undecided):,} undecided" if len(self.undecided) else ""
        return (
            f"<ReducedProblem: kept {len(self.rows):,} of {self._given.shape[0]:,} constraints"
            f"{undecided}{', whose region is empty' if self.is_empty else ''}>"
        )


def remove_redundant(
    problem: Any,
    backend: str | Backend = "auto",
    exact: bool = False,
    n_jobs: int | None = None,
    *,
    progress: Progress | None = None,
) -> ReducedProblem:
    """Remove the constraints that the others and the bounds imply, with a proof for every row.

    The feasible region stays as it is, and no kept row can go without changing it. Of duplicates
    the first stays, and a row that only touches the region goes. A row with two sides is kept whole
    if either is needed. The variables' bounds always stay, and the objective plays no part. Of an
    empty region, a few rows stay that conflict.

    Parameters
    ----------
    problem : Problem, Model or Pyomo model
    backend : str or Backend, default "auto"
        Solves the LPs.
    exact : bool, default False
        Move no number. Otherwise rounded numbers may move, as they may for an optimum.
    n_jobs : int, optional
        The number of threads. All cores by default.
    progress : callable, optional
        Called now and then with the work done and all the work, first for the batches and then for
        the rows that get an LP of their own.

    Returns
    -------
    ReducedProblem
        With the smaller `problem`, the `rows` that it kept, and `verify`. `write_proof` takes it.

    Raises
    ------
    InputError
        If the problem is not valid or has integer variables, or `exact` is asked of numbers that
        floats have rounded. The rows that can go from its relaxation can go from it too.
    BackendError
        If the backend is unknown, or cannot take the problem.

    Examples
    --------
    >>> A, b = [[1, 0], [0, 1], [1, 1], [1, 0]], [1, 1, 2, 1]
    >>> kept = psvopt.remove_redundant(psvopt.Problem(c=[0, 0], A=A, row_upper=b))
    >>> kept.rows
    array([0, 1])
    >>> bool(kept.verify(exact=True))
    True
    """
    given, _ = problem_and_link(problem)
    require_continuous(given, "remove_redundant")  # a row may cut off no integer point
    if exact:
        require_exact(given.rounded)
    threads, progress = thread_count(n_jobs), progress or ignore_progress
    settings = Settings(backend=backend, exact=exact, n_jobs=threads, progress=progress)
    with one_blas_thread(), np.errstate(all="ignore"):  # a wild lead may overflow, and is refused
        proof = _find_proof(Ledger(Sides(given), settings, backend))
    rows, region = proof.kept, region_of_rows(given, proof.kept)
    parts = {name: getattr(region, name) for name in ("A", "row_lower", "row_upper")}
    names = given.constraints.without(np.delete(np.arange(given.shape[0]), rows))
    smaller = altered(given, **parts, constraints=names)
    return ReducedProblem(smaller, rows, proof.undecided, given, proof)


def _find_proof(ledger: Ledger) -> RedundancyProof:
    """Batches first, and an LP of its own only for a row that they leave."""
    sides = ledger.sides
    count = len(sides) - len(sides.bounds)
    is_tall = sides.width <= _NARROW or _SIDES_A_VARIABLE * sides.width <= count
    try:
        ledger.require_uncrossed()
        if count and is_tall and 0 < sides.width <= _WIDEST:
            present, open_rows = decide_in_batches(ledger)
        else:
            survivors = ledger.without_copies(np.arange(len(sides.bounds), len(sides)))
            present = open_rows = np.unique(sides.rows[survivors])
        undecided = decide_in_turn(ledger, present, open_rows) if len(open_rows) else open_rows
    except EmptyRegion as empty:
        return irreducible(ledger, empty)
    witnesses, steps, screens = ledger.witnesses, ledger.steps, ledger.screens
    return RedundancyProof(tuple(witnesses), undecided, tuple(steps), tuple(screens))
