"""What the PSVs tell a hard margin: the rows that matter, or those that clash."""

from math import comb
from typing import Any

from psvopt._base.arrays import Ints
from psvopt.data.kernels import Kernel
from psvopt.data.training_sets import TrainingSet
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction import forecast
from psvopt.reduction.reduce import reduce_by
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings

_MOST_FEATURES = 10  # with more, so many rows are PSVs that finding them takes long


def psvs_come_quickly(kernel: Kernel, width: int) -> bool:
    if kernel.name == "poly":
        width = comb(width + kernel.degree, width) - 1
    return kernel.name in ("linear", "poly") and width <= _MOST_FEATURES


def psvs(data: TrainingSet, y: Any, kernel: Kernel, n_jobs: int | None) -> Ints | None:
    """None if they cannot be proved. Raises `NotSeparableError` with the rows that clash."""
    settings = Settings(**kernel.parameters, n_jobs=n_jobs)
    try:
        with forecast.silenced():
            return reduce_by(data.samples.X, y, settings, data.weights).indices
    except NotSeparableError as error:
        raise error._restated(advice="give C, for a soft margin") from None
    except (InputError, UnprovedError):
        return None
