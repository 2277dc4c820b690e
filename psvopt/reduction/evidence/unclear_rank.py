"""Where a Gram matrix's eigenvalues fade into its rounding errors, no row can be judged.

Cutting them off would hide directions along which the classes are separable, or a row is a PSV.
"""

import numpy as np

from psvopt.reduction import forecast
from psvopt.reduction.evidence.independent import require_one_label_a_point
from psvopt.reduction.result import Choice, Evidence
from psvopt.reduction.spaces import Space
from psvopt.reduction.task import Task

_CAUSE = "the Gram matrix has no clear rank, since its eigenvalues fade into rounding errors"
_NOTE = (
    f"Every row is kept as undecided, and separability is not proved: {_CAUSE}. Scale the features "
    "and compute it in float64; for a kernel like rbf, use the method working-set or relabel."
)


def keep_undecided(space: Space, task: Task) -> Choice:
    require_one_label_a_point(space)
    forecast.warn(_NOTE)
    rows = np.arange(len(space.samples.X))
    return Choice(rows, False, _NoEvidence(), rows, (_NOTE,))


class _NoEvidence(Evidence):
    @property
    def limit(self) -> str:
        return f"the data is not proved separable: {_CAUSE}"
