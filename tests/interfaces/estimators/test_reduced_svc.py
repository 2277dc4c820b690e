import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from psvopt import InputError, ReducedSVC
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


def test_wide_sparse_rows_are_never_made_dense():
    rows = sparse.hstack([sparse.csr_matrix(X), sparse.csr_matrix((len(X), 2**22))], "csr")
    ours, theirs = (kind(class_weight="balanced").fit(rows, Y) for kind in (ReducedSVC, SVC))
    assert np.array_equal(ours.support_, theirs.support_)
    assert np.array_equal(ours.decision_function(rows), theirs.decision_function(rows))
    with pytest.raises(InputError, match="as a dense array"):  # so it is never used untested
        ReducedSVC(kernel="sigmoid").fit(rows, Y)


@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_probabilities_with_a_class_of_one_row_or_of_no_weight(kernel):
    rows, labels = rbf_kernel(X[:90]) if kernel == "precomputed" else X[:90], ["d", *Y[1:90]]
    model = ReducedSVC(kernel=kernel, probability=True)
    assert model.fit(rows, labels).predict_proba(rows).shape == (90, 4)
    model.fit(rows, labels, sample_weight=np.arange(90) > 0)
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert (model.classes_[model.predict_proba(rows).argmax(axis=1)] == labels).mean() > 0.8


def test_a_hard_margin_method_warns_of_a_soft_margin(recwarn):
    rows, labels = blobs(300, 2)
    ReducedSVC("psv", C=1e4, kernel="linear").fit(rows, labels)
    assert not recwarn
    with pytest.warns(UserWarning, match="the margin is soft"):
        ReducedSVC("psv", C=1e-4, kernel="linear").fit(rows, labels)


@pytest.mark.parametrize(
    ("method", "kernel", "message"), [("psv", "rbf", "by theorem"), ("relabel", "linear", "band")]
)
def test_a_kernel_that_defeats_the_method_is_named_at_the_users_line(method, kernel, message):
    with pytest.warns(UserWarning, match=message) as caught:
        ReducedSVC(method, kernel=kernel).fit(X, Y)
    assert caught[0].filename == __file__
