"""`reduce`: the way in for every method."""

from collections.abc import Callable, Collection
from numbers import Integral
from pkgutil import resolve_name
from typing import Any

import numpy as np

from psvopt._base.threads import thread_count
from psvopt.backends import Backend
from psvopt.data.containers import columns_of, feature_names, rows_of, with_points
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples, as_labels, as_samples
from psvopt.data.weights import row_weights
from psvopt.errors import InputError
from psvopt.reduction.forecast import warn_if_most_stay
from psvopt.reduction.names import METHODS, PROVED_METHODS
from psvopt.reduction.result import Choice, Reduction, Subject
from psvopt.reduction.settings import Progress, Settings, ignore_progress, lp_backend
from psvopt.reduction.task import Parameters, Task
from psvopt.reduction.weightless import choose_among_weighted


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
    C: float = 1.0,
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
    if any(type(data).__module__.partition(".")[0] == "dask" for data in (X, y)):
        arguments = dict(locals())
        return resolve_name("psvopt.reduction.streams.distributed:reduce_partitions")(**arguments)
    require_method(method, exact)
    _require_choice("algorithm", algorithm, ("fast", "paper"))
    chosen_kernel = Kernel(kernel, gamma, degree, coef0)
    parameters = Parameters(C, rho, theta, k, sample_size)
    settings = Settings(
        lp_backend(backend),
        seed_from(random_state),
        thread_count(n_jobs),
        algorithm,
        bool(exact),
        progress or ignore_progress,
    )
    samples = as_samples(X, y)
    weights = row_weights(samples, sample_weight, class_weight)
    fitted_kernel, inputs = chosen_kernel.ready_for(samples)
    task = Task(inputs, weights, fitted_kernel, parameters, settings)
    warn_if_most_stay(samples.X, samples.codes, len(samples.X), method, kernel)
    choose = resolve_name(f"psvopt.reduction.methods.{method.replace('-', '_')}:choose")
    choice = choose_among_weighted(choose, task)
    rows, labels = _chosen(X, y, samples, choice)
    named_kernel = None if callable(task.kernel.name) else task.kernel
    return Reduction(
        indices=choice.indices,
        X=columns_of(rows, choice.indices) if kernel == "precomputed" else rows,
        y=labels,
        lossless=choice.lossless,
        method=method,
        n_rows=len(samples.X),
        n_synthetic=len(labels) - len(choice.indices),
        undecided=choice.undecided,
        notes=choice.notes,
        _evidence=choice.evidence,
        _subject=Subject(samples, feature_names(X), named_kernel, C, weights),
    )


def require_method(method: Any, exact: bool = False) -> None:
    _require_choice("method", method, METHODS)
    if exact and method not in PROVED_METHODS:
        raise InputError(
            f"the method {method} trains in floats, so it cannot be exact; "
            f"these can: {', '.join(PROVED_METHODS)}"
        )


def _chosen(X: Any, y: Any, samples: Samples, choice: Choice) -> tuple[Any, Any]:
    rows, labels = rows_of(X, choice.indices), y if hasattr(y, "iloc") else as_labels(y)
    if choice.made_up is None:
        return rows, rows_of(labels, choice.indices)
    points, classes = choice.made_up
    # Each label is taken from a row of its class, so that it has the user's own type.
    examples = np.unique(samples.codes, return_index=True)[1]
    namesakes = examples[[samples.classes.index(label) for label in classes]]
    labels = rows_of(labels, np.append(choice.indices, namesakes))
    if hasattr(labels, "iloc"):
        labels = labels.reset_index(drop=True)
    return with_points(rows, points), labels


def _require_choice(what: str, given: Any, choices: Collection[str]) -> None:
    if not isinstance(given, str) or given not in choices:
        raise InputError(f"unknown {what} {given!r}; choose from {', '.join(choices)}")


def seed_from(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.Generator | np.random.RandomState
    ):
        return int(np.random.default_rng(random_state).integers(2**31))
    raise InputError(
        f"random_state must be None, a seed from 0 or a generator, not {random_state!r}"
    )
