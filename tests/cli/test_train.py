import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import psvopt
from psvopt.cli.main import main
from psvopt.formats.model_files import read_model, write_model
from psvopt.interfaces.estimators.svm_cv import SVMCV

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def frame(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    codes = np.arange(60) % 3
    frame = pd.DataFrame(
        {
            "height": (1000 * (codes + rng.normal(0, 0.6, 60))).round(1),
            "soil": rng.choice(["clay", "sand"], 60),
            "girth": (codes % 2 + rng.normal(0, 0.6, 60)).round(3),
            "kind": np.array(["ash", "elm", "oak"])[codes],
            "w": rng.integers(1, 4, 60),
        }
    )
    monkeypatch.chdir(tmp_path)
    frame.to_csv("weighted.csv", index=False)
    frame.drop(columns="w").to_csv("trees.csv", index=False)
    return frame


@pytest.fixture
def run(capsys):
    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in line else out + err

    return run


def encoded(frame):
    columns = frame.height, frame.soil == "clay", frame.soil == "sand", frame.girth
    return np.column_stack(columns).astype(float)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_model_with_scaling_and_weights_is_that_of_scikit_learn(frame, run, kernel):
    flags = f"--weight w --scale -C 2 --kernel {kernel} --tol 1e-8"
    trained = run(f"train weighted.csv {flags} --test trees.csv -o model --json")
    X = encoded(frame)
    scaled = StandardScaler().fit(X, sample_weight=frame.w).transform(X)
    peer = SVC(C=2, kernel=kernel, tol=1e-8).fit(scaled, frame.kind, frame.w)
    expected = peer.predict(scaled)
    loaded = psvopt.SVM.load("model")
    np.testing.assert_allclose(
        loaded.decision_function(X), peer.decision_function(scaled), atol=1e-3
    )
    assert trained["gap"] <= 1e-8 and trained["objective"] == pytest.approx(loaded.objective_.sum())
    frame[["girth", "soil", "height"]].to_csv("new.csv", sep=";", decimal=",", index=False)
    assert "accuracy" not in run("predict model new.csv -o out.csv --json")
    assert pd.read_csv("out.csv", sep=";").prediction.tolist() == expected.tolist()
    scored = run("predict model weighted.csv --json")
    assert scored["rows"] == 60
    assert scored["accuracy"] == trained["test_accuracy"] == np.mean(expected == frame.kind)
    weighted = np.average(expected == frame.kind, weights=frame.w)
    assert run("predict model weighted.csv --weight w --json")["accuracy"] == weighted


def test_cross_validation_chooses_as_svmcv_does(frame, run):
    trained = run("train trees.csv --ignore height soil --cv 3 --Cs 0.001 1 -o model --json")
    peer = SVMCV([0.001, 1], cv=3).fit(frame[["girth"]], frame.kind)
    assert (trained["C"], trained["cv"]["accuracies"]) == (peer.C_, [*peer.scores_.mean(axis=0)])
    assert psvopt.SVM.load("model").feature_names_in_.tolist() == ["girth"]


def test_check_holds_only_for_the_rows_and_the_model_of_the_training(frame, run):
    run("train weighted.csv --weight w --scale --classes ash oak -o model")
    assert "optimal for these 40 rows" in run("check weighted.csv model")
    swapped = frame.kind.replace({"ash": "oak", "oak": "ash"})
    for change in (
        {"w": frame.w + 1},
        {"kind": swapped},
        {"girth": -frame.girth},
        {"soil": "peat"},
    ):
        frame.assign(**change).to_csv("other.csv", index=False)
        assert not run("check other.csv model --json", 1)["passed"]
    model = read_model("model")
    write_model(replace(model, intercepts=model.intercepts + 0.01), "changed")
    assert "gap" in run("check weighted.csv changed", 1)
    write_model(replace(model, objectives=model.objectives / 2), "changed")
    assert "but the model states" in run("check weighted.csv changed", 1)
    write_model(replace(model, intercepts=model.intercepts + 3e-9, gaps=0 * model.gaps), "changed")
    assert "states a gap of 0.0e+00, which does not hold" in run("check weighted.csv changed")
    write_model(replace(model, table=model.table | {"features": [0, 1]}), "damaged")
    assert "damaged" in run("predict damaged weighted.csv", 2)


def test_the_rows_of_aggregate_train_the_same_model_and_their_proof_holds(frame, run):
    flags = "--weight w --ignore soil --classes ash elm"
    run(f"reduce weighted.csv {flags} --method aggregate -o kept.csv --proof proof.json")
    whole, kept = (run(f"train {it}.csv {flags} -o model --json") for it in ("weighted", "kept"))
    assert kept["rows"] < 10 and kept["objective"] == pytest.approx(whole["objective"])
    said = run("check weighted.csv proof.json")
    assert "weighted rows give the SVM of all 40" in said and "lossless" not in said
    frame.assign(w=frame.w + 1).to_csv("other.csv", index=False)
    run("check other.csv proof.json", 1)


def test_check_and_predict_load_no_solver(frame, run):
    run("train trees.csv --scale -o model")
    code = """
import sys
from psvopt.cli.main import main
assert main(["check", "trees.csv", "model"]) == main(["predict", "model", "trees.csv"]) == 0
barred = "sklearn", "highspy", "ortools", "clarabel", "psvopt.backends", "psvopt.solving"
assert not set(barred) & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_predict_follows_the_marks_of_the_training_and_warns_of_new_values(frame, run):
    run("train trees.csv --scale --missing -999 -o model")
    Path("new.csv").write_text("height,soil,girth\n0,peat,0\n-999,clay,0\n2000,sand,0\n")
    assert "line 3, column 'height' has '-999': a missing value" in run("predict model new.csv", 2)
    said = run("predict model new.csv --drop-missing -o out.csv")
    assert "warning: column 'soil' has 'peat'" in said and "1 row dropped" in said
    expected = "height,soil,girth,prediction\n0,peat,0,ash\n2000,sand,0,oak\n"
    assert Path("out.csv").read_text() == expected


def test_a_model_from_python_serves_the_commands(frame, run):
    columns = frame[["height", "girth"]]
    for X in (columns, columns.to_numpy()):
        svm = psvopt.SVM(C=1).fit(X, frame.kind)
        svm.save("model")
        scored = run("predict model trees.csv --ignore soil --json")
        assert scored["accuracy"] == svm.score(X, frame.kind)
        run("check trees.csv model --ignore soil")


def test_a_stored_model_still_predicts_and_holds(tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "trained-v1.psvopt", "model")
    Path("old.csv").write_text("x,soil,y,w\n0,clay,a,1\n10,sand,a,2\n30,clay,b,1\n50,sand,b,3\n")
    Path("new.csv").write_text("soil,x,y\nsand,5,a\nclay,45,b\n")
    run("check old.csv model")
    assert run("predict model new.csv --json")["accuracy"] == 1


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--cv 30", 2, "'ash' has 20"),
        ("--cv 1", 2, "at least 2 folds"),
        ("--Cs 1 2", 2, "needs --cv"),
        ("-C 0", 2, "positive"),
        ("--kernel cubic", 2, "cubic"),
        ("--classes oak", 2, "only the class 'oak'"),
        (
            "--test other.csv",
            2,
            "other.csv: the model needs one column with each of these names: soil",
        ),
        ("-o trees.csv", 2, "is the input"),
        ("-C inf --features soil", 1, "not separable"),
    ],
)
def test_a_training_that_fails_leaves_the_old_model(frame, run, flags, status, message):
    Path("model").write_text("old")
    frame.drop(columns="soil").to_csv("other.csv", index=False)
    assert message in run(f"train trees.csv -o model {flags}", status)
    assert Path("model").read_text() == "old"


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_each_fold_has_its_own_scaling(frame, run, kernel):
    frame.loc[7, "height"] = 1e7
    frame.drop(columns="w").to_csv("far.csv", index=False)
    found = run(f"train far.csv --cv 5 --Cs 0.5 5 --scale --kernel {kernel} --tol 1e-8 -o m --json")
    pipeline = make_pipeline(StandardScaler(), SVC(kernel=kernel, tol=1e-8))
    search = GridSearchCV(pipeline, {"svc__C": [0.5, 5]}, cv=5).fit(encoded(frame), frame.kind)
    assert found["cv"]["accuracies"] == pytest.approx(search.cv_results_["mean_test_score"])
    assert found["C"] == search.best_params_["svc__C"]
    assert (psvopt.SVM.load("m").predict(encoded(frame)) == search.predict(encoded(frame))).all()
    run("check far.csv m")


@pytest.mark.parametrize("rows", [range(40), [*range(39, 0, -2)]], ids=["all", "some, reordered"])
def test_libsvms_precomputed_format_numbers_its_rows_by_index_0(frame, run, rows):
    X, y = frame[["girth"]].to_numpy(), np.arange(60) % 3
    gram = np.exp(-((X - X[:40].T) ** 2))
    for name, chosen, mark in (("train", rows, "{}"), ("test", range(40, 60), "?")):
        lines = (
            f"{y[i]} 0:{mark.format(i + 1)} "
            + " ".join(f"{j}:{k}" for j, k in enumerate(gram[i], 1))
            for i in chosen
        )
        Path(name).write_text("\n".join(lines))
    run("train train --kernel precomputed --tol 1e-8 -o m")
    run("check train m")
    peer = SVC(kernel="precomputed", tol=1e-8).fit(gram[rows][:, rows], y[rows])
    expected = peer.predict(gram[40:, rows]).tolist()
    run("predict m test -o out")
    assert [int(line[0]) for line in Path("out").read_text().splitlines()] == expected
    if len(rows) == 40:
        psvopt.SVM(1, "precomputed", tol=1e-8).fit(gram[:40], y[:40]).save("m")
        run("predict m test -o out")
        assert [int(line[0]) for line in Path("out").read_text().splitlines()] == expected
