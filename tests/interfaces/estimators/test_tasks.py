"""Regression, outliers, one against the rest and probabilities, beside scikit-learn's."""

import copy
import io
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import svm as peers
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import QuantileRegressor
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import scale

from psvopt import SVM, SVMCV, SVR, InputError, OneClassSVM

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3)) + 2
Y = X[:, 0] + np.sin(2 * X[:, 1]) + RNG.normal(size=90) / 3
CODES = np.digitize(Y, [1.3, 2.5])
WEIGHTS = np.arange(90) % 4 / 2
USED = WEIGHTS > 0
KERNELS = [
    {"kernel": "linear"},
    {"kernel": "rbf", "gamma": 0.3},
    {"kernel": "poly", "gamma": 0.3, "degree": 2, "coef0": 1},
]
each_kernel = pytest.mark.parametrize("kernel", KERNELS, ids=lambda it: it["kernel"])


def wide(rows):
    return sparse.hstack([sparse.csr_array(rows), sparse.csr_array((len(rows), 2**16))], "csr")


@each_kernel
def test_a_regression_is_that_of_scikit_learn(kernel):
    svr = SVR(**kernel, C=2).fit(X, Y, WEIGHTS)
    peer = peers.SVR(**kernel, C=2, tol=1e-7).fit(X[USED], Y[USED], WEIGHTS[USED])
    assert svr.support_.tolist() == np.flatnonzero(USED)[peer.support_].tolist()
    assert svr.dual_coef_ == pytest.approx(peer.dual_coef_, abs=1e-2)
    assert svr.predict(X) == pytest.approx(peer.predict(X), abs=1e-4)
    assert svr.verify(X, Y, WEIGHTS).residual == pytest.approx(svr.gap_[0], abs=1e-9)
    assert not svr.verify(X, Y + 0.1, WEIGHTS) and not svr.verify(X, Y)


@pytest.mark.parametrize("quantile", [0.1, 0.5, 0.75])
def test_a_quantile_is_that_of_the_linear_program(quantile):
    svr = SVR("linear", 1e5, 0, quantile).fit(X, Y, WEIGHTS)
    peer = QuantileRegressor(quantile=quantile, alpha=0).fit(X, Y, WEIGHTS)
    assert svr.coef_[0] == pytest.approx(peer.coef_) and svr.verify(X, Y, WEIGHTS)


@each_kernel
def test_one_class_is_that_of_scikit_learn(kernel):
    ours = OneClassSVM(**kernel, nu=0.23).fit(X, sample_weight=WEIGHTS)
    peer = peers.OneClassSVM(**kernel, nu=0.23, tol=1e-7).fit(X[USED], None, WEIGHTS[USED])
    assert ours.score_samples(X) == pytest.approx(peer.score_samples(X), rel=1e-4)
    assert ours.offset_ == pytest.approx(peer.offset_, rel=1e-4)
    assert np.average(ours.predict(X) < 0, weights=WEIGHTS) <= 0.23
    assert ours.verify(X, sample_weight=WEIGHTS) and not ours.verify(X)


@pytest.mark.filterwarnings("ignore:the optimum for the classes")
@each_kernel
def test_each_machine_against_the_rest_is_that_of_two_classes(kernel):
    svm = SVM(2, **kernel, multi_class="ovr").fit(X, CODES, WEIGHTS)
    alone = [SVM(2, **kernel).fit(X, code == CODES, WEIGHTS) for code in range(3)]
    expected = np.column_stack([it.decision_function(X) for it in alone])
    assert svm.decision_function(X) == pytest.approx(expected, abs=1e-5)
    assert expected[range(90), svm.predict(X)] == pytest.approx(expected.max(axis=1), abs=1e-5)
    assert svm.verify(X, CODES, WEIGHTS)
    assert "for the class 0, " in svm.verify(X, CODES).reason


@pytest.mark.parametrize("form", [np.array, wide, pd.DataFrame, rbf_kernel])
@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (SVR(quantile=0.3, epsilon=0), Y),
        (SVR("linear", epsilon=0), Y),
        (SVR(epsilon=20), Y),
        (OneClassSVM(nu=0.2), None),
        (SVM(1, "rbf", probability=True), CODES),
        (SVM(1, multi_class="ovr", probability=True), CODES),
    ],
    ids=lambda it: type(it).__name__,
)
def test_a_file_a_pickle_and_single_rows_give_the_same_answers(estimator, y, form, tmp_path):
    rows, fitted = form(X), copy.copy(estimator)
    fitted.set_params(**{"kernel": "precomputed"} if form is rbf_kernel else {}).fit(rows, y)
    method = next(filter(dir(fitted).__contains__, ["predict_proba", "score_samples", "predict"]))
    expected = pytest.approx(getattr(fitted, method)(rows[:6]), abs=1e-10)
    pickle.loads(pickle.dumps(fitted)).save(tmp_path / "m")
    loaded = type(fitted).load(tmp_path / "m")
    assert loaded.get_params() | {"gamma": "scale"} == fitted.get_params()
    assert loaded.verify(rows, y) and getattr(loaded, method)(rows[:6]) == expected
    assert np.concatenate([getattr(loaded, method)(rows[k : k + 1]) for k in range(6)]) == expected


@pytest.mark.parametrize("dump", [pickle.dump, joblib.dump])
def test_a_linear_models_pickle_holds_no_rows(dump):
    rows, labels = RNG.normal(size=(600, 30)), np.arange(600) % 2
    dump(svm := SVM(1).fit(rows, labels), stream := io.BytesIO())
    assert stream.tell() < 24 * len(svm.support_) + 3000
    loaded = joblib.load(io.BytesIO(stream.getvalue()))
    assert loaded.verify(rows, labels) and not loaded.verify(rows[::-1], labels)
    with pytest.raises(AttributeError, match=r"X\[support_\]"):
        _ = loaded.support_vectors_
    assert (copy.deepcopy(svm).support_vectors_ == rows[svm.support_]).all()


@pytest.mark.parametrize("load", [load_breast_cancer, load_iris, load_wine])
def test_probabilities_are_as_good_as_those_of_platts_sigmoids(load):
    rows, y = load(return_X_y=True)
    train, test = (scale(rows)[::2], y[::2]), (scale(rows)[1::2], y[1::2])
    svm = SVM(1, "rbf", probability=True).fit(*train)
    found, peer = svm.predict_proba(test[0]), CalibratedClassifierCV(peers.SVC(), ensemble=False)
    assert log_loss(test[1], found) < log_loss(test[1], peer.fit(*train).predict_proba(test[0]))
    assert (svm.fit(*train).predict_proba(test[0]) == found).all()
    assert (svm.predict(test[0]) == SVM(1, "rbf").fit(*train).predict(test[0])).all()


@pytest.mark.filterwarnings("ignore:the optimum for the classes")
@pytest.mark.parametrize("y", [[0, 1], [0, 0, 0, 1], [0, 1, 2], [0] * 30 + [1, 2, 2]])
def test_the_smallest_classes_get_probabilities(y):
    found = SVM(1, "rbf", probability=True).fit(X[: len(y)], y).predict_proba(X)
    assert found.sum(axis=1) == pytest.approx(1) and (found > 0).all()


def test_the_weights_of_rows_change_the_odds_but_those_of_classes_do_not():
    y, rows = Y > 2, X[:, :1]
    by_class = SVM(1, probability=True, class_weight={True: 4}).fit(rows, y)
    assert by_class.predict_proba(rows)[:, 1].mean() == pytest.approx(y.mean(), abs=0.04)
    found = SVM(1, probability=True).fit(rows, y, weights := 1e-3 + 3e-3 * y).predict_proba(rows)
    assert np.average(found[:, 1] - y, weights=weights) == pytest.approx(0, abs=0.04)


def test_probabilities_are_there_only_if_they_were_fitted():
    svm = SVM(1).fit(X, CODES)
    assert not hasattr(svm, "predict_proba")
    with pytest.raises(NotFittedError, match="probability=False"):
        svm.set_params(probability=True).predict_proba(X)


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        *((SVR(quantile=it), Y, "quantile must lie") for it in (0, 1, np.nan, "0.5")),
        *((OneClassSVM(nu=it), None, "nu must lie") for it in (0, 1.1)),
        *((SVR(C=it), Y, "C must be") for it in (0, None, np.inf)),
        (SVR(epsilon=-1), Y, "epsilon must be"),
        (SVR(), ["low"] * 90, "target must be numbers: y has 'low'"),
        (SVR(), pd.Series(["low"] * 90), "target must be numbers"),
        (SVR(), np.ma.masked_greater(Y, 3), "y has NaN"),
        (SVM(1, multi_class="all"), CODES, "ovo or ovr"),
        (SVM(1, multi_class="ovr", decision_function_shape="ovo"), CODES, "no pairs"),
        (SVM(1, probability="no"), CODES, "True or False"),
    ],
)
def test_bad_input(estimator, y, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(X, y)


def test_a_single_row_is_checked_like_many():
    svr = SVR("linear").fit(pd.DataFrame(X, columns=[*"abc"]), Y)
    with pytest.raises(ValueError, match="same order"):
        svr.predict(pd.DataFrame(X[:1], columns=[*"cba"]))
    with pytest.raises(ValueError, match="NaN"):
        svr.predict(pd.DataFrame(X[:1] * np.nan, columns=[*"abc"]))


def test_a_file_of_another_task_names_its_estimator(tmp_path):
    SVR().fit(X, Y).save(tmp_path / "m")
    with pytest.raises(InputError, match=r"psvopt\.SVR\.load"):
        SVM.load(tmp_path / "m")
    SVM(1).fit(X, CODES).save(tmp_path / "m")
    assert type(SVMCV.load(tmp_path / "m")) is SVM
