"""Training rows, test rows, and the one SVM that is trained on every subset of the former."""

from dataclasses import dataclass, replace
from numbers import Real
from time import perf_counter
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.class_pairs import class_pairs
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples, along_rows, as_rows, describe, encode
from psvopt.data.weights import row_weights
from psvopt.errors import InputError
from psvopt.reduction.settings import Settings
from psvopt.svm import training


@dataclass(frozen=True)
class Score:
    error: float
    seconds: float  # of training
    support: Ints


@dataclass(frozen=True)
class Holdout:
    """Gamma and the class weights come from all training rows, so every subset has the same."""

    train: Samples
    test_X: Floats
    test_codes: Ints
    kernel: Kernel
    C: float
    class_weights: Floats
    threads: int

    @property
    def resolved(self) -> dict[str, Any]:
        """Options for `reduce`, on labels that are the classes' numbers."""
        return {"gamma": self.kernel.gamma, "class_weight": dict(enumerate(self.class_weights))}

    def score(self, X: Floats, codes: Ints, weights: Floats | None = None) -> Score:
        """Train one against one on these rows, and let the pairs vote on the test rows."""
        weights = self.class_weights[codes] if weights is None else weights
        present, places = np.unique(codes, return_inverse=True)
        votes = np.zeros((len(self.test_X), len(present)), int)
        seconds, is_support = 0.0, np.zeros(len(X), bool)
        for pair in class_pairs(Samples(X, places, tuple(present))):
            start, shares = perf_counter(), weights[pair.numbers]
            machine = training.fit(self.kernel, pair.X, pair.signs, self.C, shares, self.threads)
            seconds += perf_counter() - start
            is_support[pair.numbers[machine.support]] = True
            scores = machine.scores(self.test_X, threads=self.threads)
            winners = np.where(scores > 0, pair.codes[1], pair.codes[0])
            votes[np.arange(len(votes)), winners] += 1
        error = float(np.mean(present[votes.argmax(axis=1)] != self.test_codes))
        return Score(error, seconds, np.flatnonzero(is_support))


def holdout_for(samples: Samples, test: Any, seed: int, options: dict[str, Any]) -> Holdout:
    """`options` are those of `reduce`."""
    settings = Settings(**{name: it for name, it in options.items() if name != "sample_weight"})
    kernel = settings.unfitted_kernel()
    if kernel.name == "precomputed" or options.get("sample_weight") is not None:
        raise InputError("a comparison takes neither a precomputed kernel nor sample weights")
    is_pair = isinstance(test, tuple | list) and len(test) == 2
    train, *tests = _with_test_set(samples, *test) if is_pair else _split(samples, test, seed)
    kernel.require_valid_on(train.X)
    weights = np.ones(len(train.classes))
    if (by_row := row_weights(train, None, settings.class_weight)) is not None:
        weights[train.codes] = by_row
    if not weights.all():
        raise InputError("a comparison needs class weights above 0")
    kernel, C = kernel.fitted(train.X), settings.C_range[0]
    return Holdout(train, tests[0], tests[1], kernel, C, weights, settings.threads)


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
