import json
import os
import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import psvopt
from psvopt import InputError, Reducer
from psvopt.reduction.streams.saved import checksum
from tests.families import blobs
from tests.reduction.streams.optima import excess, whole_numbers

VERSION_1 = Path(__file__).parents[2] / "stored" / "version_1.json"
VERSION_2 = VERSION_1.with_name("version_2.json")
ODD_VALUES = [None, True, -1, 0, 2**70, 0.5, float("nan"), "", "x", [], [[]], [None], [-5], {}]


@pytest.mark.parametrize("labels", [(-1, 1), ("né", "oui"), (False, True), (0.5, 1.5)])
@pytest.mark.parametrize("method", ["psv", "km"])
def test_a_stream_goes_on_as_if_it_had_never_been_saved(tmp_path, method, labels):
    X, y = blobs(300, 2)
    y, path = np.array(labels)[(y > 0) * 1], tmp_path / "state"
    reducer = Reducer(method, k=np.int64(7))
    for part in np.split(np.arange(300), [0, 1, 100]):
        loaded = Reducer.load(path) if path.exists() else Reducer(method, k=7)
        loaded.partial_fit(X[part], y[part]).save(path)
        reducer.partial_fit(X[part], y[part])
    loaded = Reducer.load(path)
    assert loaded.get_params() == reducer.get_params()
    for name in ("X_", "y_", "sample_indices_", "classes_", "n_samples_seen_", "lossless_"):
        assert np.array_equal(getattr(loaded, name), getattr(reducer, name)), name
    assert loaded.y_.dtype.kind == y.dtype.kind


def test_version_1_is_read():
    reducer = Reducer.load(VERSION_1)
    assert (reducer.sample_indices_.tolist(), reducer.n_samples_seen_) == ([2, 3], 6)
    assert reducer.feature_names_in_.tolist() == ["x"]
    assert reducer.partial_fit([[-5]], ["c"]).sample_indices_.tolist() == [0, 2, 3, 6]


def test_version_2_is_read_and_goes_on():
    reducer = Reducer.load(VERSION_2)
    assert (reducer.method, reducer.n_samples_seen_, reducer.proved_) == ("aggregate", 5000, True)
    X, y = whole_numbers(6000)
    assert reducer.n_rows_held_ < 100
    assert reducer.partial_fit(X[5000:], y[5000:]).proved_
    assert excess(X, y, reducer.X_, reducer.y_, reducer.weights_) < 1e-8


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "state"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        Reducer.load(VERSION_1).save(path)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["old"]


def test_a_function_cannot_be_saved(tmp_path):
    reducer = Reducer(kernel=lambda a, b: a @ b.T).partial_fit([[1.0]], [0])
    with pytest.raises(InputError, match=r"kernel .* cannot be saved"):
        reducer.save(tmp_path / "state")


def test_a_later_version_is_refused(tmp_path):
    path = tmp_path / "state"
    path.write_text(VERSION_1.read_text().replace('"version": 1', '"version": 3'))
    with pytest.raises(InputError, match="is 3, but this psvopt reads only"):
        Reducer.load(path)


def test_damaged_bytes_are_refused_or_mean_the_same(tmp_path):
    data, rng, path, refused = VERSION_1.read_bytes(), random.Random(0), tmp_path / "state", 0
    for _ in range(600):
        at, new = rng.randrange(len(data)), bytes([rng.choice(b'0123456789 -.,"[]{}\xff\0')])
        path.write_bytes(data[:at] + rng.choice([b"", data[at + 1 :], new + data[at + 1 :]]))
        try:
            Reducer.load(path).save(path)
        except InputError:
            refused += 1
        else:
            assert json.loads(path.read_bytes()) == json.loads(data)
    assert refused > 450


@pytest.mark.parametrize(("sample", "label"), [(VERSION_1, "c"), (VERSION_2, 1)])
def test_odd_fields_with_a_true_checksum_cause_no_crash(tmp_path, sample, label):
    rng, path, refused = random.Random(0), tmp_path / "state", 0
    for _ in range(600):
        place = content = json.loads(sample.read_text())
        key = rng.choice(list(content))
        while isinstance(inner := place[key], list | dict) and inner and rng.random() < 0.6:
            place, key = (
                inner,
                rng.choice(list(inner if type(inner) is dict else range(len(inner)))),
            )
        place[key] = rng.choice(ODD_VALUES)
        path.write_text(json.dumps(content | {"sha256": checksum(content)}))
        try:
            with suppress(psvopt.NotSeparableError):
                Reducer.load(path).partial_fit([[-5]], [label])
        except InputError:
            refused += 1
    assert refused > 400


def test_class_weights_keep_the_types_of_their_labels(tmp_path):
    Reducer("working-set", class_weight={-1: 1, 1: 2.5}).fit(*blobs(50, 2)).save(tmp_path / "s")
    for path in (tmp_path / "s", VERSION_1.with_name("version_1_weighted.json")):
        assert Reducer.load(path).class_weight == {-1: 1, 1: 2.5}
