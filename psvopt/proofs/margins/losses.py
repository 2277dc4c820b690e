"""What an SVM is trained for, and the duals that state it."""

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from psvopt._base.doubled import two_sum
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

    def duals(self, data: TrainingSet, C: float | None) -> list[Dual]:
        """Those of machines that are not pairwise, on `data.used`."""
        rows = slice(None) if data.used is None else data.used
        codes = data.samples.codes[rows]
        weights: Any = 1.0 if data.weights is None else data.weights[rows]
        ones = np.ones(len(codes), np.int8)
        if self.task == "outliers":
            nu = min(float(self.nu), _MAX_NU)
            return [Dual(ones, weights, 0.0, nu * float((ones * weights).sum()))]
        costs = None if C is None else C * weights
        if self.task == "classify":
            return [Dual(np.where(codes == code, ones, -ones), costs) for code in data.present]
        assert data.targets is not None and costs is not None
        y, share = data.targets[rows], float(self.quantile)
        if share != 0.5 or data.weights is not None:
            costs = np.outer([2 * share, 2 * (1 - share)], ones * costs).ravel()
        targets, remainders = two_sum(np.append(y, -y), -float(self.epsilon))
        return [Dual(np.append(ones, -ones), costs, targets, remainders=remainders)]
