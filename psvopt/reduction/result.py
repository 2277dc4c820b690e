"""What every method returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, require_row
from psvopt._base.display import MOST_LINES, Displayed, Sheet, heading_of, the_rest
from psvopt._base.pickles import migrated
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples, describe
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.certificates import Certificate, Verdict
from psvopt.reduction.names import promise_of


def _no_rows() -> Ints:
    return np.zeros(0, np.int64)


@dataclass(frozen=True, eq=False)
class Explanation:
    """Why a row was kept or dropped. It prints as a sentence.

    Attributes
    ----------
    row : int
        The row's number.
    kept : bool
        Whether it is among the kept rows.
    certificate : Optimal, Unbounded or None
        Passes `check` on ``discardability(X, y, row)``: on the rows of the row's class and
        `other_class`, if there are more classes. With a kernel, `X` is the mapped rows, or the
        problem is (25). Monomials are in the order of scikit-learn's `PolynomialFeatures`; with a
        positive `coef0`, a feature far from zero is first shifted to its median. It is None
        where the row has no proof of its own, as for a heuristic.
    reason : str
        The reason in words.
    other_class : object
        The class against which the row was judged.
    rows : ndarray of int
        The rows that make a dropped row needless.

    Examples
    --------
    >>> why = psvopt.reduce([[0], [1], [5]], ["a", "a", "b"]).explain(0)
    >>> why.kept, why.rows
    (False, array([1, 2]))
    """

    row: int
    kept: bool
    certificate: Certificate | None = field(repr=False)
    reason: str
    other_class: Any = None
    rows: Ints = field(default_factory=_no_rows)

    def renumbered(self, numbers: Ints) -> "Explanation":
        """The same explanation, for rows that you know by other numbers.

        Parameters
        ----------
        numbers : ndarray of int
            Row i is known as ``numbers[i]``.

        Returns
        -------
        Explanation
            A copy with `row` and `rows` replaced.
        """
        return replace(self, row=int(numbers[self.row]), rows=numbers[self.rows])

    def __str__(self) -> str:
        rows = f" (rows {', '.join(map(str, self.rows))})" if len(self.rows) else ""
        return f"Row {self.row} is {'kept' if self.kept else 'dropped'}: {self.reason}{rows}."

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """A notebook shows the sentence."""
        printer.text(str(self))


class Evidence:
    """What a method can say for its choice. This one can prove nothing, and `limit` says why."""

    def __init__(self, limit: str) -> None:
        self.limit = limit

    def explain(self, i: int, other: Any) -> Explanation:
        return Explanation(i, True, None, f"it is undecided: {self.limit}")

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        raise InputError(f"there is no witness: {self.limit}")

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        return Verdict(False, self.limit)

    def stored(self, kept: Ints) -> dict[str, Any]:
        """The contents of a proof file."""
        raise UnprovedError(f"there is no proof to write: {self.limit}")


def rivals_of(samples: Samples, i: int, other: Any) -> list[int]:
    """The number of the class `other`, or of every class but row i's if that is None."""
    own, labels = int(samples.codes[i]), samples.classes
    rivals = [code for code in range(len(labels)) if code != own]
    if other is None:
        return rivals
    if other not in labels or labels.index(other) == own:
        choices = describe(tuple(labels[code] for code in rivals))
        raise InputError(f"{other!r} is not another class than row {i}'s; there are {choices}")
    return [labels.index(other)]


@dataclass(frozen=True)
class Choice:
    """A method's answer, before it is put in the user's own types."""

    indices: Ints
    lossless: bool
    evidence: Evidence
    undecided: Ints = field(default_factory=_no_rows)
    notes: tuple[str, ...] = ()
    made_up: tuple[Floats, tuple[Any, ...]] | None = None  # points, and their labels
    weights: Floats | None = None  # of the rows and then the points, if not the task's own
    promise: str = ""  # if not the usual one


@dataclass(frozen=True)
class Subject:
    """What was reduced, for a picture. `kernel` is None where it is not one of those of `SVC`."""

    samples: Samples
    names: Sequence[str] | None = None
    kernel: Kernel | None = None
    C: float = 1.0
    weights: Floats | None = None


@migrated("reduction:reduction")
@dataclass(frozen=True, eq=False, repr=False)
class Reduction(Displayed):
    """The rows that `reduce` kept.

    Attributes
    ----------
    indices : ndarray of int
        Their sorted positions.
    X, y : array-like
        The rows and their labels, in the kind of container that they came in, and then any made-up
        ones. Of a precomputed kernel, `X` keeps the same columns too.
    lossless : bool
        Whether they are proved to give the hard-margin SVM of all rows, whatever rows come later.
    method : str
        The method that ran, never "auto".
    n_rows, n_synthetic : int
        The number of rows that were given, and of made-up rows such as centroids.
    undecided : ndarray of int
        The rows that were kept for want of a proof either way.
    notes : tuple of str
        What else you should know.

    Examples
    --------
    >>> kept = psvopt.reduce([[0], [1], [2], [5], [6]], [0, 0, 0, 1, 1])
    >>> kept
    <Reduction by psv: kept 2 of 5 rows, lossless>
    >>> bool(kept.verify()), kept.weights
    (True, array([1., 1.]))
    >>> few = psvopt.reduce([[0], [1], [2], [5]], [0, 0, 0, 1], "auto", kernel="rbf", C=10)
    >>> svm = psvopt.SVM(**few.svm_params).fit(few.X, few.y, few.sample_weight)
    """

    indices: Ints
    X: Any
    y: Any
    lossless: bool
    method: str
    n_rows: int
    n_synthetic: int
    undecided: Ints
    notes: tuple[str, ...]
    _evidence: Evidence
    _subject: Subject | None = None
    _weights: Floats | None = None
    _promise: str = ""
    _svm_params: dict[str, Any] = field(default_factory=dict)
    _weighted: Ints | None = None  # if some rows have no weight: the others, which evidence numbers

    @property
    def svm_params(self) -> dict[str, Any]:
        """The SVM that these rows were kept for, as keywords of `SVM` or scikit-learn's `SVC`.

        `gamma` and `class_weight` are numbers, worked out from all rows, and `C` is infinite for
        the hard margin. Train with ``SVC(**svm_params).fit(X, y, sample_weight)``.
        """
        if not self._svm_params:
            raise InputError("an earlier release pickled this without its kernel: reduce again")
        return {name: dict(it) if type(it) is dict else it for name, it in self._svm_params.items()}

    @property
    def sample_weight(self) -> Floats | None:
        """What to train with beside `svm_params`: `weights`, unless its `class_weight` says all."""
        return None if self._svm_params.get("class_weight") else self.weights

    @property
    def weights(self) -> Floats:
        """The whole weight of each row of `X`, which includes that of its class."""
        if self._weights is not None:
            return self._weights
        weights = np.ones(len(self.indices) + self.n_synthetic)
        if self._subject and self._subject.weights is not None:
            weights[: len(self.indices)] = self._subject.weights[self.indices]
        return weights

    @property
    def promise(self) -> str:
        """One sentence: what is proved of these rows, or that nothing is."""
        return self._promise or promise_of(self.method, self.lossless, self._svm_params)

    def explain(self, i: int, other: Any = None) -> Explanation:
        """Say why a row was kept or dropped.

        Parameters
        ----------
        i : int
            The row's position among all rows.
        other : label, optional
            With several classes, the one to judge it against. The default is the one that matters.

        Returns
        -------
        Explanation
            The reason, with a certificate where the method has one.

        Raises
        ------
        InputError
            If there is no such row or class.
        """
        if (position := self._position(i)) is None:
            return Explanation(int(i), False, None, "its weight is zero")
        found = self._evidence.explain(position, other)
        return found if self._weighted is None else found.renumbered(self._weighted)

    def witness(self, i: int, other: Any = None) -> tuple[Floats, Any]:
        """Find a future point (30) that makes a potential support vector a support vector.

        Parameters
        ----------
        i : int
            The row's position among all rows.
        other : label, optional
            With several classes, the label that the point is to have.

        Returns
        -------
        point : ndarray
            Its features.
        label : object
            Its class.

        Raises
        ------
        InputError
            If the row is no potential support vector, or the method or the kernel has no witnesses.
        """
        if (position := self._position(i)) is None:
            raise InputError("the row has no witness: its weight is zero")
        return self._evidence.witness(position, other)

    def verify(self, exact: bool = False) -> Verdict:
        """Check the `promise` again, on every row and with no solver.

        For the hard margin that includes that the data is separable. A heuristic never passes.

        Parameters
        ----------
        exact : bool, default False
            Check in rationals, with no tolerance.

        Returns
        -------
        Verdict
            True if the proof holds; otherwise it says where it fails.
        """
        if self._weighted is not None and not np.isin(self.indices, self._weighted).all():
            return Verdict(False, "a row of zero weight is kept")
        return self._evidence.verify(self._kept_positions(), exact)

    def _proof_contents(self) -> dict[str, Any]:
        if self._weighted is not None and self.method != "aggregate":
            raise InputError(
                "this proof has no weights: leave out the rows of zero weight yourself"
            )
        return self._evidence.stored(self._kept_positions())

    def _kept_positions(self) -> Ints:
        return self.indices if self._weighted is None else self._weighted.searchsorted(self.indices)

    def _position(self, i: Any) -> int | None:
        """Of row i among the rows that have weight."""
        require_row(i, self.n_rows)
        if self._weighted is None:
            return int(i)
        return int(self._weighted.searchsorted(int(i))) if i in self._weighted else None

    def _sheet(self) -> Sheet:
        shown = ", ".join(map(str, self.indices[:MOST_LINES]))
        rows = f"{shown}, ..." if len(self.indices) > MOST_LINES else shown or "none"
        classes = _by_class(self._subject.samples, self.indices) if self._subject else []
        notes = [("note", note) for note in self.notes]
        return Sheet(heading_of(self), [*classes, ("rows", rows), *notes])

    def __repr__(self) -> str:
        undecided = f", {len(self.undecided):,} undecided" if len(self.undecided) else ""
        made_up = f" and made up {self.n_synthetic:,}" if self.n_synthetic else ""
        return (
            f"<Reduction by {self.method}: kept {len(self.indices):,} of {self.n_rows:,} rows"
            f"{made_up}, {'lossless' if self.lossless else 'not lossless'}{undecided}>"
        )


def _by_class(samples: Samples, kept: Ints) -> list[tuple[str, str]]:
    totals = np.bincount(samples.codes)
    counts = np.bincount(samples.codes[kept], minlength=len(totals))
    lines = [
        (f"class {label}", f"kept {counts[code]:,} of {totals[code]:,}")
        for code, label in enumerate(samples.classes[:MOST_LINES])
    ]
    return lines + the_rest(len(totals), "classes")
