"""Whether a hyperplane separates two classes: LP (20), on as few of the rows as will do."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints, middle
from psvopt._base.decimals import differences
from psvopt.backends import Backend
from psvopt.data.class_pairs import ClassPair, class_pairs, first_count, first_rows
from psvopt.data.samples import as_samples
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Certificate, Optimal, Unbounded, rounded
from psvopt.proofs.rows.hyperplanes import margins, unseparated
from psvopt.reduction.settings import Settings, lp_backend
from psvopt.solving.proving import prove

_ROWS_AT_ONCE = 200


@dataclass(frozen=True)
class Clash:
    """Rows whose classes' hulls meet, with the duals of (20) that show where."""

    rows: Ints
    duals: NDArray[Any]

    def certificate(self, rows: int, features: int) -> Optimal:
        duals = np.zeros(rows, self.duals.dtype)
        duals[self.rows] = self.duals
        return Optimal(np.zeros(features + 2), duals)


@dataclass(frozen=True, eq=False)
class Separability:
    """True if the classes are separable. `certificate` passes `check` on (20) either way.

    `rows` are those that clash, if any. With more than two classes, `classes` is the first pair
    that is not separable or else the last pair, and the certificate is on that pair's rows.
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

    `rows` are a few rows that clash, and `classes` their two labels. `certificate` passes `check`
    on (20) for the rows of those two classes.
    """

    _remark = ""
    _advice = (
        "use the method working-set, which is exact for one C, or the heuristic psvh or relabel"
    )

    def __init__(self, rows: Ints, classes: tuple[Any, Any], certificate: Certificate) -> None:
        super().__init__(rows, classes, certificate)
        self.rows, self.classes, self.certificate = rows, classes, certificate

    def _restated(
        self,
        *,
        rows: Ints | None = None,
        certificate: Certificate | None = None,
        remark: str | None = None,
        advice: str | None = None,
    ) -> "NotSeparableError":
        """A new error with these parts replaced. `advice` follows the words "For such data"."""
        rows = self.rows if rows is None else rows
        error = NotSeparableError(rows, self.classes, certificate or self.certificate)
        error._remark = self._remark if remark is None else remark
        error._advice = advice or self._advice
        return error

    def _renumbered(self, numbers: Ints) -> "NotSeparableError":
        """The same, where row i is known as ``numbers[i]``."""
        return self._restated(rows=numbers[self.rows])

    def __str__(self) -> str:
        return (
            f"no hyperplane separates the classes {self.classes[0]!r} and {self.classes[1]!r}: "
            f"rows {', '.join(map(str, self.rows))} clash, since a weighted mean of those in one "
            f"class equals a weighted mean of those in the other. {self._remark}For such data "
            f"{self._advice}"
        )


def is_separable(X: Any, y: Any, backend: str | Backend = "simplex") -> Separability:
    """Whether a hyperplane separates each class from each other one, with the proof."""
    settings = Settings(lp_backend(backend))
    for pair in class_pairs(as_samples(X, y)):
        found = separate(pair.X, pair.signs, settings)
        if isinstance(found, Clash):
            certificate = found.certificate(*pair.X.shape)
            return Separability(False, certificate, pair.labels, pair.numbers[found.rows])
        hyperplane = found
    return Separability(True, _ray(pair, hyperplane), pair.labels, np.zeros(0, int))


def not_separable(pair: ClassPair, clash: Clash) -> NotSeparableError:
    return NotSeparableError(
        pair.numbers[clash.rows], pair.labels, clash.certificate(*pair.X.shape)
    )


def separate(
    X: Floats, signs: Ints, settings: Settings, start: Ints | None = None
) -> NDArray[Any] | Clash:
    """A hyperplane (w, b) that has passed on every row, or rows that clash."""
    if start is None:
        start = first_rows(signs, first_count(X.shape[1]), settings.generator())
    for exact in (True,) if settings.exact else (False, True):
        found = _by_adding_rows(X, signs, start, settings, exact)
        if found is not None:
            return found
    raise UnprovedError(
        "it could be proved neither that the classes are separable nor that they are not"
    )


def _by_adding_rows(
    X: Floats, signs: Ints, rows: Ints, settings: Settings, exact: bool
) -> NDArray[Any] | Clash | None:
    while True:
        found = _solve(X, signs, rows, settings.backend, exact)
        if isinstance(found, Clash) and not exact:
            # Seen from one of themselves, rows that are merely very close no longer seem to meet.
            found = _solve(X, signs, found.rows, settings.backend, exact)
            return found if isinstance(found, Clash) else None
        if found is None or isinstance(found, Clash):
            return found
        wrong = unseparated(X, signs, found, settings.threads)
        if not len(wrong):
            return found
        new = wrong[~np.isin(wrong, rows)]
        if not len(new):
            return None
        # The worst rows lie together, so a spread of the others is added too.
        spread = new[:: len(new) // _ROWS_AT_ONCE + 1]
        rows = np.union1d(rows, np.append(new[:_ROWS_AT_ONCE], spread))


def _solve(
    X: Floats, signs: Ints, rows: Ints, backend: Backend, exact: bool
) -> NDArray[Any] | Clash | None:
    block = X[rows]
    origin = middle(block)
    problem = formulations.separability(block if exact else differences(block, origin), signs[rows])
    proof = prove(problem, backend, exact=exact)[1]
    certificate = proof and (proof.certificate if exact else rounded(proof.certificate))
    if isinstance(certificate, Optimal):
        return Clash(rows[certificate.duals != 0], certificate.duals[certificate.duals != 0])
    if not isinstance(certificate, Unbounded):
        return None
    hyperplane = certificate.ray[:-1].copy()
    if not exact:
        hyperplane[-1] -= hyperplane[:-1] @ origin
    return hyperplane


def _ray(pair: ClassPair, hyperplane: NDArray[Any]) -> Unbounded:
    least = margins(pair.X, pair.signs, hyperplane).min()
    return Unbounded(np.zeros(len(hyperplane) + 1), np.append(hyperplane, least / 2))
