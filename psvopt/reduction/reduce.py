"""`reduce`: the way in for every method."""

from collections.abc import Callable
from typing import Any

from psvopt.backends import Backend
from psvopt.reduction.in_memory import reduce_in_memory
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import DEFAULT_C, Progress, Settings, ignore_progress
from psvopt.reduction.settings import require_method as require_method
from psvopt.reduction.settings import seed_from as seed_from


def reduce(
    X: Any,
    y: Any,
    method: str = "psv",
    backend: str | Backend = "simplex",
    kernel: str | Callable[[Any, Any], Any] = "linear",
    algorithm: str = "fast",
    exact: bool = False,
    n_jobs: int | None = None,
    random_state: Any = 0,
    *,
    C: float | tuple[float, float] = DEFAULT_C,
    gamma: float | str = "scale",
    degree: int = 3,
    coef0: float = 0.0,
    rho: float = 0.5,
    theta: float = 0.0,
    k: int = 10,
    sample_size: int = 5000,
    sample_weight: Any = None,
    class_weight: Any = None,
    progress: Progress | None = None,
) -> Reduction:
    """Keep the rows of a training set that an SVM needs. docs/methods.md compares the methods.

    `X` is an array, a list, a data frame, a sparse matrix or Dask data, and `y` holds any labels,
    in two or more classes. `backend` solves the LPs. ``algorithm="paper"`` solves (18) for each
    row. With `exact`, every drop is proved in rationals. `n_jobs` threads are used, all if None.
    `progress` is called now and then with the work done and all the work.

    `C`, `kernel`, `gamma`, `degree`, `coef0` and the weights are those of scikit-learn's `SVC`.
    Rows of zero weight are always dropped. `rho` and `theta`, in degrees, belong to the method
    ka, `k` to km, and `sample_size` to relabel.

    The methods psv, minimal and hull raise `NotSeparableError` if no hyperplane separates two of
    the classes.
    """
    settings = Settings(
        method=method,
        backend=backend,
        kernel=kernel,
        algorithm=algorithm,
        exact=exact,
        n_jobs=n_jobs,
        random_state=random_state,
        C=C,
        gamma=gamma,
        degree=degree,
        coef0=coef0,
        rho=rho,
        theta=theta,
        k=k,
        sample_size=sample_size,
        class_weight=class_weight,
        progress=progress or ignore_progress,
    )
    return reduce_by(X, y, settings, sample_weight)


def reduce_by(X: Any, y: Any, settings: Settings, sample_weight: Any, depth: int = 1) -> Reduction:
    """A warning names the user's line, which is `depth` of our calls above this one."""
    if any(type(data).__module__.partition(".")[0] == "dask" for data in (X, y)):
        from psvopt.reduction.streams.distributed import reduce_partitions  # it imports Dask

        return reduce_partitions(X, y, settings, sample_weight)
    return reduce_in_memory(X, y, settings, sample_weight, depth + 1)
