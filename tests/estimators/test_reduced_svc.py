import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from psvopt import ReducedSVC
from psvopt.reduction.names import METHODS
from tests.families import blobs

X, CODES = make_blobs([500, 200, 60], cluster_std=1.5, random_state=2)
Y = np.array(["a", "b", "c"])[CODES]


def test_it_takes_every_parameter_of_svc():
    assert SVC().get_params().keys() <= ReducedSVC().get_params().keys()


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_it_is_the_svc_of_all_rows(kernel, container):
    weights = np.random.default_rng(0).uniform(0.5, 2, len(Y))
    options = {"kernel": kernel, "class_weight": "balanced", "decision_function_shape": "ovo"}
    ours = ReducedSVC(**options, tol=1e-6).fit(container(X), Y, weights)
    svc = SVC(**options, tol=1e-6).fit(X, Y, weights)
    assert len(ours.sample_indices_) < len(X) / 2
    assert ours.decision_function(container(X)) == pytest.approx(svc.decision_function(X), abs=1e-3)
    assert ours.support_.tolist() == svc.support_.tolist()
    assert ours.class_weight_ == pytest.approx(svc.class_weight_)


def test_support_counts_the_rows_of_zero_weight():
    weights = np.arange(len(Y)) % 2
    ours = ReducedSVC().fit(X, Y, weights)
    assert weights[ours.support_].all()
    assert np.array_equal(X[ours.support_], ours.support_vectors_)


@pytest.mark.parametrize("method", METHODS)
def test_every_method(method):
    rows, labels = blobs(300, 2)
    ours = ReducedSVC(method, kernel="linear").fit(rows, labels)
    real = ours.support_ >= 0
    assert ours.score(rows, labels) == 1
    assert np.array_equal(rows[ours.support_[real]], ours.support_vectors_[real])
    assert real.all() == (method != "km")


def test_precomputed_and_callable_kernels_in_a_grid_search():
    scores = [
        GridSearchCV(ReducedSVC(kernel=kernel, gamma=0.5), {"C": [1, 10]}, cv=2).fit(rows, Y)
        for kernel, rows in (("rbf", X), ("precomputed", rbf_kernel(X)), (rbf_kernel, X))
    ]
    assert [it.best_score_ for it in scores] == pytest.approx([scores[0].best_score_] * 3)


def test_probabilities_are_calibrated_on_all_rows():
    assert not hasattr(ReducedSVC(), "predict_proba")
    odds = ReducedSVC(probability=True).fit(X, Y).predict_proba(X)
    assert odds.mean(axis=0) == pytest.approx(np.bincount(CODES) / len(Y), abs=0.02)
