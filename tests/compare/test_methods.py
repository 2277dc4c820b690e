import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import psvopt
from tests.families import slab


def test_every_method_stands_beside_the_baselines():
    comparison = psvopt.compare_methods(*slab(400, 2), C=100)
    assert (comparison.n_train, comparison.n_test) == (300, 100)
    assert comparison["support vectors"].kept == comparison.n_svs
    assert comparison["psv"].kept == comparison.n_psvs
    assert [trial.name for trial in comparison if trial.lossless] == [
        "psv",
        "minimal",
        "hull",
        "psvh",
    ]
    assert comparison["hull"].psvs_lost == comparison["working-set"].svs_lost == 0
    assert comparison["random as km"].kept == comparison["km"].kept
    assert comparison["random as psv"].psvs_lost > 0
    assert "random as relabel" in str(comparison)


def test_the_errors_are_those_of_svc_on_the_test_set():
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 600, p=[0.6, 0.3, 0.1])
    X, y = rng.normal(size=(600, 2)) + codes[:, None], np.array(list("cab"))[codes]
    svm = {"kernel": "rbf", "class_weight": "balanced"}
    test = X[400:], y[400:]
    comparison = psvopt.compare_methods(X[:400], y[:400], "working-set", test=test, **svm)
    svc = SVC(**svm).fit(X[:400], y[:400])
    assert comparison.n_svs == len(svc.support_)
    for name in ("all rows", "working-set"):
        assert comparison[name].test_error == pytest.approx(1 - svc.score(*test))


def test_a_method_that_does_not_fit_is_noted_and_the_rest_go_on():
    X = np.random.default_rng(0).random((80, 2))
    comparison = psvopt.compare_methods(X, ["x", "y"] * 40, ["psv", "psvh"])
    assert comparison.n_psvs is None and comparison["psv"].kept is None
    assert "'x' and 'y'" in comparison["psv"].note and comparison["psvh"].kept


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"methods": ["best"]}, "unknown method"),
        ({"test": 1}, "share"),
        ({"test": (np.ones((2, 3)), [1, 1])}, "2 features"),
        ({"test": (np.ones((2, 2)), ["a", "b"])}, "none of the classes"),
        ({"rho": 2}, "rho"),
        ({"C": -1}, "C must"),
        ({"kernel": "precomputed"}, "precomputed"),
    ],
)
def test_bad_input_is_refused(options, cause):
    with pytest.raises(psvopt.InputError, match=cause):
        psvopt.compare_methods(*slab(40, 2), **options)


def test_a_test_set_must_have_the_columns_in_their_order():
    X, y = slab(100, 2)
    frame = pd.DataFrame(X, columns=["a", "b"])
    with pytest.raises(psvopt.InputError, match="are b, a, but those of X a, b"):
        psvopt.compare_methods(frame, y, "psv", test=(frame[["b", "a"]], y))


def test_a_lossless_method_that_does_worse_is_explained():
    X, y = slab(200, 3)
    assert "large C" in psvopt.compare_methods(X, y, "psv")["psv"].note
    exact = psvopt.compare_methods(X, y, C=1e6, exact=True)
    assert [it.name for it in exact if it.lossless and not it.note] == ["psv", "minimal", "hull"]
