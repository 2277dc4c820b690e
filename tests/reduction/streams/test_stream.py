from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

import psvopt
from psvopt import InputError, Reducer, formulations
from tests.families import blobs, integer_sets, shuttle, slab


def streamed(X, y, size, classes=None, **options):
    reducer = Reducer(**options)
    for start in range(0, len(X), size):
        reducer.partial_fit(X[start : start + size], y[start : start + size], classes)
    return reducer


def assert_is_the_batch_answer(reducer, X, y, **options):
    indices = psvopt.reduce(X, y, **options).indices
    assert reducer.sample_indices_.tolist() == indices.tolist()
    assert np.array_equal(reducer.X_, X[indices])
    assert reducer.y_.tolist() == y[indices].tolist()
    assert (reducer.n_samples_seen_, reducer.lossless_) == (len(X), True)


def three_classes():
    y = np.repeat([0, 1, 2], 200)
    return np.random.default_rng(0).random((600, 2)) + 3 * np.eye(3, 2)[y], y


@given(integer_sets(), st.integers(1, 5), st.sampled_from(["psv", "minimal"]))
def test_any_chunks_of_tied_rows_give_the_batch_answer(data, size, method):
    assert_is_the_batch_answer(streamed(*data, size, method=method), *data, method=method)


@pytest.mark.parametrize("order", ["random", "by class", "by feature"])
@pytest.mark.parametrize("family", [slab, blobs])
def test_any_order_gives_the_batch_answer(family, order):
    X, y = family(3000, 3)
    rows = np.argsort({"random": 0 * y, "by class": y, "by feature": X[:, 0]}[order], kind="stable")
    assert_is_the_batch_answer(streamed(X[rows], y[rows], 400), X[rows], y[rows])


@pytest.mark.parametrize("options", [{"exact": True}, {"kernel": "poly", "degree": 2, "coef0": 1}])
def test_sorted_rows_with_other_options(options):
    X, y = blobs(200, 2)
    X, y = X[np.argsort(y)].round(2), np.sort(y)
    assert_is_the_batch_answer(streamed(X, y, 40, **options), X, y, **options)


def test_the_ties_of_shuttle():
    assert len(streamed(*shuttle(1, 5), 13_000).sample_indices_) == 600


def test_one_class_is_held_by_its_hull_unless_that_is_flat():
    X, y = slab(2000, 3)[0], np.zeros(2000)
    assert streamed(X, y, 500).sample_indices_.tolist() == sorted(ConvexHull(X).vertices)
    assert len(streamed(np.column_stack([X, y]), y, 500).sample_indices_) == 2000


def test_declared_classes_may_come_late():
    X, y = three_classes()
    reducer = streamed(X[:400], y[:400], 100, classes=[0, 1, 2])
    assert_is_the_batch_answer(reducer, X[:400], y[:400])
    with pytest.raises(InputError, match="class 3 is not among those that were declared"):
        reducer.partial_fit([[9, 9]], [3])
    assert_is_the_batch_answer(reducer.partial_fit(X[400:], y[400:]), X, y)


def test_an_undeclared_class_is_refused_once_it_may_have_lost_rows():
    X, y = three_classes()
    reducer, third = streamed(X[:400], y[:400], 100), Reducer().partial_fit(X[400:], y[400:])
    for step in (
        lambda: reducer.partial_fit(X[400:], y[400:]),
        lambda: reducer.partial_fit(X[:9], y[:9], classes=[0, 1, 2]),
        lambda: reducer.merge(third),
        lambda: third.merge(reducer),
        lambda: Reducer().fit(X[:400], y[:400]).merge(third),
    ):
        with pytest.raises(InputError, match="class 2 comes too late"):
            step()


def test_a_heuristic_takes_a_late_class_but_is_then_not_lossless():
    X, y = three_classes()
    assert streamed(X[:400], y[:400], 200, method="psvh").lossless_
    assert not streamed(X, y, 200, method="psvh").lossless_


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0, np.nan]], [1], "NaN"),
        ([[0, 1, 2]], [1], "3 features"),
        ([[0, 1]], [1, 1], "2 labels"),
        ([[0, 1]], [None], "no label"),
        ([[0, 1]], ["1"], "text"),
        (pd.DataFrame([[0, 1]], columns=["b", "a"]), [1], "names differ"),
        ([[6.5, 0]], [-1], "clash"),
    ],
)
def test_a_bad_chunk_changes_nothing(X, y, message):
    rows, labels = blobs(400, 2)
    reducer = Reducer().partial_fit(pd.DataFrame(rows[:200], columns=["a", "b"]), labels[:200])
    with pytest.raises(ValueError, match=message):
        reducer.partial_fit(X, y)
    assert_is_the_batch_answer(reducer.partial_fit(rows[200:], labels[200:]), rows, labels)


def test_a_clash_is_numbered_over_the_stream_and_proved():
    X, y = blobs(400, 2)
    y[350] *= -1
    with pytest.raises(psvopt.NotSeparableError) as caught:
        streamed(X, y, 100)
    rows = caught.value.rows
    assert 350 in rows
    assert psvopt.check(formulations.separability(X[rows], y[rows]), caught.value.certificate)


def test_empty_chunks_and_reused_buffers():
    X, y = blobs(60, 2)
    reducer, buffer = Reducer().partial_fit(X[:0], y[:0]), np.zeros((1, 2))
    for row, label in zip(X, y, strict=True):
        buffer[:] = row
        reducer.partial_fit(buffer, [label]).X_[:] = 0
    assert_is_the_batch_answer(reducer.partial_fit(X[:0], []), X, y)


def test_a_chunk_is_converted_as_a_batch_is():
    with pytest.raises(InputError, match="1/3"):
        Reducer(exact=True).partial_fit([[Fraction(1, 3)]], [0])
    with pytest.raises(InputError, match="no label at row 1"):
        Reducer().partial_fit([[0], [1]], np.ma.array([0, 1], mask=[False, True]))
    with pytest.raises(InputError, match="NaN at row 0"):
        Reducer().partial_fit(np.ma.array([[0.0]], mask=True), [0])
    reducer = Reducer().partial_fit([[0]], [2**53 + 1]).partial_fit([[1]], [2.0**53])
    assert reducer.y_.tolist() == [2**53 + 1, 2**53]


def test_reducers_merge():
    X, y = slab(900, 3)
    X, y = X[np.argsort(y)], np.sort(y)
    first, second, third = (streamed(X[k : k + 300], y[k : k + 300], 100) for k in (0, 300, 600))
    assert_is_the_batch_answer(Reducer().merge(first).merge(second.merge(third)), X, y)
    assert first.n_samples_seen_ == 300
    with pytest.raises(InputError, match="method='minimal'"):
        Reducer("minimal").merge(first)


@pytest.mark.parametrize("method", ["psvh", "ka", "km"])
def test_a_heuristic_reduces_what_it_holds_with_each_chunk(method):
    X, y = blobs(400, 2)
    X[:, 0] -= 5 * y
    options = {"method": method, "kernel": "poly", "degree": 2, "coef0": 1, "k": 40}
    first = psvopt.reduce(X[:200], y[:200], **options)
    real, made_up = np.split(np.column_stack([first.X, first.y]), [len(first.indices)])
    pool = np.vstack([real, np.column_stack([X, y])[200:], made_up])
    second = psvopt.reduce(pool[:, :2], pool[:, 2], gamma=1 / (2 * X.var()), **options)
    reducer = streamed(X, y, 200, **options)
    assert pytest.approx(second.X) == reducer.X_
    assert np.array_equal(X[reducer.sample_indices_], reducer.X_[: len(reducer.sample_indices_)])
    assert not reducer.lossless_ and not reducer.proved_
    assert reducer.weights_.sum() == (400 if method == "km" else len(reducer.X_))


@pytest.mark.parametrize(
    "options",
    [{"method": "working-set"}, {"kernel": "precomputed"}, {"class_weight": "balanced"}, {"C": 0}],
)
def test_what_cannot_stream_is_refused_at_the_first_chunk(options):
    with pytest.raises(InputError):
        Reducer(**options).partial_fit([[1.0]], [0])
