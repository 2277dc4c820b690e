"""Regression, outliers, probabilities, weights of classes and filled gaps, from the shell."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, mean_absolute_error, r2_score
from sklearn.preprocessing import scale

import psvopt
from psvopt.formats.tables import read_table
from psvopt.formats.tables.selection import Selection
from tests.cli.test_train import encoded, frame, run  # noqa: F401

# ruff: noqa: F811
REGRESS = "--task regress --label girth --ignore kind --scale"


def test_a_regression_is_that_of_the_estimator(frame, run):
    found = run(
        f"train trees.csv {REGRESS} --quantile 0.8 --epsilon 0 --test trees.csv -o m --json"
    )
    X = encoded(frame)[:, :3]
    expected = psvopt.SVR(quantile=0.8, epsilon=0).fit(scale(X), frame.girth).predict(scale(X))
    assert found["test_r2"] == pytest.approx(r2_score(frame.girth, expected))
    assert psvopt.SVR.load("m").predict(X) == pytest.approx(expected)
    assert "holds" in run("check trees.csv m")
    frame.assign(girth=frame.girth + 1).to_csv("other.csv", index=False)
    assert "refused" in run("check other.csv m --ignore kind w", 1)
    frame.assign(girth=frame.girth.where(frame.index > 9)).to_csv("new.csv", index=False)
    found = run("predict m new.csv -o out.csv --json")
    assert found["mae"] == pytest.approx(mean_absolute_error(frame.girth[10:], expected[10:]))
    assert pd.read_csv("out.csv").prediction.to_numpy() == pytest.approx(expected)
    assert "does not fit a regression" in run("predict m new.csv -o out.csv --scores", 2)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "arff", "parquet", "xlsx"])
def test_every_format_takes_the_predictions_of_a_regression(frame, run, suffix):
    run(f"train trees.csv {REGRESS} --kernel linear -o m")
    run(f"predict m trees.csv -o out.{suffix}")
    table = read_table(f"out.{suffix}", Selection(task="regress", features=["girth"]))
    assert table.y == pytest.approx(psvopt.SVR.load("m").predict(encoded(frame)[:, :3]))
    assert table.X[:, 0].tolist() == frame.girth.tolist()


@pytest.mark.parametrize(
    ("flags", "kinds"),
    [("--ignore kind", 3), ("--label kind", 3), ("--label kind --classes ash", 1)],
)
def test_outliers_need_no_label(frame, run, flags, kinds):
    run(f"train trees.csv --task outliers --nu 0.2 --gamma 1e-6 {flags} -o m")
    X = encoded(frame)
    peer = psvopt.OneClassSVM(nu=0.2, gamma=1e-6).fit(X[frame.index % 3 < kinds])
    assert "as outliers" in run("predict m trees.csv -o out.csv --scores")
    out = pd.read_csv("out.csv")
    assert out.score.to_numpy() == pytest.approx(peer.decision_function(X))
    assert (out.prediction == peer.predict(X)).all() and "holds" in run("check trees.csv m")


@pytest.mark.parametrize("suffix", ["csv", "arff", "parquet", "xlsx"])
def test_scores_and_probabilities_are_written_beside_the_rows(frame, run, suffix):
    run("train trees.csv --scale --probability --multi-class ovr -o m")
    svm, X, names = psvopt.SVM.load("m"), encoded(frame), ["ash", "elm", "oak"]
    found = run(f"predict m trees.csv -o once.{suffix} --scores --json")
    assert found["log_loss"] == pytest.approx(log_loss(frame.kind, svm.predict_proba(X)))
    run(f"predict m once.{suffix} -o twice.{suffix} --scores")
    names = [f"{kind}_{name}" for kind in ("score", "probability") for name in names]
    selection = Selection("prediction_2", names + [f"{name}_2" for name in names])
    table = read_table(f"twice.{suffix}", selection)
    expected = np.hstack([svm.decision_function(X), svm.predict_proba(X)] * 2)
    assert pytest.approx(expected) == table.X and (table.y == svm.predict(X)).all()


def test_gamma_is_chosen_with_C(frame, run):
    flags = "--scale --kernel rbf --cv 2 --Cs 1 10 --gammas 100 0.1 --probability --multi-class ovr"
    found = run(f"train trees.csv {flags} -o m --json")
    assert found["gamma"] == 0.1 and found["cv_accuracy"] == np.max(found["cv"]["grid"][1])
    assert psvopt.SVM.load("m").probability and "holds" in run("check trees.csv m")


def test_classes_are_weighted_by_name(frame, run):
    frame.assign(kind=frame.index % 3 - 1).drop(columns="w").to_csv("signs.csv", index=False)
    run("train --class-weight -1=5 +1=0.5 signs.csv --scale -o m")
    assert psvopt.SVM.load("m").class_weight == {-1: 5, 1: 0.5} and run("check signs.csv m")
    found = run("train trees.csv --class-weight ELM=0 --class-weight oak=2 --scale -o m --json")
    assert found["classes"] == ["ash", "oak"] and run("check trees.csv m")


def test_gaps_are_filled_from_the_training_rows(frame, run):
    gaps = frame.drop(columns="w")
    gaps.loc[::4, "height"], gaps.loc[::7, "soil"] = np.nan, None
    gaps.to_csv("gaps.csv", index=False)
    gaps[:1].to_csv("one.csv", index=False)
    assert "--fill-missing" in run("train gaps.csv -o m", 2)
    assert "Filled gaps in 21 rows" in run("train gaps.csv --fill-missing --scale -o m")
    X = encoded(gaps.fillna({"height": gaps.height.median(), "soil": gaps.soil.mode()[0]}))
    expected = psvopt.SVM(1).fit(scale(X), gaps.kind).decision_function(scale(X))
    run("predict m one.csv -o out.csv --scores")
    assert pd.read_csv("out.csv").iloc[0, -3:].tolist() == pytest.approx(expected[0])
    X[::4, 0], svm = np.nan, psvopt.SVM.load("m")
    assert svm.decision_function(X) == pytest.approx(expected) and svm.verify(X, gaps.kind)
    assert "holds" in run("check gaps.csv m") and "refused" in run("check trees.csv m", 1)


def test_a_row_of_totals_is_no_row_of_a_regression(frame, run):
    numbers = frame[["height", "girth"]]
    pd.concat([numbers, numbers.sum().to_frame().T]).to_csv("sums.csv", index=False)
    assert "row of totals" in run("train sums.csv --task regress -o m", 2)
    frame.assign(soil="average").to_csv("fair.csv", index=False)
    assert run(f"train fair.csv {REGRESS} -o m --json")["rows"] == 60


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--task regress", "line 2, column 'kind' has 'ash': a regression's target must be a"),
        (f"{REGRESS} --quantile 1", "quantile must lie"),
        (f"{REGRESS} -C inf", "finite"),
        (f"{REGRESS} --probability", "--probability is for --task classify"),
        (f"{REGRESS} --classes 1", "--classes does not fit"),
        ("--task outliers --nu 0", "nu must lie"),
        ("--task outliers -C 1", "but the task is outliers"),
        ("--task outliers --classes ash", "needs a label"),
        ("--epsilon 0", "--epsilon is for --task regress"),
        ("--label girth", "--task regress"),
        ("--gammas 1 2 --kernel rbf", "needs --cv"),
        ("--gammas 1 2 --cv 2", "needs a kernel"),
        ("--class-weight fir=2", "no such class. There are ash, elm, oak"),
        ("--class-weight ash=2 Ash=3", "twice"),
        ("--class-weight ash=-1", "a number from 0"),
        ("--class-weight balanced --class-weight ash=2", "balanced alone"),
    ],
)
def test_flags_that_do_not_fit_are_refused(frame, run, flags, message):
    assert message in run(f"train trees.csv {flags} -o m", 2)
