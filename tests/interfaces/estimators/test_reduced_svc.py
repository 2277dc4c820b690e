from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import load_breast_cancer, make_blobs, make_moons
from sklearn.exceptions import NotFittedError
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


def very_sparse(rows):
    return sparse.hstack([sparse.csr_matrix(rows), sparse.csr_matrix((len(rows), 2**19))], "csr")


CONTAINERS = (
    *(np.asarray, np.asfortranarray, np.float32, np.ndarray.tolist, pd.DataFrame),
    *(sparse.csr_matrix, sparse.coo_array, very_sparse),
)
WEIGHTS = ("none", "random", "some zero", "a class zero")
OPTIONS = (
    {},
    {"kernel": "linear", "C": 0.05, "class_weight": "balanced"},
    {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": 0.05, "class_weight": {"b": 3}},
    {"C": 30, "gamma": 0.3, "break_ties": True, "shrinking": False},
)


@pytest.mark.parametrize(("container", "weighting"), list(product(CONTAINERS, WEIGHTS)))
def test_it_is_svc_for_every_input_weight_and_option(container, weighting):
    rng = np.random.default_rng([CONTAINERS.index(container), WEIGHTS.index(weighting)])
    chosen = rng.permutation(len(Y))[:120]
    rows, labels, weights = np.round(8 * X[chosen]) / 8, Y[chosen], rng.uniform(0.5, 2, 120)
    weights *= {"some zero": rng.random(120) < 0.7, "a class zero": labels != "a"}.get(weighting, 1)
    weights = None if weighting == "none" else weights
    used = np.arange(120) if weights is None else np.flatnonzero(weights)
    given = container(rows)
    for options in OPTIONS:
        ours = ReducedSVC(**options, tol=1e-7).fit(given, labels, weights)
        # `SVC` itself miscounts `support_` beside zero weights, so it gets the other rows only.
        whole = SVC(**options).fit(given, labels)
        resolved = {
            "gamma": whole._gamma,
            "class_weight": dict(zip("abc", whole.class_weight_, strict=True)),
        }
        svc = SVC(**options | resolved, tol=1e-7)
        svc.fit(rows[used], labels[used], None if weights is None else weights[used])
        assert ours.classes_.tolist() == svc.classes_.tolist()
        assert ours.decision_function(given) == pytest.approx(svc.decision_function(rows), abs=2e-3)
        assert ours.predict(given).tolist() == svc.predict(rows).tolist()
        vectors = sparse.csr_array(ours.support_vectors_)[:, :2].toarray()
        assert np.array_equal(rows[ours.support_], vectors)


@pytest.mark.parametrize("kernel", ["linear", "poly"])
def test_a_column_on_which_svc_would_hang_is_refused(monkeypatch, kernel):
    monkeypatch.setattr("psvopt.interfaces.estimators.svc_limits._HOPELESS_VISITS", 10**7)
    rng = np.random.default_rng(0)
    labels = rng.choice([-1, 1], 400)
    rows = rng.normal(size=(400, 3)) + labels[:, None] * [1, 0, 0]
    rows[:, 1] *= 1e8
    with pytest.raises(InputError, match=r"SVC .* scale the features"):
        ReducedSVC(kernel=kernel, degree=1, gamma=1).fit(rows, labels)


def test_a_model_that_single_precision_spoils_is_refused():
    with pytest.raises(InputError, match="single precision"):
        ReducedSVC(kernel="poly", degree=2).fit([[1, 88888], [2, 88888]], [0, 1])


def test_the_parameters_of_svc_ask_for_no_calibration():
    model = ReducedSVC(**SVC().get_params()).fit(X, Y)
    assert not hasattr(model, "predict_proba") and not hasattr(model, "_calibrated")


def test_calibration_works_under_metadata_routing_and_does_not_outlive_its_fit():
    with config_context(enable_metadata_routing=True):
        model = ReducedSVC(probability=True).fit(X[:90], Y[:90], np.arange(90) % 3 + 1)
    assert model.predict_proba(X).shape == (len(X), 3)
    model.set_params(probability=False).fit(X[90:180], Y[90:180])
    with pytest.raises(NotFittedError, match="probability=False"):
        model.set_params(probability=True).predict_proba(X)


def test_the_shape_of_the_scores_may_change_after_the_fit():
    model = ReducedSVC().fit(X[:80], np.arange(80) % 4)
    assert model.decision_function(X).shape[1] == 4
    assert model.set_params(decision_function_shape="ovo").decision_function(X).shape[1] == 6


def test_the_working_set_of_relabels_rows_gives_their_model():
    rows, labels = make_moons(16_000, noise=0.25, random_state=0)
    model = ReducedSVC("relabel", gamma=1).fit(rows, labels)
    kept = model.sample_indices_
    assert len(kept) > 3000 and model._svc.shape_fit_[0] < len(kept)
    assert (rows[model.support_] == model.support_vectors_).all()
    expected = SVC(gamma=1).fit(rows[kept], labels[kept]).decision_function(rows[:300])
    assert model.decision_function(rows[:300]) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("offset", [1e9, 1e10, 1e12])
def test_an_offset_that_spoils_the_rbf_kernel_of_svc_is_refused(offset):
    with pytest.raises(InputError, match="Centre and scale"):
        ReducedSVC().fit(X[:200] + offset, Y[:200])


def test_rounding_that_moves_a_few_rows_is_only_a_warning():
    rows, labels = load_breast_cancer(return_X_y=True)
    with pytest.warns(UserWarning, match="of the kept rows on the other side") as caught:
        assert ReducedSVC(kernel="linear").fit(rows, labels).score(rows, labels) > 0.95
    assert caught[0].filename == __file__


def test_the_weights_of_aggregate_give_the_model_of_all_rows():
    options = {"kernel": "linear", "class_weight": {"b": 2}, "tol": 1e-7}
    ours, svc = ReducedSVC("aggregate", **options).fit(X, Y), SVC(**options).fit(X, Y)
    assert len(ours.support_) < 20
    assert ours.decision_function(X) == pytest.approx(svc.decision_function(X), abs=1e-3)
