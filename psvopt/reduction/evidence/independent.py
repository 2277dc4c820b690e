"""Where distinct rows are independent in feature space, every row is a PSV.

Then ``K c`` can take any values on them, so a hyperplane can pass through any one row and have the
rest on their own sides. An RBF kernel is always such a case.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Ints
from psvopt.data.class_pairs import ClassPair, class_pair
from psvopt.errors import InputError
from psvopt.proofs.certificates import Unbounded, Verdict
from psvopt.proofs.lp.checking import check
from psvopt.proofs.rows.independence import check_every_row_kept, point_with_two_labels
from psvopt.reduction import forecast
from psvopt.reduction.result import Choice, Evidence, Explanation, rivals_of
from psvopt.reduction.separability import Clash, not_separable
from psvopt.reduction.spaces import Space
from psvopt.reduction.task import Task

IN_FEATURE_SPACE = "it would lie in feature space, so only the linear kernel has one"
_MOST_ROWS_FOR_A_RAY = 2000


def keep_every_row(space: Space, task: Task) -> Choice:
    require_one_label_a_point(space)
    forecast.warn(advice(space))
    rows = np.arange(len(space.samples.X))
    return Choice(rows, True, _ByTheorem(space, task), notes=(advice(space),))


def require_one_label_a_point(space: Space) -> None:
    """Nothing else keeps independent rows from being separable."""
    if (rows := point_with_two_labels(space.samples)) is not None:
        pair = class_pair(space.samples, tuple(space.samples.codes[rows].tolist()))
        rows = np.searchsorted(pair.numbers, rows)
        raise not_separable(pair, Clash(rows, np.array([-0.5, -0.5])))


def advice(space: Space) -> str:
    cause = "The Gram matrix has full rank, so" if space.is_factor else "With an RBF kernel,"
    return (
        f"{cause} every row is a potential support vector, by theorem. To train on fewer rows, "
        "use the method working-set or relabel."
    )


@dataclass(frozen=True)
class _ByTheorem(Evidence):
    space: Space
    task: Task

    @property
    def limit(self) -> str:
        return IN_FEATURE_SPACE

    def explain(self, i: int, other: Any) -> Explanation:
        samples = self.task.samples
        own, rival = int(samples.codes[i]), rivals_of(samples, i, other)[0]
        pair = class_pair(samples, (own, rival))
        ray = self._ray(pair, int(np.searchsorted(pair.numbers, i)))
        reason = "distinct rows are independent in feature space, so each is a PSV, by theorem"
        return Explanation(i, True, ray, reason, samples.classes[rival])

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if exact and self.space.is_factor:
            return Verdict(False, "there is no exact proof: the rank is numerical")
        return check_every_row_kept(self.space.samples, kept)

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError("there is no proof to write: every row is a PSV by theorem")

    def _ray(self, pair: ClassPair, i: int) -> Unbounded | None:
        """That of (25), if floats can hold one."""
        if len(pair.X) > _MOST_ROWS_FOR_A_RAY:
            return None
        K = self.task.kernel.gram(pair.X)
        levels = np.where((K[i] == K).all(axis=1), 0, pair.signs * pair.signs[i])
        ray = Unbounded(np.zeros(len(K) + 1), np.append(np.linalg.lstsq(K, levels)[0], 0.5))
        return ray if check(formulations.kernel_discardability(K, pair.signs, i), ray) else None
