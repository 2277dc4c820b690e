import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.exceptions import FitFailedWarning
from sklearn.metrics import make_scorer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import psvopt
from psvopt import SVM, SVMCV, ReducedSVC

X, Y = make_blobs([70, 50, 30], cluster_std=2.5, random_state=2)
CS = [3, 0.002, 100, 0.1]


@pytest.mark.parametrize(
    ("kernel", "scoring"),
    [("linear", None), ("rbf", None), ("rbf", "f1_macro"), ("precomputed", None)],
)
def test_it_scores_as_a_grid_search_does(kernel, scoring):
    rows = rbf_kernel(X, gamma=0.1) if kernel == "precomputed" else X
    options = {"kernel": kernel, "class_weight": {1: 1.5}}
    ours = SVMCV(CS, cv=3, scoring=scoring, **options).fit(rows, Y)
    svc = SVC(tol=1e-7, break_ties=True, **options)
    grid = GridSearchCV(svc, {"C": CS}, cv=3, scoring=scoring).fit(rows, Y)
    expected = [grid.cv_results_[f"split{k}_test_score"] for k in range(3)]
    assert ours.scores_ == pytest.approx(np.array(expected))
    assert ours.scores_.mean(axis=0)[CS.index(ours.C_)] == pytest.approx(grid.best_score_)
    assert ours.objective_ == pytest.approx(SVM(ours.C_, **options).fit(rows, Y).objective_)
    assert ours.verify(rows, Y)


def by_a_column(svm, rows, y):
    return np.average(svm.predict(rows) == y, weights=abs(rows["b"]) + y.index % 2)


def by_the_first_score(svm, rows, y, sample_weight=None):
    return np.average(svm.decision_function(rows)[:, 0], weights=sample_weight)


UNWEIGHTED = make_scorer(lambda y, found: np.mean(y == found))
_rng = np.random.default_rng(0)
SPLITS = {
    "stratified": 2,
    "repeated": [(_rng.integers(150, size=150), _rng.integers(150, size=60)) for _ in range(2)],
    "masks": [(np.arange(150) % 3 > 0, np.arange(150) % 3 == 0)],
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("scoring", [None, "f1_macro", UNWEIGHTED, by_a_column, by_the_first_score])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("splits", SPLITS)
@pytest.mark.parametrize(("classes", "shape"), [(2, "ovr"), (3, "ovr"), (3, "ovo")])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_it_equals_a_grid_search(kernel, classes, shape, splits, is_weighted, scoring):
    if classes == 2 and scoring is by_the_first_score:
        scoring = "roc_auc"
    rows, y, Cs = pd.DataFrame(X, columns=["a", "b"]), pd.Series(Y % classes), [0.05, 3]
    named = {"sample_weight": 1 + np.arange(150) % 4 / 2} if is_weighted else {}
    options = {"kernel": kernel, "decision_function_shape": shape, "tol": 1e-9, "n_jobs": 1}
    options["class_weight"] = "balanced" if splits == "masks" else None
    search = {"cv": SPLITS[splits], "scoring": scoring}
    ours = SVMCV(Cs, **search, **options).fit(rows, y, **named)
    grid = GridSearchCV(SVM(**options), {"C": Cs}, **search).fit(rows, y, **named)
    expected = [grid.cv_results_[f"split{k}_test_score"] for k in range(grid.n_splits_)]
    assert ours.scores_ == pytest.approx(np.array(expected), abs=1e-3)
    assert grid.best_params_["C"] == ours.C_
    assert ours.decision_function(rows) == pytest.approx(grid.decision_function(rows), abs=1e-3)


def test_a_scorer_that_fails_gives_nan_and_its_reason():
    def scorer(svm, rows, y):
        return 1 / int(svm.C - 1)

    with pytest.warns(FitFailedWarning, match="C=1, division by zero"):
        assert SVMCV([1, 2], scoring=scorer).fit(X, Y).C_ == 2


def test_a_count_of_penalties_groups_and_a_file(tmp_path):
    ours = SVMCV(3, "rbf", GroupKFold(4)).fit(X, Y, groups=np.arange(len(Y)) % 4)
    assert ours.Cs_ == pytest.approx([1e-3, 1, 1e3]) and ours.scores_.shape == (4, 3)
    ours.save(tmp_path / "m")
    assert SVM.load(tmp_path / "m").C == ours.C_


def test_a_penalty_without_a_proof_is_passed_over():
    with pytest.warns(FitFailedWarning, match="C=1e.18") as caught:
        ours = SVMCV([1, 1e18], "rbf", 2, gamma=0.01).fit(X, Y)
    assert ours.C_ == 1 and np.isnan(ours.scores_).any(axis=0).tolist() == [False, True]
    assert caught[0].filename == __file__
    with pytest.raises(psvopt.UnprovedError, match="time ran out"):
        SVMCV(time_limit=0).fit(X, Y)


@pytest.mark.parametrize("Cs", [0, [], [1, -1], 2.5, [[1]], True, "many"])
def test_bad_penalties_are_named(Cs):
    with pytest.raises(psvopt.InputError, match="Cs"):
        SVMCV(Cs).fit(X, Y)


def test_in_a_pipeline_a_parallel_search_and_a_calibration():
    estimators = [SVM(1, "rbf"), SVMCV([1, 10], "rbf", 2), ReducedSVC()]
    pipeline = make_pipeline(StandardScaler(), CalibratedClassifierCV(cv=2))
    grid = {"calibratedclassifiercv__estimator": estimators}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(X, Y)
    assert (search.cv_results_["mean_test_score"] > 0.7).all()


@pytest.mark.parametrize("width", [2, 120])
@pytest.mark.parametrize("multi_class", ["ovo", "ovr"])
def test_gammas_are_scored_as_in_a_grid_search(width, multi_class):
    rows = np.hstack([X, np.random.default_rng(0).normal(size=(len(X), width - 2)) / 4])
    gammas, Cs, svm = [0.1, 0.01], [3, 0.5], SVM(kernel="rbf", multi_class=multi_class)
    ours = SVMCV(Cs, "rbf", 3, gammas=gammas, multi_class=multi_class).fit(rows, Y)
    grid = GridSearchCV(svm, {"C": Cs, "gamma": gammas}, cv=3).fit(rows, Y)
    means = grid.cv_results_["mean_test_score"].reshape(2, 2).T
    assert ours.scores_.mean(axis=0) == pytest.approx(means, abs=0.01)
    assert means[gammas.index(ours.gamma_), Cs.index(ours.C_)] >= means.max() - 0.01
    best = svm.set_params(C=ours.C_, gamma=ours.gamma_).fit(rows, Y)
    assert ours.objective_ == pytest.approx(best.objective_, rel=2e-4) and ours.verify(rows, Y)


def test_a_tie_goes_to_the_least_penalty_and_gamma():
    ours = SVMCV([9, 3], "rbf", 2, gammas=[0.2, 0.1], scoring=lambda *given: 1.0).fit(X, Y)
    assert (ours.C_, ours.gamma_, ours.scores_.shape) == (3, 0.1, (2, 2, 2))


def test_a_scorer_of_probabilities_gets_calibrated_models():
    options = {"kernel": "rbf", "probability": True}
    ours = SVMCV([1], cv=2, gammas=[0.1], scoring="neg_log_loss", **options).fit(X, Y)
    grid = GridSearchCV(SVM(1, **options), {"gamma": [0.1]}, cv=2, scoring="neg_log_loss")
    assert ours.scores_.mean() == pytest.approx(grid.fit(X, Y).best_score_, rel=1e-2)


@pytest.mark.parametrize("gammas", [[], 3, [-1], [np.nan], ["scale"], [[1]]])
def test_bad_gammas_are_refused(gammas):
    with pytest.raises(psvopt.InputError, match="gammas"):
        SVMCV(kernel="rbf", gammas=gammas).fit(X, Y)
    with pytest.raises(psvopt.InputError, match="linear kernel has no gamma"):
        SVMCV(gammas=[1]).fit(X, Y)
