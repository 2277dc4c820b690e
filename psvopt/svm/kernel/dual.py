"""The dual on all rows, and the passes of the kernel that keep its slopes up to date."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Matrix
from psvopt._base.rows import taken
from psvopt.data.kernel_blocks import MAX_FEATURES
from psvopt.data.kernels import Kernel
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.solving.caller import Deadline
from psvopt.svm.kernel.subproblem import Subproblem

_SINGLE_ROUNDING = 3e-7  # of a rough sum, for each unit of its coefficients' norm
_HOPELESS = 1000  # times `tol`, for a margin's rounding; few rows lie on the margin and mind it


@dataclass
class Memory:
    """What a fit leaves to the next, which starts from it with the same rows and kernel."""

    sums: Floats | None = None  # the checked scores, without the intercept


@dataclass
class KernelDual:
    """`progress` is called with the share of the gap's digits that have been gained."""

    kernel: Kernel
    X: Matrix
    problem: Dual
    tol: float
    threads: int
    deadline: Deadline
    progress: Callable[[float], object]
    memory: Memory | None
    noise: float = 0.0  # about how far single precision has moved the slopes
    relative_gap: float = 1.0  # the latest estimate

    def __post_init__(self) -> None:
        centre, self.unit = middle_and_unit(self.problem)
        self.p = self.problem.p - centre
        self.lengths = np.resize(self.kernel.lengths(self.X), len(self.p))
        arrays = np.array([0 * self.p, *self.problem.bounds(), self.p])
        self.state = Subproblem(arrays, self.problem.is_classifier)

    @property
    def is_costly(self) -> bool:
        """Whether the kernel's values are better stored than worked out again."""
        return callable(self.kernel.name) or self.X.shape[1] > MAX_FEATURES

    def pulse(self) -> None:
        self.deadline.require_time()
        self.progress(min(math.log(max(self.relative_gap, self.tol)) / math.log(self.tol), 1.0))

    def value(self) -> float:
        return float((self.state.values * (self.p + self.state.slopes)).sum() / 2)

    def rounding(self) -> float:
        """About how far double precision moves a slope."""
        return EPSILON * _size(self.state.values, self.lengths)

    def allowance(self) -> float:
        """More than rounding moves a margin in practice, as its errors add up at random."""
        alpha = abs(self.state.values)
        size = (
            (alpha * self.lengths).sum() * self.lengths.max()
            + abs(self.state.status().intercept)
            + self.unit
        )
        return float(2 * (np.sqrt(np.count_nonzero(alpha)) + 16) * EPSILON * size)

    def require_provable(self) -> None:
        """Give up early on multipliers so large that their rounding swamps the margins."""
        if (allowance := self.allowance()) > _HOPELESS * max(self.tol, 1e-4) * self.unit:
            raise self.failure("no gap can be proved", allowance)

    def failure(self, reason: str, rounding: float) -> UnprovedError:
        return UnprovedError(
            f"with {self.kernel.title}, {reason}, and rounding may move a margin by "
            f"{rounding:.1g}: centre and scale the features, lower C, or raise tol"
        )

    def refresh(self) -> None:
        self.state.slopes[:], self.noise = self.exact_slopes(np.arange(len(self.p))), 0.0

    def exact_slopes(self, rows: Ints) -> Floats:
        support = np.flatnonzero(self.state.values)
        scores, _ = self.scores(rows, support, self.state.values[support], 0.0)
        return np.asarray(self.p[rows] - scores)

    def rows(self, entries: Ints) -> Matrix:
        """A regression goes through the rows twice."""
        count = self.X.shape[0]
        return taken(self.X, entries if len(self.p) == count else entries % count)

    def scores(
        self, entries: Ints, vectors: Ints, coefficients: Floats, allowed: float
    ) -> tuple[Floats, float]:
        """The kernel's sums and their noise: in single precision, if that keeps it `allowed`."""
        noise = _SINGLE_ROUNDING * _norm(coefficients)
        rough = self.kernel.name == "rbf" and noise <= allowed
        count, own = self.X.shape[0], entries
        if len(self.p) > count:  # a row's two entries share its sum
            is_wanted = np.bincount(entries % count, minlength=count) > 0
            own = np.flatnonzero(is_wanted)
        X = self.X if len(own) == count and (np.diff(own) > 0).all() else taken(self.X, own)
        scores = self.kernel.sums(
            X, self.rows(vectors), coefficients, rough, self.threads, self.pulse
        )
        if len(self.p) > count:
            scores = scores[np.cumsum(is_wanted)[entries % count] - 1]
        return scores, noise if rough else 0.0


def middle_and_unit(problem: Dual) -> tuple[float, float]:
    """Of a regression's targets. The first goes to the intercept, and the second is its margin."""
    if problem.is_classifier or problem.total:
        return 0.0, 1.0
    centre = float(np.median(p := problem.p))
    distances = abs(p - centre)
    return centre, 2 * float(np.median(distances) or distances.max()) or 1.0


def rough_noise(coefficients: Floats, lengths: Floats) -> float:
    """About how far single precision moves a sum of the kernel's values."""
    return _SINGLE_ROUNDING * _size(coefficients, lengths)


def _size(coefficients: Floats, lengths: Floats) -> float:
    return _norm(coefficients * lengths) * float(lengths.sum()) / len(lengths)


def _norm(vector: Floats) -> float:
    """Without BLAS, whose threads would then spin on the cores that the next pass needs."""
    return float(np.sqrt(np.square(vector).sum()))
