import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.svm import SVC

import psvopt
from psvopt.backends import get_backend
from psvopt.data.kernels import Kernel
from psvopt.reduction.methods.ka import enclosing_ball
from tests.families import XOR, slab, uci_iris

HEURISTICS = ["psvh", "ka", "km", "relabel"]


def overlapping(n, classes=2):
    rng = np.random.default_rng(0)
    y = np.arange(n) % classes
    return rng.normal(size=(n, 2)) + 2.5 * np.column_stack([y % 2, y // 2]), y


@pytest.mark.parametrize(
    ("species", "kept", "lost"), [("versicolor", 12, 26), ("virginica", 11, 28)]
)
def test_table_one_on_iris(species, kept, lost):
    X, y = uci_iris("setosa", species)
    ka, km = psvopt.reduce(X, y, "ka"), psvopt.reduce(X, y, "km")
    assert len(ka.indices) == kept
    assert len(np.setdiff1d(psvopt.reduce(X, y).indices, ka.indices)) == lost
    assert (len(km.indices), km.n_synthetic, len(km.X), len(km.y)) == (0, 10, 10, 10)


@pytest.mark.parametrize("method", HEURISTICS)
def test_a_heuristic_claims_no_proof(method, tmp_path):
    X, y = overlapping(150, classes=3)
    kept = pickle.loads(pickle.dumps(psvopt.reduce(X, y, method, progress=lambda *_: None)))
    assert not kept.lossless and "no proof" in kept.verify().reason
    assert set(kept.y) == {0, 1, 2}
    assert [i for i in range(len(y)) if kept.explain(i).kept] == list(kept.indices)
    with pytest.raises(psvopt.UnprovedError, match="heuristic"):
        psvopt.write_proof(kept, tmp_path / "proof.json")
    with pytest.raises(psvopt.InputError, match="cannot be exact"):
        psvopt.reduce(X, y, method, exact=True)


@pytest.mark.parametrize("method", [*HEURISTICS, "working-set"])
@pytest.mark.parametrize("kernel", ["linear", "poly", "rbf"])
@pytest.mark.parametrize(
    "data", [XOR, (np.ones((6, 2)), [0, 1] * 3), ([[0], [1]], [0, 1]), (np.eye(5), [0, 0, 0, 0, 1])]
)
def test_degenerate_data_keeps_both_classes(method, kernel, data):
    assert set(psvopt.reduce(*data, method, kernel=kernel).y) == {0, 1}


def test_psvh_is_algorithm_3():
    X, y = overlapping(300)
    support = SVC(kernel="linear").fit(X, y).support_
    rest = np.delete(np.arange(len(y)), support)
    expected = np.union1d(support, rest[psvopt.reduce(X[rest], y[rest]).indices])
    np.testing.assert_array_equal(psvopt.reduce(X, y, "psvh").indices, expected)


def test_psvh_is_psv_on_separable_data():
    kept = psvopt.reduce(*slab(100, 3), "psvh")
    assert kept.lossless and kept.verify()
    np.testing.assert_array_equal(kept.indices, psvopt.reduce(*slab(100, 3)).indices)


def test_psvh_copes_when_one_class_is_all_support_vectors():
    X = np.random.default_rng(0).normal(size=(200, 2))
    X[:2] = [[0, 0], [0.1, 0]]
    kept = psvopt.reduce(X, np.arange(200) < 2, "psvh").indices
    assert {0, 1, X[:, 0].argmax(), X[:, 1].argmin()} <= set(kept) and len(kept) < 60


def test_ka_drops_less_as_rho_falls_and_theta_grows():
    X, y = overlapping(300)
    settings = [(0.9, 0), (0.5, 0), (0.5, 45), (0, 90)]
    kept = [set(psvopt.reduce(X, y, "ka", rho=r, theta=t).indices) for r, t in settings]
    assert set(SVC(kernel="linear").fit(X, y).support_) <= kept[0] < kept[1] < kept[2] < kept[3]
    assert len(kept[3]) == len(y)


def test_the_ball_is_the_smallest():
    inside = np.random.default_rng(0).uniform(-1, 1, (500, 2))
    X = np.vstack([inside, [[5, 0], [-3, 4], [-3, -4]]]) + 1e6
    ball = enclosing_ball(Kernel("linear"), X, get_backend("simplex"))
    assert ball.radius == pytest.approx(5)
    np.testing.assert_allclose(ball.weights @ X[ball.core], 1e6, rtol=1e-12)


@pytest.mark.parametrize("container", [pd.DataFrame, sparse.csr_matrix, list])
def test_km_puts_its_centroids_after_the_rows(container):
    X = np.array([[0, 0], [0, 1], [9, 0], [9, 1]])
    kept = psvopt.reduce(container(X), pd.Series(list("aaab")), "km", k=2, random_state=1)
    assert type(kept.X) is (np.ndarray if container is list else container)
    rows = kept.X.toarray() if sparse.issparse(kept.X) else kept.X
    np.testing.assert_array_equal(rows, [[9, 0], [9, 1], [0, 0.5]])
    assert (list(kept.y), list(kept.indices), kept.n_synthetic) == (list("aba"), [2, 3], 1)
    assert kept.weights.tolist() == [1, 1, 2]


def test_relabel_keeps_the_rows_near_the_border():
    X, y = slab(6000, 2)
    kept = psvopt.reduce(X, y, "relabel", kernel="rbf", C=10, sample_size=500).indices
    distances = abs(X.sum(axis=1) - 1)
    assert len(kept) < 2000 and set(np.flatnonzero(distances < 0.01)) <= set(kept)


def test_relabel_samples_even_a_class_of_one_row():
    X = np.random.default_rng(0).random((2000, 2))
    assert 7 in psvopt.reduce(X, np.arange(2000) == 7, "relabel", sample_size=10).indices


@pytest.mark.parametrize(
    "option",
    [
        *({"C": 0}, {"C": np.nan}, {"C": np.inf}, {"rho": 1.5}, {"theta": -1}, {"k": 0}),
        *({"k": 2.5}, {"sample_size": 1}, {"gamma": -1}, {"kernel": "cubic"}, {"method": "best"}),
        *({"sample_weight": [1, 1]}, {"sample_weight": [1, 1, 1, -1]}, {"class_weight": {9: 2}}),
    ],
)
def test_a_bad_parameter_is_named(option):
    with pytest.raises(psvopt.InputError, match=next(iter(option))):
        psvopt.reduce(*XOR, **{"method": "ka", **option})
