"""`compare_methods`: what each method of reduction costs and saves on the user's own data."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from numbers import Real
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.text import listed
from psvopt.compare.method_results import MethodComparison, Trial
from psvopt.data.class_pairs import class_pairs
from psvopt.data.containers import feature_names
from psvopt.data.samples import Samples, along_rows, as_rows, as_samples, describe, encode
from psvopt.data.weights import row_weights
from psvopt.errors import InputError, UnprovedError
from psvopt.reduction import forecast
from psvopt.reduction.names import METHODS, PROVED_METHODS
from psvopt.reduction.reduce import reduce
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Progress, Settings, ignore_progress, require_method, seed_from
from psvopt.svm import training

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
    holdout = _Holdout(as_samples(X, y), test, options | {"random_state": seed})
    holdout.warm_up(names)
    everything, svs, psvs = np.arange(len(holdout.train.X)), holdout.full.support, holdout.psvs
    trials = [holdout.trial("all rows", everything, holdout.full)]
    trials.append(holdout.trial("support vectors", svs))
    for done, name in enumerate(names, 1):
        trials += holdout.trials_of(name)
        (progress or ignore_progress)(done, len(names))
    sizes = len(everything), len(holdout.test_X), len(svs), None if psvs is None else len(psvs)
    return MethodComparison(tuple(trials), *sizes)


class _Score(NamedTuple):
    error: float
    seconds: float  # of training
    support: Ints


class _Holdout:
    """Training rows, test rows, and the one SVM that is trained on every subset of the former.

    Gamma and the class weights come from all training rows, so every subset has the same.
    """

    def __init__(self, samples: Samples, test: Any, options: dict[str, Any]) -> None:
        self.settings = Settings(**{k: it for k, it in options.items() if k != "sample_weight"})
        kernel, self.seed = self.settings.unfitted_kernel(), options["random_state"]
        if kernel.name == "precomputed" or options.get("sample_weight") is not None:
            raise InputError("a comparison takes neither a precomputed kernel nor sample weights")
        is_pair = isinstance(test, tuple | list) and len(test) == 2
        self.train, self.test_X, self.test_codes = (
            _with_test_set(samples, *test) if is_pair else _split(samples, test, self.seed)
        )
        kernel.require_valid_on(self.train.X)
        self.kernel, self.weights = kernel.fitted(self.train.X), np.ones(len(samples.classes))
        if (by_row := row_weights(self.train, None, self.settings.class_weight)) is not None:
            self.weights[self.train.codes] = by_row
        if not self.weights.all():
            raise InputError("a comparison needs class weights above 0")
        self.options = dict(options)
        self.options.update(gamma=self.kernel.gamma, class_weight=dict(enumerate(self.weights)))

    @cached_property
    def full(self) -> _Score:
        return self._score(self.train.X, self.train.codes)

    @cached_property
    def psvs(self) -> Ints | None:
        with suppress(*_REFUSALS):
            return self._reduce("psv").indices
        return None

    def warm_up(self, methods: list[str]) -> None:
        """A few rows load what the methods need, off the clock, and a bad option shows at once."""
        rows = np.hstack([np.flatnonzero(self.train.codes == k)[:_WARM_UP_ROWS] for k in (0, 1)])
        self._reduce("working-set", rows, exact=False)
        for method in methods:
            with suppress(*_REFUSALS):
                self._reduce(method, rows, exact=False)

    def trials_of(self, method: str) -> Iterator[Trial]:
        start = perf_counter()
        try:
            kept = self._reduce(method)
        except _REFUSALS as refusal:
            yield Trial(method, note=self._reason(refusal))
            return
        seconds = perf_counter() - start
        # As in its paper, a centroid of km counts as one row.
        score = self._score(kept.X, kept.y, None if method == "km" else kept.weights)
        trial = self.trial(method, kept.indices, score._replace(seconds=seconds + score.seconds))
        is_surprising = kept.lossless and score.error > self.full.error
        notes = (*kept.notes, _SOFT) if is_surprising else kept.notes
        yield replace(trial, kept=len(kept.y), lossless=kept.lossless, note=" ".join(notes))
        shuffled = np.random.default_rng(self.seed + 1).permutation(len(self.train.X))
        yield self.trial(f"random as {method}", shuffled[: len(kept.y)])

    def trial(self, name: str, rows: Ints, score: _Score | None = None) -> Trial:
        score = score or self._score(self.train.X[rows], self.train.codes[rows])
        svs_lost = len(np.setdiff1d(self.full.support, rows))
        psvs_lost = None if self.psvs is None else len(np.setdiff1d(self.psvs, rows))
        return Trial(name, len(rows), svs_lost, psvs_lost, score.error, score.seconds)

    def _score(self, X: Floats, codes: Ints, weights: Floats | None = None) -> _Score:
        """Train one against one on these rows, and let the pairs vote on the test rows."""
        weights = self.weights[codes] if weights is None else weights
        C, threads = self.settings.C_range[0], self.settings.threads
        present, places = np.unique(codes, return_inverse=True)
        votes = np.zeros((len(self.test_X), len(present)), int)
        seconds, is_support = 0.0, np.zeros(len(X), bool)
        for pair in class_pairs(Samples(X, places, tuple(present))):
            start, shares = perf_counter(), weights[pair.numbers]
            machine = training.fit(self.kernel, pair.X, pair.signs, C, shares, threads)
            seconds += perf_counter() - start
            is_support[pair.numbers[machine.support]] = True
            scores = machine.scores(self.test_X, threads=threads)
            votes[np.arange(len(votes)), np.where(scores > 0, pair.codes[1], pair.codes[0])] += 1
        error = float(np.mean(present[votes.argmax(axis=1)] != self.test_codes))
        return _Score(error, seconds, np.flatnonzero(is_support))

    def _reduce(self, method: str, rows: Any = ..., **changes: Any) -> Reduction:
        X, codes = self.train.X[rows], self.train.codes[rows]
        with forecast.silenced():
            return reduce(X, codes, method, **self.options | changes)

    def _reason(self, refusal: Exception) -> str:
        if not isinstance(refusal, NotSeparableError):
            return str(refusal)
        first, second = (self.train.classes[code] for code in refusal.classes)
        return f"no hyperplane separates the classes {first!r} and {second!r}"


def _require_same_columns(X: Any, test: Any) -> None:
    ours = feature_names(X)
    theirs = feature_names(test[0]) if isinstance(test, tuple | list) and test else None
    if ours and theirs and ours != theirs:
        raise InputError(
            f"the columns of the test set are {listed(theirs)}, but those of X {listed(ours)}. "
            "Give both the same columns, in the same order"
        )


def _split(samples: Samples, share: Any, seed: int) -> tuple[Samples, Any, Any]:
    """That share of each class is held out, but never its last row."""
    if not isinstance(share, Real) or not 0 < float(share) < 1:
        raise InputError(f"test must be a share between 0 and 1, or (X, y), not {share!r}")
    generator, is_test = np.random.default_rng(seed), np.zeros(len(samples.X), bool)
    for code in range(len(samples.classes)):
        rows = generator.permutation(np.flatnonzero(samples.codes == code))
        is_test[rows[: min(round(float(share) * len(rows)), len(rows) - 1)]] = True
    if not is_test.any():
        raise InputError(f"{len(is_test)} rows are too few to hold out a share of {share}")
    train = replace(samples, X=samples.X[~is_test], codes=samples.codes[~is_test])
    return train, samples.X[is_test], samples.codes[is_test]


def _with_test_set(samples: Samples, X: Any, y: Any) -> tuple[Samples, Any, Any]:
    """A label that no training row has is always an error."""
    rows, (codes, classes) = as_rows(X, "the test set"), encode(*along_rows(X, y=y))
    if rows.shape != (len(codes), samples.X.shape[1]):
        raise InputError(
            f"the test set needs {samples.X.shape[1]:,} features and a label for each row, but it "
            f"has the shape {rows.shape} and {len(codes):,} labels"
        )
    known = np.array([samples.classes.index(c) if c in samples.classes else -1 for c in classes])
    if (known < 0).all():
        raise InputError(f"the test set has none of the classes; it has {describe(classes)}")
    return samples, rows, known[codes]
