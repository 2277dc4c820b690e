"""Whether a hyperplane separates two classes: LP (20), on as few of the rows as will do."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints, middle
from psvopt._base.decimals import differences
from psvopt._base.subsets import Review, solve_on_subset
from psvopt.backends import Backend
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.samples import as_samples
from psvopt.data.sampling import first_count, first_rows
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Certificate, Optimal, Unbounded
from psvopt.proofs.lp.checking import check_strictly
from psvopt.proofs.rows.hyperplanes import margins, unseparated
from psvopt.reduction.settings import Settings
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.proving import prove

_ROWS_AT_ONCE = 400


@dataclass(frozen=True)
class Clash:
    """Rows whose classes' hulls meet, with the duals of (20) that show where."""

    rows: Ints
    duals: NDArray[Any]

    def holds(self, X: Floats, signs: Ints) -> bool:
        """For the rows as they were given, and not only for their differences."""
        problem = formulations.separability(X[self.rows], signs[self.rows])
        return bool(check_strictly(problem, Optimal(np.zeros(X.shape[1] + 2), self.duals)))


@dataclass(frozen=True, eq=False)
class Separability:
    """What `is_separable` found. It is truthy if the classes are separable.

    Attributes
    ----------
    separable : bool
    certificate : Optimal or Unbounded
        Passes `check` on `formulations.separability` for the rows of `classes`, either way.
    classes : tuple
        The first two labels that are not separable, or else the last two.
    rows : ndarray of int
        A few rows that clash, or none.
    """

    separable: bool
    certificate: Certificate
    classes: tuple[Any, Any]
    rows: Ints

    def __bool__(self) -> bool:
        return self.separable

    def __repr__(self) -> str:
        if self.separable:
            return "<Separable, with a proof>"
        return f"<Not separable: rows {self.rows.tolist()} clash>"


class NotSeparableError(ValueError):
    """No hyperplane separates two of the classes.

    Attributes
    ----------
    rows : ndarray of int
        A few rows that clash: a weighted mean of those in one class is one of those in the other.
    classes : tuple
        Their two labels.
    certificate : Optimal
        Passes `check` on `formulations.separability` for the rows of those two classes.

    Examples
    --------
    >>> try:
    ...     psvopt.reduce([[0], [1], [2]], ["a", "b", "a"])
    ... except psvopt.NotSeparableError as error:
    ...     print(error.rows, error.classes)
    [0 1 2] ('a', 'b')
    """

    _remark = ""
    _advice = "use the method auto, which is exact for the soft margin with one C"

    def __init__(self, rows: Ints, classes: tuple[Any, Any], certificate: Certificate) -> None:
        super().__init__(rows, classes, certificate)
        self.rows, self.classes, self.certificate = rows, classes, certificate

    def _restated(self, **parts: Any) -> "NotSeparableError":
        """A new error with these attributes replaced. `_advice` follows "For such data"."""
        state = vars(self) | parts
        error = NotSeparableError(state["rows"], self.classes, state["certificate"])
        vars(error).update(state)
        return error

    def __str__(self) -> str:
        return (
            f"no hyperplane separates the classes {self.classes[0]!r} and {self.classes[1]!r}: "
            f"rows {', '.join(map(str, self.rows))} clash, since a weighted mean of those in one "
            f"class equals a weighted mean of those in the other. {self._remark}For such data "
            f"{self._advice}"
        )


def is_separable(X: Any, y: Any, backend: str | Backend = "simplex") -> Separability:
    """Whether a hyperplane separates each class from each other one, with the proof.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (rows, features)
    y : array-like of shape (rows,)
        Any labels, in two or more classes.
    backend : str or Backend, default "simplex"
        Solves the LPs.

    Returns
    -------
    Separability
        Truthy or falsy, with a `certificate` either way, and the `rows` and `classes` that clash.

    Raises
    ------
    InputError
        If the rows or the labels are malformed.
    UnprovedError
        If neither answer could be proved.

    Examples
    --------
    >>> psvopt.is_separable([[0], [1], [2]], ["a", "a", "b"])
    <Separable, with a proof>
    >>> psvopt.is_separable([[0], [1], [2]], ["a", "b", "a"])
    <Not separable: rows [0, 1, 2] clash>
    """
    settings = Settings(backend=backend)
    try:
        for pair in class_pairs(as_samples(X, y)):
            hyperplane = Separator(pair, settings).require()
    except NotSeparableError as error:
        return Separability(False, error.certificate, error.classes, error.rows)
    omega = margins(pair.X, pair.signs, hyperplane).min() / 2
    ray = Unbounded(np.zeros(len(hyperplane) + 1), np.append(hyperplane, omega))
    return Separability(True, ray, pair.labels, np.zeros(0, int))


def not_separable(pair: ClassPair, clash: Clash) -> NotSeparableError:
    duals = np.zeros(len(pair.X), clash.duals.dtype)
    duals[clash.rows] = clash.duals
    certificate = Optimal(np.zeros(pair.X.shape[1] + 2), duals)
    return NotSeparableError(pair.numbers[clash.rows], pair.labels, certificate)


@dataclass
class Separator:
    """The hyperplane of a pair, which is sought only when it is needed, and only once.

    Each method raises `NotSeparableError` if it finds rows that clash. `start` are the first rows
    to solve on.
    """

    pair: ClassPair
    settings: Settings
    hyperplane: NDArray[Any] | None = None
    deadline: Deadline = field(default_factory=Deadline)
    _has_looked: bool = False

    def require(self, start: Ints | None = None) -> NDArray[Any]:
        """A hyperplane (w, b) that has passed on every row."""
        for exact in (True,) if self.settings.exact else (False, True):
            if self.hyperplane is None:
                self._seek(start, exact)
        if self.hyperplane is None:
            raise UnprovedError(
                "it could be proved neither that the classes are separable nor that they are not"
            )
        return self.hyperplane

    def look(self, start: Ints | None = None) -> None:
        """One attempt, whose failure decides nothing."""
        if self.hyperplane is None and not self._has_looked:
            self._has_looked = True
            self._seek(start, self.settings.exact)

    def offer(self, hyperplane: Floats) -> None:
        """Take a guess, if it passes."""
        X, signs, threads = self.pair.X, self.pair.signs, self.settings.threads
        if self.hyperplane is None and not len(unseparated(X, signs, hyperplane, threads)):
            self.hyperplane = hyperplane

    def _seek(self, start: Ints | None, exact: bool) -> None:
        X, signs, settings = self.pair.X, self.pair.signs, self.settings

        def solve(rows: Ints) -> tuple[NDArray[Any] | None, Ints]:
            """The hyperplane of some rows, and all rows that it leaves on the wrong side."""
            found = None if self.deadline.passed() else self._solve(rows, exact)
            if isinstance(found, Clash) and not exact:
                # Seen from one of them, rows that are merely very close no longer seem to meet.
                found = self._solve(found.rows, exact)
                found = found if isinstance(found, Clash) and found.holds(X, signs) else None
            if isinstance(found, Clash):
                raise not_separable(self.pair, found)
            wrong = rows[:0] if found is None else unseparated(X, signs, found, settings.threads)
            return found, wrong

        if start is None:
            start = first_rows(signs, first_count(X.shape[1]), settings.generator())
        found, wrong = solve_on_subset(start, solve, lambda it, _: Review(it[1], _ROWS_AT_ONCE))
        self.hyperplane = None if len(wrong) else found

    def _solve(self, rows: Ints, exact: bool) -> NDArray[Any] | Clash | None:
        block, signs, backend = self.pair.X[rows], self.pair.signs[rows], self.settings.backend
        origin = middle(block)
        problem = formulations.separability(block if exact else differences(block, origin), signs)

        def hyperplane(ray: NDArray[Any]) -> NDArray[Any]:
            return ray[:-1] if exact else np.append(ray[:-2], ray[-2] - ray[:-2] @ origin)

        # The hyperplane is checked on every row anyway, so its ray needs no proof of its own.
        lead = None if exact else Caller(backend, self.deadline).ask(problem).ray
        if lead is not None and not len(unseparated(block, signs, hyperplane(lead), 1)):
            return hyperplane(lead)
        proof = prove(problem, backend, self.deadline.remaining(), exact)[1]
        certificate = proof and proof.certificate
        if isinstance(certificate, Optimal):
            return Clash(rows[certificate.duals != 0], certificate.duals[certificate.duals != 0])
        return hyperplane(certificate.ray) if isinstance(certificate, Unbounded) else None
