from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.svm import SVC

import psvopt
from psvopt.svm.kernel import shrinking


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    """So that little data takes many rounds."""
    monkeypatch.setattr(shrinking, "_FIRST_ROWS", 40)


def clouds(classes):
    """Rounded, so that many rows are copies, some with different labels."""
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=1200)
    return np.round(rng.normal(size=(1200, 2)) + 3.5 * np.column_stack([y % 2, y // 2]), 1), y


def scores(X, y, rows, weights, svm):
    svc = SVC(tol=1e-8, decision_function_shape="ovo", **svm).fit(X[rows], y[rows], weights[rows])
    return svc.decision_function(X)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "svm",
    [
        {"kernel": "linear"},
        {"kernel": "linear", "C": 1e-3},
        {"kernel": "rbf", "gamma": 0.5, "C": 10, "class_weight": {0: 3}},
        {"kernel": "poly", "gamma": 0.2, "degree": 2, "coef0": 1},
        {"kernel": laplacian_kernel},
    ],
)
def test_the_kept_rows_give_the_svm_of_all_rows(classes, svm):
    X, y = clouds(classes)
    weights = np.random.default_rng(1).uniform(0.5, 2, len(y))
    kept = psvopt.reduce(X, y, "working-set", sample_weight=weights, **svm)
    assert kept.verify() and not kept.lossless and len(kept.indices) < len(y)
    few, whole = (scores(X, y, rows, weights, svm) for rows in (kept.indices, ...))
    np.testing.assert_allclose(few, whole, atol=1e-3)


def test_the_intercept_is_kept_when_no_row_is_on_the_margin():
    X, y = np.array([[-30.0], [-9], [-1], [2], [20], [40]]), np.repeat([0, 1], 3)
    svm = {"kernel": "linear", "C": 0.1}
    kept = psvopt.reduce(X, y, "working-set", **svm).indices
    few, whole = (scores(X, y, rows, np.ones(6), svm) for rows in (kept, ...))
    np.testing.assert_allclose(few, whole)


def test_every_copy_of_a_kept_row_is_kept():
    X, y = clouds(2)
    kept = psvopt.reduce(np.vstack([X, X]), np.tile(y, 2), "working-set").indices
    np.testing.assert_array_equal(*np.split(kept % len(y), 2))


def test_a_precomputed_kernel_gives_a_square_matrix_to_train_on():
    X, y = (part[:300] for part in clouds(2))
    K = laplacian_kernel(X)
    kept = psvopt.reduce(K, y, "working-set", kernel="precomputed")
    svc = SVC(kernel="precomputed")
    expected = svc.fit(K, y).predict(K)
    np.testing.assert_array_equal(svc.fit(kept.X, kept.y).predict(K[:, kept.indices]), expected)


def test_verify_notices_a_lost_support_vector():
    kept = psvopt.reduce(*clouds(2), "working-set")
    assert not replace(kept, indices=kept.indices[1:]).verify()
    assert not kept.verify(exact=True)
    machine = kept._evidence.machines[0, 1]
    kept._evidence.machines[0, 1] = replace(machine, coefficients=machine.coefficients / 2)
    assert "not optimal" in kept.verify().reason
    assert "y f(x)" in str(kept.explain(0))
