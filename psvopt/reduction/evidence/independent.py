"""Where distinct rows are independent in feature space, every row is a PSV.

Then ``K c`` can take any values on them, so a hyperplane can pass through any one row and have the
rest on their own sides. An RBF kernel is always such a case.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints
from psvopt._base.duplicates import first_copies
from psvopt.data.class_pairs import ClassPair, class_pair, class_pairs
from psvopt.errors import InputError
from psvopt.proofs.certificates import Unbounded, Verdict
from psvopt.proofs.lp.checking import check
from psvopt.reduction import forecast
from psvopt.reduction.result import Choice, Explanation, rivals_of
from psvopt.reduction.separability import Clash, NotSeparableError, not_separable, separate
from psvopt.reduction.spaces import Space
from psvopt.reduction.task import Task

_MOST_ROWS_FOR_A_RAY = 2000


def keep_every_row(space: Space, task: Task) -> Choice:
    require_one_label_a_point(space, task)
    forecast.warn(advice(space))
    rows = np.arange(len(space.samples.X))
    return Choice(rows, True, _ByTheorem(space, task), notes=(advice(space),))


def require_one_label_a_point(space: Space, task: Task) -> None:
    """Nothing else keeps independent rows from being separable."""
    for pair in class_pairs(space.samples):
        first = first_copies(pair.X)
        clashing = np.flatnonzero(pair.signs != pair.signs[first])
        if len(clashing):
            rows = np.array([first[clashing[0]], clashing[0]])
            clash = separate(pair.X[rows], pair.signs[rows], task.settings)
            assert isinstance(clash, Clash)
            raise not_separable(pair, Clash(rows[clash.rows], clash.duals))


def advice(space: Space) -> str:
    cause = "The Gram matrix has full rank, so" if space.is_factor else "With an RBF kernel,"
    return (
        f"{cause} every row is a potential support vector, by theorem. To train on fewer rows, "
        "use the method working-set or relabel."
    )


@dataclass(frozen=True)
class _ByTheorem:
    space: Space
    task: Task

    def explain(self, i: int, other: Any) -> Explanation:
        samples = self.task.samples
        own, rival = int(samples.codes[i]), rivals_of(samples, i, other)[0]
        pair = class_pair(samples, (own, rival))
        ray = self._ray(pair, int(np.searchsorted(pair.numbers, i)))
        reason = "distinct rows are independent in feature space, so each is a PSV, by theorem"
        return Explanation(i, True, ray, reason, samples.classes[rival])

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        raise InputError("a witness lies in feature space, so only the linear kernel has one")

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if exact and self.space.is_factor:
            return Verdict(False, "there is no exact proof: the rank is numerical")
        try:
            require_one_label_a_point(self.space, self.task)
        except NotSeparableError as error:
            return Verdict(False, str(error))
        lost = np.setdiff1d(np.arange(len(self.space.samples.X)), kept)
        return (
            Verdict(False, f"row {lost[0]} is a PSV, but dropped") if len(lost) else Verdict(True)
        )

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
