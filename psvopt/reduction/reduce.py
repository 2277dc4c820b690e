"""`reduce`: the way in for every method."""

from collections.abc import Callable
from functools import partial
from typing import Any

from psvopt.backends import Backend
from psvopt.reduction.in_memory import reduce_in_memory
from psvopt.reduction.methods.auto import advising, first_that_serves
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import KEYWORDS, Progress, Settings, ignore_progress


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
    C: float | tuple[float, float] | None = None,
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
    """Keep the rows of a training set that an SVM needs.

    Parameters
    ----------
    X : array-like, data frame, sparse matrix or Dask data of shape (rows, features)
        The rows.
    y : array-like of shape (rows,)
        Any labels, in two or more classes.
    method : str, default "psv"
        For separable classes and the hard margin: "psv", "minimal" or "hull". For any classes and
        a given `C`: "aggregate" (the linear kernel) or "working-set". Heuristics: "psvh", "ka",
        "km" and "relabel". "auto" takes psv if no `C` was given, the kernel is linear or poly and
        the classes are separable; else aggregate or, with another kernel, working-set.
    backend : str or Backend, default "simplex"
        Solves the LPs, and ka's enclosing balls if it takes QPs. The interior of a hull is always
        found by the simplex.
    kernel : str or callable, default "linear"
        As in scikit-learn's `SVC`. A callable takes two blocks of rows. A matrix that is not
        symmetric positive semidefinite is refused; methods that do not factor it test at most
        2,000 evenly spaced rows.
    algorithm : {"fast", "paper"}, default "fast"
        "paper" solves the LP (18) for each row.
    exact : bool, default False
        Prove the answer in rationals. Only psv, minimal, hull and aggregate can.
    n_jobs : int, optional
        The number of threads. The default is every core.
    random_state : int, generator or None, default 0
        For the random choices.
    C : float or (float, float), optional
        The penalty on slack, 1 by default. With a range, aggregate is exact for every `C` in it.
    gamma, degree, coef0
        The kernel's parameters, as in `SVC`.
    rho, theta : float
        For ka: the dropped ball's share of the class's radius, and the cone's angle in degrees.
    k : int, default 10
        For km: the number of clusters, or of distinct rows if that is less.
    sample_size : int, default 5000
        For relabel: the rows that are sampled from each pair of classes.
    sample_weight, class_weight : optional
        What multiplies `C`, as in `SVC`. Rows of zero weight are always dropped.
    progress : callable, optional
        Is called now and then with the work done and all the work.

    Returns
    -------
    Reduction
        The kept rows with their weights, what is proved of them, and the proof.

    Raises
    ------
    InputError
        If the data or an option is not valid.
    NotSeparableError
        If the method is psv, minimal or hull, and no hyperplane separates two of the classes.
    UnprovedError
        If the method's promise could not be proved.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [5], [6]], ["a", "a", "a", "b", "b"]
    >>> psvopt.reduce(X, y).indices
    array([2, 3])
    >>> psvopt.reduce([*X, [1.5]], [*y, "b"], method="auto").method
    'aggregate'
    """
    options = {name: it for name, it in locals().items() if name in KEYWORDS}
    settings = Settings(**options, progress=progress or ignore_progress)
    weights = [] if sample_weight is None else ["sample_weight=sample_weight"]
    with advising("reduce", settings, "X", "y", *weights):
        return reduce_by(X, y, settings, sample_weight)


def reduce_by(X: Any, y: Any, settings: Settings, sample_weight: Any) -> Reduction:
    if any(type(data).__module__.partition(".")[0] == "dask" for data in (X, y)):
        from psvopt.reduction.streams.distributed import reduce_partitions  # it imports Dask

        return first_that_serves(settings.quiet(), partial(reduce_partitions, X, y, sample_weight))
    return first_that_serves(settings, partial(reduce_in_memory, X, y, sample_weight))
