"""Labelled arguments of a stream or of Dask data are aligned, or the call is refused."""

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import psvopt
from psvopt import InputError
from psvopt.data.chunks import folded
from tests.families import slab

ROWS, LABELS = slab(300, 2)
X = pd.DataFrame(ROWS, index=np.arange(300) + 1000, columns=[400, 500])
Y, W = pd.Series(LABELS, X.index), pd.Series(np.arange(300) % 4 + 1.0, X.index)
KEPT = psvopt.reduce(ROWS, LABELS).indices.tolist()


def shuffled(series):
    return series.sample(frac=1, random_state=0)


def test_a_chunks_series_follow_its_frame():
    assert psvopt.Reducer().partial_fit(X, shuffled(Y)).sample_indices_.tolist() == KEPT
    plain, mixed = (
        psvopt.Reducer("aggregate").partial_fit(X, y, sample_weight=w)
        for y, w in ((Y, W), (shuffled(Y), W[::-1]))
    )
    assert np.array_equal(plain.X_, mixed.X_) and np.array_equal(plain.weights_, mixed.weights_)


@pytest.mark.parametrize("names", [[400, 500], ["u", "v"]])
def test_columns_that_change_places_are_refused(names):
    frame = X.set_axis(names, axis=1)
    swapped, reducer = frame[names[::-1]], psvopt.Reducer().partial_fit(frame, Y)
    with pytest.raises(InputError, match="feature names differ"):
        reducer.partial_fit(swapped, Y)
    with pytest.raises(InputError, match="feature names differ"):
        reducer.merge(psvopt.Reducer().fit(swapped, Y))
    parts = [dask.delayed(frame[:150]), dask.delayed(swapped[150:])]
    with pytest.raises(InputError, match="in partition 1, the columns are"):
        psvopt.reduce(dd.from_delayed(parts, meta=frame[:0], verify_meta=False), LABELS)


def test_a_series_follows_a_dask_frame():
    lazy = dd.from_pandas(X, 3)
    for data in (
        (lazy, shuffled(Y)),
        (lazy, dd.from_pandas(shuffled(Y), 2, sort=False)),
        (X, dd.from_pandas(shuffled(Y), 1, sort=False)),
    ):
        assert psvopt.reduce(*data).indices.tolist() == KEPT
    plain, mixed = (psvopt.reduce(lazy, Y, "aggregate", sample_weight=w) for w in (W, shuffled(W)))
    assert np.array_equal(plain.weights, mixed.weights)
    for y in (Y.rename(lambda label: label + 1), dd.from_pandas(Y[::-1], 3, sort=False)):
        with pytest.raises(InputError, match="labels of y differ"):
            psvopt.reduce(lazy, y)


def test_folding_keeps_the_order_and_holds_little():
    held = folded(([k] for k in range(1000)), lambda parts: [k for part in parts for k in part])
    assert [k for part in held for k in part] == list(range(1000))
    assert len(held) == 1 + 7 + 5  # 1000 is 1750 in base 8
