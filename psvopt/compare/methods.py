"""`compare_methods`: what each method of reduction costs and saves on the user's own data."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.text import listed
from psvopt.compare.holdout import Holdout, Score, holdout_for
from psvopt.compare.method_results import MethodComparison, Trial
from psvopt.data.containers import feature_names
from psvopt.data.samples import as_samples
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction import forecast
from psvopt.reduction.names import METHODS, PROVED_METHODS
from psvopt.reduction.reduce import reduce
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Progress, ignore_progress, require_method, seed_from

_REFUSALS = (InputError, NotSeparableError, UnprovedError)
_WARM_UP_ROWS = 20
_SOFT = (
    "Lossless speaks of the hard margin, but the test error is that of a soft one. "
    "Give a large C, such as 1e6, to come near the hard margin."
)


def compare_methods(
    X: Any,
    y: Any,
    methods: str | Iterable[str] | None = None,
    *,
    test: float | tuple[Any, Any] = 0.25,
    random_state: Any = 0,
    progress: Progress | None = None,
    **options: Any,
) -> MethodComparison:
    """Reduce by each method, train an SVM on the kept rows, and test it.

    Beside the methods stand all rows, their support vectors alone, and for each method as many
    random rows as it keeps.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n_rows, n_features)
        The rows.
    y : array-like of shape (n_rows,)
        Their labels.
    methods : str or list of str, optional
        Methods of `reduce`. By default all of them.
    test : float or tuple, default 0.25
        The share of each class to hold out, or ``(X, y)`` of a test set.
    random_state : int or generator, default 0
        For the split, the methods and the random rows.
    progress : callable, optional
        Called with the number of methods done, and of all.
    **options
        Those of `reduce`, such as `kernel` and `C`. They hold for the SVMs too.

    Returns
    -------
    MethodComparison
        It prints as a table. A method that refuses the data has a note in place of figures.

    Raises
    ------
    InputError
        For a bad option, a precomputed kernel, sample weights, or a test set that does not fit.

    Examples
    --------
    >>> X = np.arange(40.0)[:, None]
    >>> comparison = psvopt.compare_methods(X, X[:, 0] > 19, "psv")
    >>> comparison["psv"].kept, comparison["psv"].svs_lost
    (2, 0)
    """
    if "method" in options:
        raise InputError("name the methods to compare with methods=, not method=")
    everyone = PROVED_METHODS if options.get("exact") else METHODS
    asked = everyone if methods is None else [methods] if isinstance(methods, str) else methods
    names, seed = list(dict.fromkeys(asked)), seed_from(random_state)
    for name in names:
        require_method(name, options.get("exact", False))
    _require_same_columns(X, test)
    holdout = holdout_for(as_samples(X, y), test, seed, options)
    options |= {"random_state": seed}
    _warm_up(holdout, names, options)
    full = holdout.score(holdout.train.X, holdout.train.codes)
    bench = _Bench(holdout, options, full.support, _psvs(holdout, options), full.error)
    everything = np.arange(len(holdout.train.X))
    trials = [bench.trial("all rows", everything, full), bench.of("support vectors", full.support)]
    for done, name in enumerate(names, 1):
        trials += bench.trials_of(name)
        (progress or ignore_progress)(done, len(names))
    sizes = len(everything), len(holdout.test_X), len(full.support)
    return MethodComparison(tuple(trials), *sizes, None if bench.psvs is None else len(bench.psvs))


@dataclass(frozen=True)
class _Bench:
    holdout: Holdout
    options: dict[str, Any]
    svs: Ints
    psvs: Ints | None
    full_error: float

    def trials_of(self, method: str) -> Iterator[Trial]:
        start, train = perf_counter(), self.holdout.train
        try:
            kept = _reduce(self.holdout, method, self.options)
        except _REFUSALS as refusal:
            yield Trial(method, note=self._reason(refusal))
            return
        seconds = perf_counter() - start
        # As in its paper, a centroid of km counts as one row.
        score = self.holdout.score(kept.X, kept.y, None if method == "km" else kept.weights)
        trial = self.trial(method, kept.indices, replace(score, seconds=seconds + score.seconds))
        is_surprising = kept.lossless and score.error > self.full_error
        notes = (*kept.notes, _SOFT) if is_surprising else kept.notes
        yield replace(trial, kept=len(kept.y), lossless=kept.lossless, note=" ".join(notes))
        generator = np.random.default_rng(self.options["random_state"] + 1)
        yield self.of(f"random as {method}", generator.permutation(len(train.X))[: len(kept.y)])

    def of(self, name: str, rows: Ints) -> Trial:
        train = self.holdout.train
        return self.trial(name, rows, self.holdout.score(train.X[rows], train.codes[rows]))

    def trial(self, name: str, rows: Ints, score: Score) -> Trial:
        svs_lost = len(np.setdiff1d(self.svs, rows))
        psvs_lost = None if self.psvs is None else len(np.setdiff1d(self.psvs, rows))
        return Trial(name, len(rows), svs_lost, psvs_lost, score.error, score.seconds)

    def _reason(self, refusal: Exception) -> str:
        if not isinstance(refusal, NotSeparableError):
            return str(refusal)
        first, second = (self.holdout.train.classes[code] for code in refusal.classes)
        return f"no hyperplane separates the classes {first!r} and {second!r}"


def _require_same_columns(X: Any, test: Any) -> None:
    ours = feature_names(X)
    theirs = feature_names(test[0]) if isinstance(test, tuple | list) and test else None
    if ours and theirs and ours != theirs:
        raise InputError(
            f"the columns of the test set are {listed(theirs)}, but those of X {listed(ours)}. "
            "Give both the same columns, in the same order"
        )


def _reduce(holdout: Holdout, method: str, options: dict[str, Any], rows: Any = ...) -> Reduction:
    X: Floats = holdout.train.X[rows]
    with forecast.silenced():
        return reduce(X, holdout.train.codes[rows], method, **options | holdout.resolved)


def _psvs(holdout: Holdout, options: dict[str, Any]) -> Ints | None:
    with suppress(*_REFUSALS):
        return _reduce(holdout, "psv", options).indices
    return None


def _warm_up(holdout: Holdout, methods: list[str], options: dict[str, Any]) -> None:
    """A few rows load what the methods need, off the clock, and a bad option is refused at once."""
    codes = holdout.train.codes
    rows = np.concatenate([np.flatnonzero(codes == code)[:_WARM_UP_ROWS] for code in (0, 1)])
    options = options | {"exact": False}
    _reduce(holdout, "working-set", options, rows)
    for method in methods:
        with suppress(*_REFUSALS):
            _reduce(holdout, method, options, rows)
