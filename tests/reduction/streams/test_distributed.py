import os
from dataclasses import replace
from fractions import Fraction
from functools import partial

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client

import psvopt
from psvopt import InputError, formulations
from tests.clusters import local_cluster
from tests.families import blobs, slab
from tests.reduction.streams.lazy import lazily, with_rows


@pytest.mark.parametrize("method", ["psv", "minimal"])
def test_partitions_with_one_class_or_none(method):
    y = np.repeat([2, 0, 1], 400)
    X = np.random.default_rng(0).integers(12, size=(1200, 2)) + 30 * np.eye(3, 2)[y]
    found = psvopt.reduce(*lazily(X, y, (0, 1, 399, 0, *[50] * 16)), method)
    batch = psvopt.reduce(X, y, method)
    assert found.indices.tolist() == batch.indices.tolist()
    assert np.array_equal(found.X, batch.X)
    assert (found.n_rows, found.lossless) == (1200, True)
    assert found.verify()


def test_x_and_y_need_not_be_cut_alike():
    X, y = slab(600, 3)
    rows, labels = lazily(X, y, 150)
    frame = dd.from_pandas(pd.DataFrame(X, columns=list("abc")).assign(y=y.astype(str)), 3)
    for data in (
        (rows.rechunk((100, 2)), labels),
        (rows, y.tolist()),
        (X, labels),
        (rows, labels.rechunk(((1, 199, 200, 200),))),
        (frame[list("abc")], labels),
        (frame[list("abc")].values, frame["y"].astype(int).values),
        (frame[list("abc")], frame["y"].astype("category")),
    ):
        assert psvopt.reduce(*data).indices.tolist() == psvopt.reduce(X, y).indices.tolist()


def test_a_filtered_frame_is_numbered_by_position():
    X, y = slab(600, 2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(y=y).sort_values("a", ignore_index=True)
    lazy, frame = dd.from_pandas(frame, 6).query("a > 0.3"), frame.query("a > 0.3")
    found, batch = (psvopt.reduce(it[["a", "b"]], it["y"]) for it in (lazy, frame))
    assert found.X.equals(batch.X.set_axis(batch.indices))
    assert found.y.tolist() == batch.y.tolist()


def test_the_proofs_are_about_all_rows():
    X, y = blobs(300, 2)
    found = psvopt.reduce(*lazily(X, y, 70))
    kept = int(found.indices[0])
    for i in (kept, 299):
        why = found.explain(i)
        assert (why.row, why.kept) == (i, i == kept)
        assert psvopt.check(formulations.discardability(X, y, i), why.certificate)
    point, label = found.witness(kept)
    assert kept in psvopt.SVM().fit(np.vstack([X, point]), [*y, label]).support_
    assert found.verify(exact=True)
    X[299] = 0
    assert not with_rows(found, X, y, 70).verify()


@pytest.mark.parametrize(
    "options", [{}, {"method": "minimal"}, {"kernel": "poly", "degree": 2, "coef0": 1}]
)
def test_verify_runs_no_solver(monkeypatch, options):
    X, y = blobs(500, 2)
    X = X.round(1)
    found = psvopt.reduce(*lazily(X, y, 50), **options)
    monkeypatch.setattr("psvopt.reduction.in_memory._choose", None)
    monkeypatch.setattr("psvopt.backends.simplex.backend.Simplex.solve", None)
    assert found.verify() and found.verify(exact=True)
    assert not replace(found, indices=found.indices[1:]).verify()
    for i in np.setdiff1d(range(500), found.indices)[::120]:
        moved = X.copy()
        moved[i] = 0.1 * y[i], 0
        assert not with_rows(found, moved, y, 50).verify()


def test_exact_refuses_in_a_partition_what_a_float_would_round():
    X = np.array([[0], [Fraction(1, 3)], [1], [2]], object)
    with pytest.raises(InputError, match="partition 0, X has 1/3"):
        psvopt.reduce(*lazily(X, np.array([0, 0, 1, 1]), 2), exact=True)


def test_bad_data_is_named():
    X, y = blobs(400, 2)
    with pytest.raises(InputError, match="only one class"):
        psvopt.reduce(*lazily(X, 0 * y, 100))
    with pytest.raises(InputError, match="400 rows, but y has 399"):
        psvopt.reduce(lazily(X, y, 100)[0], y[1:])
    with pytest.raises(InputError, match="psv and minimal"):
        psvopt.reduce(*lazily(X, y, 100), "km")
    y[333] *= -1
    with pytest.raises(psvopt.NotSeparableError, match="333"):
        psvopt.reduce(*lazily(X, y, 100))
    X[205, 1] = np.nan
    with pytest.raises(InputError, match="partition 2, X has NaN at row 5"):
        psvopt.reduce(*lazily(X, y, 100))


def test_data_that_changes_between_the_passes_is_refused():
    X, y = blobs(200, 2)
    noise = np.random.default_rng(0)
    rows = da.from_delayed(dask.delayed(lambda: X + noise.random() / 9)(), X.shape, float)
    with pytest.raises(InputError, match="changed between two readings"):
        psvopt.reduce(rows, y)


def test_only_candidates_travel():
    X = da.random.default_rng(0).random((240_000, 3), chunks=(20_000, 3))
    y = X.sum(axis=1) > 1.5
    expected = psvopt.reduce(*dask.compute(X, y)).indices.tolist()
    with local_cluster(processes=False) as cluster, Client(cluster):
        assert psvopt.reduce(X, y).indices.tolist() == expected
        logs = [worker.transfer_incoming_log for worker in cluster.workers.values()]
        assert sum(entry["total"] for log in logs for entry in log) < X.blocks[0].nbytes / 4
        assert psvopt.reduce(*dask.persist(X, y)).indices.tolist() == expected


def test_work_that_partitions_share_is_not_repeated_for_each():
    calls = []
    X, y = blobs(400, 2)
    whole = da.from_delayed(dask.delayed(lambda: calls.append(1) or X)(), X.shape, float)
    found = psvopt.reduce(whole.rechunk((50, 2)), y)
    assert found.indices.tolist() == psvopt.reduce(X, y).indices.tolist()
    assert len(calls) == 2


def test_a_worker_is_killed_midway(tmp_path):
    def dying(block, folder, block_id=None):
        """The third partition ends its worker when it is read for the second pass."""
        if block_id == (2, 0):
            readings = len(list(folder.iterdir()))
            (folder / str(readings)).touch()
            if readings == 1:
                os._exit(1)
        return block

    X, y = slab(20_000, 3)
    rows, labels = lazily(X, y, 2000)
    rows = rows.map_blocks(partial(dying, folder=tmp_path), meta=X[:0])
    quick_start = dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"})
    with quick_start, local_cluster(processes=True) as cluster, Client(cluster):
        found = psvopt.reduce(rows, labels)
    assert len(list(tmp_path.iterdir())) >= 3
    assert found.indices.tolist() == psvopt.reduce(X, y).indices.tolist()
