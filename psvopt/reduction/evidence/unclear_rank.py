"""Where a Gram matrix's eigenvalues fade into its rounding errors, no row can be judged.

Cutting them off would hide directions along which the classes are separable, or a row is a PSV.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.certificates import Verdict
from psvopt.reduction import forecast
from psvopt.reduction.evidence.independent import require_one_label_a_point
from psvopt.reduction.result import Choice, Explanation
from psvopt.reduction.spaces import Space
from psvopt.reduction.task import Task

_CAUSE = "the Gram matrix has no clear rank, since its eigenvalues fade into rounding errors"
_NOTE = (
    f"Every row is kept as undecided, and separability is not proved: {_CAUSE}. Scale the features "
    "and compute it in float64; for a kernel like rbf, use the method working-set or relabel."
)


def keep_undecided(space: Space, task: Task) -> Choice:
    require_one_label_a_point(space, task)
    forecast.warn(_NOTE)
    rows = np.arange(len(space.samples.X))
    return Choice(rows, True, _NoEvidence(), rows, (_NOTE,))


@dataclass(frozen=True)
class _NoEvidence:
    def explain(self, i: int, other: Any) -> Explanation:
        return Explanation(i, True, None, f"it is undecided: {_CAUSE}")

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        raise InputError(f"there is no witness: {_CAUSE}")

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        return Verdict(False, f"the data is not proved separable: {_CAUSE}")

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise UnprovedError(f"there is no proof to write: {_CAUSE}")
