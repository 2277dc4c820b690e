import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import psvopt
from psvopt import InputError
from psvopt.reduction.streams import passes, sampling
from tests.reduction.streams.lazy import lazily, with_rows
from tests.reduction.streams.optima import excess, noisy

TOLERANCE = 3e-8


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """So that a few thousand rows need several passes."""
    monkeypatch.setattr(sampling, "_MIN_ROWS", 50)
    with dask.config.set(scheduler="synchronous"):
        yield


def excess_of(found, X, y, C=1.0, weights=1.0):
    return excess(X, y, found.X, found.y, found.weights, C, weights)


@pytest.mark.parametrize(
    "name",
    ["overlap", "separable", "rare", "hidden", "ties", "raw", "heavy tails", "three classes"],
)
def test_rows_sorted_by_class_give_the_optimum_of_all(name):
    X, y, C = noisy(name, 4000)
    order = np.lexsort((X[:, 0], y))
    X, y = X[order], y[order]
    found = psvopt.reduce(*lazily(X, y, (0, 1, 399, *[400] * 9)), "aggregate", C=C)
    assert excess_of(found, X, y, C) < TOLERANCE
    assert np.array_equal(found.X[: len(found.indices)], X[found.indices])
    assert (found.n_rows, found.lossless, bool(found.verify())) == (4000, False, True)
    assert len(found.y) <= X.shape[1] + 5 or name in ("hidden", "ties", "three classes")


def test_a_class_hidden_in_the_others_leaves_them_their_band(monkeypatch):
    X, y, _ = noisy("overlap", 2000)
    X[:12], y[:12] = X[:12] / 100, 2
    X[:12, 0] += np.tile([-1, 1], 6)
    monkeypatch.setattr(passes, "_MAX_PASSES", 6)
    assert excess_of(psvopt.reduce(*lazily(X, y, 1000), "aggregate"), X, y) < TOLERANCE


def test_where_the_intercept_is_an_interval_its_ends_are_right():
    X, _, _ = noisy("overlap", 3000)
    y = np.repeat([-1, 1], 1500)
    X[:, 0] += y
    found = psvopt.reduce(*lazily(X, y, 500), "aggregate", C=1e-5)
    whole = psvopt.SVM(C=1e-5).fit(X, y)
    small = psvopt.SVM(C=1e-5).fit(found.X, found.y, found.weights)
    assert small.intercept_ == pytest.approx(whole.intercept_, abs=1e-9)


def test_a_frame_with_weights_of_rows_and_classes():
    X, y, _ = noisy("rare", 3000)
    weights = np.arange(3000) % 3 / 2
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("abc")).assign(y=y, w=weights), 4)
    balance = 3000 / (2 * np.where(y > 0, (y > 0).sum(), (y < 0).sum()))
    for given in (frame["w"], weights, da.from_array(weights, 700)):
        found = psvopt.reduce(
            frame[list("abc")], frame["y"], "auto", sample_weight=given, class_weight="balanced"
        )
        assert excess_of(found, X, y, weights=weights * balance) < TOLERANCE
    assert (found.method, list(found.X.columns)) == ("aggregate", list("abc"))
    assert "weight is zero" in found.explain(0).reason
    assert (
        found.explain(found.indices[0]).kept and "is 1." in found.explain(found.indices[0]).reason
    )


def test_verify_refuses_a_changed_row_label_or_weight(monkeypatch):
    X, y, _ = noisy("overlap", 2000)
    found = psvopt.reduce(*lazily(X, y, 500), "aggregate")
    monkeypatch.setattr("psvopt.reduction.in_memory._choose", None)
    assert with_rows(found, X, y, 500).verify() and not found.verify(exact=True)
    i = int(np.argmin(X[:, 0] * y))
    one = np.arange(2000) == i
    assert not with_rows(found, X + 1e-3 * np.outer(one, [1, 0, 0]), y, 500).verify()
    assert not with_rows(found, X, np.where(one, -y, y), 500).verify()
    assert not with_rows(found, X, y, 500, 1 + 1e-3 * one).verify()


def test_what_cannot_be_done_in_passes_is_named():
    X, y, _ = noisy("overlap", 600)
    for options, message in (
        ({"C": (1, 2)}, "with one C"),
        ({"sample_weight": np.ones(5)}, "sample_weight has 5"),
        ({"sample_weight": y > 0}, "weights are zero"),
    ):
        with pytest.raises(InputError, match=message):
            psvopt.reduce(*lazily(X, y, 200), "aggregate", **options)
    with pytest.raises(InputError, match="only one class"):
        psvopt.reduce(*lazily(X, 0 * y, 200), "aggregate")
    noise = np.random.default_rng(0)
    rows = da.from_delayed(dask.delayed(lambda: X + noise.random())(), X.shape, float)
    with pytest.raises(InputError, match="changed between two readings"):
        psvopt.reduce(rows, y, "aggregate")


@pytest.mark.parametrize("unit", [0, 1e-160, 1e-170])
def test_a_column_whose_squares_underflow_changes_nothing(unit):
    X, y, _ = noisy("overlap", 3000)
    X *= [1, unit, 1]
    for data in ((X, y), lazily(X, y, 700)):
        assert excess_of(psvopt.reduce(*data, "aggregate"), X, y) < TOLERANCE
