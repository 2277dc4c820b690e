"""What an SVM is trained for, and the duals that state it."""

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Ints, Matrix
from psvopt._base.doubled import two_sum
from psvopt.data.class_pairs import pairs_of
from psvopt.data.training_sets import TrainingSet
from psvopt.errors import InputError
from psvopt.proofs.margins.dual import Dual

TASKS = ("classify", "regress", "outliers")
_MAX_NU = 1 - 1e-14  # a total that is rounded above the weights' sum would leave no optimum


@dataclass(frozen=True)
class Loss:
    """Each task reads only its own parameters."""

    task: str = "classify"
    multi_class: str = "ovo"
    epsilon: float = 0.1
    quantile: float = 0.5
    nu: float = 0.5

    def __post_init__(self) -> None:
        if self.task not in TASKS:
            raise InputError(f"the task must be one of {', '.join(TASKS)}, not {self.task!r}")
        if self.multi_class not in ("ovo", "ovr"):
            raise InputError(f"multi_class must be ovo or ovr, not {self.multi_class!r}")
        if not (isinstance(self.epsilon, Real) and 0 <= float(self.epsilon) < inf):
            raise InputError(f"epsilon must be a finite number from 0, not {self.epsilon!r}")
        if not (isinstance(self.quantile, Real) and 0 < float(self.quantile) < 1):
            raise InputError(f"quantile must lie strictly between 0 and 1, not {self.quantile!r}")
        if not (isinstance(self.nu, Real) and 0 < float(self.nu) <= 1):
            raise InputError(f"nu must lie above 0 and be at most 1, not {self.nu!r}")

    def is_pairwise(self, n_classes: int) -> bool:
        """Whether there is a machine for each pair of classes. If not, each has all the rows."""
        return n_classes == 2 or (n_classes > 2 and self.multi_class == "ovo")

    def orientation(self, n_classes: int) -> int:
        """From a machine's scores, which are positive for the second class, to those of `SVC`."""
        return -1 if n_classes > 2 and self.is_pairwise(n_classes) else 1

    def classes_of(self, classes: NDArray[Any], k: int) -> list[Any]:
        """The two that machine k parts, or the one that it parts from the rest, or none."""
        own = pairs_of(len(classes))[:, k] if self.is_pairwise(len(classes)) else slice(k, k + 1)
        return list(classes[own].tolist())

    def title(self, classes: NDArray[Any], k: int) -> str:
        names = [repr(label) for label in self.classes_of(classes, k)]
        return f"the class{'es' * (len(names) > 1)} {' and '.join(names)}"

    def problem(self, data: TrainingSet, C: float | None, k: int) -> tuple[Ints, Matrix, Dual]:
        """For machine k, the numbers of its rows, those rows, and their dual."""
        if self.is_pairwise(len(data.present)):
            pair = data.pair(k)
            return pair.numbers, pair.X, Dual(pair.signs, data.penalties(pair.numbers, C))
        X, used = data.samples.X, data.used
        rows, X = (np.arange(X.shape[0]), X) if used is None else (used, X[used])
        ones = np.ones(len(rows), np.int8)
        costs: Any = data.penalties(rows, 1.0 if self.task == "outliers" else C)
        if self.task == "outliers":
            total = min(float(self.nu), _MAX_NU) * float((ones * costs).sum())
            return rows, X, Dual(ones, costs, 0.0, total)
        if self.task == "classify":
            is_own = data.samples.codes[rows] == data.present[k]
            return rows, X, Dual(np.where(is_own, ones, -ones), costs)
        assert data.targets is not None
        y, share = data.targets[rows], float(self.quantile)
        if share != 0.5 or data.weights is not None:
            costs = np.outer([2 * share, 2 * (1 - share)], ones * costs).ravel()
        targets, remainders = two_sum(np.append(y, -y), -float(self.epsilon))
        return rows, X, Dual(np.append(ones, -ones), costs, targets, remainders=remainders)
