"""The dual of (26) on all rows, and the passes of the kernel that keep its slopes up to date."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Matrix, slices
from psvopt.data.kernel_loops import MOST_FEATURES
from psvopt.data.kernels import Kernel
from psvopt.svm.kernel.subproblem import Subproblem

_SINGLE_ROUNDING = 3e-7  # of a rough sum, for each unit of its coefficients' norm
_VALUES_A_PULSE = 2**28


@dataclass
class Dual:
    """`pulse` is called every so often, and may raise an error to end the work."""

    kernel: Kernel
    X: Matrix
    signs: Ints
    state: Subproblem
    threads: int
    pulse: Callable[[], None]
    noise: float = 0.0  # about how far single precision has moved the slopes
    relative_gap: float = 1.0  # the latest estimate
    lengths: Floats = field(init=False)  # of the rows in the kernel's space

    def __post_init__(self) -> None:
        self.lengths = np.sqrt(abs(self.kernel.diagonal(self.X)))

    @property
    def is_costly(self) -> bool:
        """Whether the kernel's values are better stored than worked out again."""
        return callable(self.kernel.name) or self.X.shape[1] > MOST_FEATURES

    def value(self) -> float:
        return float((self.state.values * (self.signs + self.state.slopes)).sum() / 2)

    def rounding(self) -> float:
        """About how far double precision moves a slope."""
        return float(EPSILON * _norm(self.state.values * self.lengths) * self.lengths.mean())

    def allowance(self) -> float:
        """More than the checker will allow for the rounding of a margin."""
        alpha = abs(self.state.values)
        size = (alpha * self.lengths).sum() * self.lengths.max() + abs(self.state.intercept()) + 1
        return float(2 * (np.sqrt(np.count_nonzero(alpha)) + 16) * EPSILON * size)

    def refresh(self) -> None:
        self.state.slopes, self.noise = self.exact_slopes(np.arange(len(self.signs))), 0.0

    def exact_slopes(self, rows: Ints) -> Floats:
        support = np.flatnonzero(self.state.values)
        scores, _ = self.scores(self.X[rows], support, self.state.values[support], 0.0)
        return np.asarray(self.signs[rows] - scores)

    def scores(
        self, X: Matrix, vectors: Ints, coefficients: Floats, allowed: float
    ) -> tuple[Floats, float]:
        """The kernel's sums and their noise: in single precision, if that keeps it `allowed`."""
        noise = rough_noise(coefficients)
        rough, points = self.kernel.name == "rbf" and noise <= allowed, self.X[vectors]
        scores = np.zeros(X.shape[0])
        for part in slices(len(scores), _VALUES_A_PULSE // (len(vectors) + 1) + 1):
            self.pulse()
            scores[part] = self.kernel.sums(X[part], points, coefficients, rough, self.threads)
        return scores, noise if rough else 0.0


def rough_noise(coefficients: Floats) -> float:
    """About how far single precision moves a sum of the kernel's values."""
    return _SINGLE_ROUNDING * _norm(coefficients)


def _norm(vector: Floats) -> float:
    """Without BLAS, whose threads would then spin on the cores that the next pass needs."""
    return float(np.sqrt(np.square(vector).sum()))
