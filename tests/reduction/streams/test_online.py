import pickle

import numpy as np
import pytest
from scipy import sparse

from psvopt import InputError, Reducer
from tests.reduction.streams.optima import excess, noisy

TOLERANCE = 3e-8  # the gaps of the stream and of the two SVMs that judge it


def steps(X, y, size, reducer=None, classes=None, weights=None):
    """The reducer after each chunk, and the number of rows so far."""
    reducer = reducer or Reducer("aggregate")
    for start in range(0, len(X), size):
        part = slice(start, start + size)
        reducer.partial_fit(X[part], y[part], classes, None if weights is None else weights[part])
        yield reducer, min(start + size, len(X))


def streamed(*arguments, **options):
    return list(steps(*arguments, **options))[-1][0]


def excess_of(reducer, X, y, weights=1.0):
    return excess(X, y, reducer.X_, reducer.y_, reducer.weights_, reducer.svm_params_["C"], weights)


@pytest.mark.parametrize(
    "name", ["overlap", "separable", "rare", "ties", "raw", "heavy tails", "three classes"]
)
def test_a_shuffled_stream_is_proved_and_mostly_forgotten(name):
    X, y, C = noisy(name, 40_000)
    reducer = streamed(X, y, 8000, Reducer("aggregate", C=C))
    assert reducer.proved_ and not reducer.lossless_
    assert reducer.n_rows_held_ < 10_000
    assert excess_of(reducer, X, y) < TOLERANCE
    assert np.array_equal(reducer.X_[: len(reducer.sample_indices_)], X[reducer.sample_indices_])


def disordered(name, seed):
    X, y, _ = noisy("overlap", 24_000, seed)
    time = np.linspace(0, 1, len(y))
    if name.startswith("by"):
        order = np.argsort({"by class": y, "by feature": X[:, 0], "by margin": X[:, 0] * y}[name])
        return X[order], y[order]
    if name == "turning":
        X[:, 1] += (0.3 + seed) * time * y
    if name == "moving":
        X[:, 0] += (0.3 + seed) * time
    if name == "flipping":
        y[-4000 // (1 + 9 * seed) :] *= -1
    if name == "one wild row":
        X[-1], y[-1] = 10.0 ** (3 + 2 * seed), -1
    return X, y


@pytest.mark.parametrize(
    "name", ["by class", "by feature", "by margin", "turning", "moving", "flipping", "one wild row"]
)
def test_a_sorted_or_drifting_stream_is_never_wrongly_proved(name):
    proved = []
    for seed in range(2):
        X, y = disordered(name, seed)
        for reducer, count in steps(X, y, 6000):
            proved.append(reducer.proved_)
            if reducer.proved_:
                assert excess_of(reducer, X[:count], y[:count]) < TOLERANCE
            elif len(reducer.classes_) == 2:
                assert "sorted or drift" in reducer.promise_
    assert any(proved) and (not all(proved) or name == "by feature")


def test_a_class_within_the_other_is_held_and_proved():
    X, y, _ = noisy("hidden", 9000)
    reducer = streamed(X, y, 4500)
    assert reducer.proved_ and excess_of(reducer, X, y) < TOLERANCE


def test_a_late_class_costs_the_proof_unless_it_was_declared():
    X, y, _ = noisy("three classes", 15_000)
    order = np.argsort(y == "c", kind="stable")
    X, y = X[order], y[order]
    assert not streamed(X, y, 7500).proved_
    reducer = streamed(X, y, 7500, classes=list("abc"))
    assert reducer.proved_ and excess_of(reducer, X, y) < TOLERANCE


def test_reducers_merge_and_are_saved_and_go_on_from_a_fit(tmp_path):
    X, y, _ = noisy("raw", 32_000)
    first = Reducer("aggregate").fit(X[:10_000], y[:10_000])
    second = streamed(X[10_000:24_000], y[10_000:24_000], 7000)
    assert first.proved_ and first.n_rows_held_ < 5000
    first.merge(second).save(tmp_path / "state")
    loaded = Reducer.load(tmp_path / "state")
    for reducer in (first, loaded, pickle.loads(pickle.dumps(first))):
        assert reducer.proved_ and np.array_equal(reducer.X_, loaded.X_)
    for reducer in (first, loaded):
        reducer.partial_fit(X[24_000:], y[24_000:])
    assert np.array_equal(first.weights_, loaded.weights_)
    assert loaded.proved_ and excess_of(loaded, X, y) < TOLERANCE
    assert np.array_equal(loaded.X_[: len(loaded.sample_indices_)], X[loaded.sample_indices_])


def test_reducers_of_unlike_rows_merge_without_a_proof():
    X, y, _ = noisy("overlap", 12_000)
    first, second = (Reducer("aggregate").partial_fit(X * side, y) for side in (1, -1))
    assert first.proved_ and second.proved_ and not first.merge(second).proved_


def test_a_fit_that_leaves_no_band_cannot_be_proved_further():
    X, y, _ = noisy("overlap", 400)
    reducer = Reducer("aggregate").fit(sparse.csr_array(X), y)
    assert reducer.proved_ and not reducer.partial_fit(X, y).proved_


def test_weights_of_rows_and_classes():
    X, y, _ = noisy("overlap", 24_000)
    weights = np.random.default_rng(1).integers(0, 4, len(y)) / 2
    reducer = streamed(X, y, 8000, Reducer("aggregate", class_weight={1: 3}), weights=weights)
    assert reducer.proved_ and reducer.n_rows_held_ < 8000
    assert excess_of(reducer, X, y, weights * np.where(y == 1, 3, 1)) < TOLERANCE


def test_tiny_chunks_of_one_class_or_none_from_one_buffer():
    X, y, _ = noisy("overlap", 30)
    reducer, buffer = Reducer("aggregate").partial_fit(X[:0], y[:0]), np.zeros((1, 3))
    for row, label in zip(X, y, strict=True):
        buffer[:] = row
        assert reducer.partial_fit(buffer, [label]).proved_ == (len(reducer.classes_) == 2)
    assert excess_of(reducer.partial_fit(X[:0], []), X, y) < TOLERANCE


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": (1, 2)}, "one C"),
        ({"exact": True}, "cannot be exact"),
        ({"kernel": "rbf"}, "linear kernel"),
        ({"class_weight": "balanced"}, "must be a dict"),
        ({"class_weight": {0: -1}}, "negative"),
    ],
)
def test_what_one_pass_cannot_prove_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        Reducer("aggregate", **options).partial_fit([[1.0]], [0])


def test_every_row_may_lie_exactly_on_the_margin():
    y = np.arange(6000) % 2
    X = np.column_stack([2 * y - 1, np.arange(6000) // 2])
    assert Reducer("aggregate").partial_fit(X, y).partial_fit(X, y).proved_
