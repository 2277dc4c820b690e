"""Training on the kept rows with `svm_params` gives the model of all rows."""

import gzip
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC

import psvopt
from tests.cli.reducing import run as run
from tests.reduction.streams.lazy import lazily
from tests.released.surface import HERE

RNG = np.random.default_rng(0)
X = RNG.standard_normal((600, 2)) * [1, 3]
NOISY = (X[:, 0] + 0.2 * RNG.standard_normal(600) > 0.8).astype(int)
APART = X[abs(X[:, 0] - 0.8) > 0.1]
CLEAN = (APART[:, 0] > 0.8).astype(int)
POLY = {"kernel": "poly", "degree": 2, "coef0": 1}


def scale(rows):
    return pytest.approx(1 / (rows.shape[1] * rows.var()), rel=1e-12)


@pytest.mark.parametrize("kernel", ["linear", "rbf", "poly"])
@pytest.mark.parametrize("class_weight", [None, "balanced", {1: 3}])
@pytest.mark.parametrize("weights", [None, np.arange(600) % 3])
def test_the_soft_margin_is_that_of_all_rows(kernel, class_weight, weights):
    svm = {"kernel": kernel, "C": 10, "class_weight": class_weight}
    whole = psvopt.SVM(**svm).fit(X, NOISY, weights).decision_function(X)
    kept = psvopt.reduce(X, NOISY, "auto", sample_weight=weights, **svm)
    reducer = psvopt.Reducer("auto", **svm).fit(X, NOISY, weights)
    assert len(kept.y) < 400 and reducer.svm_params_ == kept.svm_params
    for model in (
        psvopt.SVM(**kept.svm_params).fit(kept.X, kept.y, kept.sample_weight),
        SVC(**reducer.svm_params_, tol=1e-6).fit(reducer.X_, reducer.y_, reducer.sample_weight_),
    ):
        assert model.decision_function(X) == pytest.approx(whole, abs=0.05, rel=0.01)


def test_the_promise_states_the_numbers():
    kept = psvopt.reduce(X, NOISY, "auto", kernel="rbf", C=10, class_weight="balanced")
    balance = dict(enumerate((600 / (2 * np.bincount(NOISY))).tolist()))
    assert kept.svm_params == {"kernel": "rbf", "C": 10, "gamma": scale(X), "class_weight": balance}
    assert f"gamma={kept.svm_params['gamma']!r}, class_weight={balance}" in kept.promise
    assert kept.sample_weight is None


def test_a_hard_margin_has_the_gamma_of_all_rows_however_they_come():
    stream = psvopt.Reducer(**POLY)
    for part in np.array_split(np.arange(len(APART)), 4):
        stream.partial_fit(APART[part], CLEAN[part])
    lazy = lazily(APART, CLEAN, 100)
    begun = psvopt.Reducer(**POLY).fit(*lazily(APART[:300], CLEAN[:300], 100))
    kept = psvopt.reduce(APART, CLEAN, **POLY)
    for params in (
        kept.svm_params,
        psvopt.reduce(*lazy, **POLY).svm_params,
        stream.svm_params_,
        begun.partial_fit(APART[300:], CLEAN[300:]).svm_params_,
    ):
        assert params == POLY | {"C": np.inf, "gamma": scale(APART), "class_weight": None}
    whole = psvopt.SVM(**POLY).fit(APART, CLEAN).decision_function(APART)
    for model in (psvopt.SVM(**kept.svm_params), SVC(**kept.svm_params, tol=1e-6)):
        assert model.fit(kept.X, kept.y).decision_function(APART) == pytest.approx(whole, rel=1e-2)


def test_the_command_states_them(run):
    pd.DataFrame(X, columns=["u", "v"]).assign(kind=NOISY).to_csv("all.csv", index=False)
    words = ["all.csv", "--method", "auto", "--kernel", "rbf", "-C", "10"]
    gamma = run(*words, "--json")["svm_params"]["gamma"]
    assert gamma == scale(X) and f"C=10.0, gamma={gamma!r}" in run(*words)


@pytest.mark.parametrize("path", sorted(HERE.glob("*/reduc[te][ir]*.gz")), ids=lambda it: it.name)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_an_old_pickle_has_them(path):
    old = pickle.loads(gzip.decompress(path.read_bytes()))
    if "unclear" in path.name:
        with pytest.raises(psvopt.InputError, match="without its kernel"):
            _ = old.svm_params
        return
    params = old.svm_params_ if isinstance(old, psvopt.Reducer) else old.svm_params
    assert params["C"] > 0 and not isinstance(params.get("gamma"), str)


def test_a_machine_with_no_gap_gets_no_wider_tolerance():
    kept = psvopt.reduce(X, NOISY, "working-set")
    machines = kept._evidence.machines
    machine = replace(machines[0, 1], coefficients=0.995 * machines[0, 1].coefficients)
    for gap in (0.0, np.nan):
        machines[0, 1] = replace(machine, gap=gap)
        assert "not optimal" in kept.verify().reason


def test_a_sampler_names_the_gamma_that_a_pipeline_cannot_pass_on():
    with pytest.warns(UserWarning, match=r"kept for gamma=0\.1"):
        psvopt.Reducer("working-set", kernel="rbf").fit_resample(X, NOISY)
