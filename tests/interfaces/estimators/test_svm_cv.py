import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_blobs
from sklearn.exceptions import FitFailedWarning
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


def test_a_count_of_penalties_groups_and_a_file(tmp_path):
    ours = SVMCV(3, "rbf", GroupKFold(4)).fit(X, Y, groups=np.arange(len(Y)) % 4)
    assert ours.Cs_ == pytest.approx([1e-3, 1, 1e3]) and ours.scores_.shape == (4, 3)
    ours.save(tmp_path / "m")
    assert SVM.load(tmp_path / "m").C == ours.C_


def test_a_penalty_without_a_proof_is_passed_over():
    with pytest.warns(FitFailedWarning, match="C=1e.18") as caught:
        ours = SVMCV([1, 1e18], "rbf", 2, gamma=0.01).fit(X, Y)
    assert ours.C_ == 1 and np.isnan(ours.scores_[:, 1]).all()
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
