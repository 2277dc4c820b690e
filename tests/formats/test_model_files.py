import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import rbf_kernel

from psvopt import SVM, InputError
from psvopt.formats.model_files import is_model_file, read_model, write_model
from psvopt.proofs.margins.models import Scaling

STORED = Path(__file__).parents[1] / "stored" / "model-v1.psvopt"
CODES = np.arange(60) % 3
X = np.column_stack([np.arange(60) * 7 % 11 / 4 + CODES, np.arange(60) * 5 % 13 / 4 - CODES])
Y = np.array(["a", "b", "é"])[CODES]
WEIGHTS = np.arange(60) % 4
WIDE = sparse.hstack([sparse.csr_array(X), sparse.csr_array((60, 2**18))], "csr")


@pytest.mark.parametrize(
    ("options", "rows", "labels"),
    [
        ({"C": 2}, X, CODES),
        ({"C": 2, "class_weight": "balanced"}, WIDE, CODES > 0),
        ({"C": None}, X + 20 * CODES[:, None], 1.0 * CODES),
        ({"C": 2, "kernel": "poly", "degree": 2, "coef0": 1}, X, Y.astype(object)),
        ({"C": 2, "kernel": "rbf", "class_weight": {"a": 3}}, pd.DataFrame(X, None, ["u", "v"]), Y),
        ({"C": 2, "kernel": "rbf", "tol": 1e-7}, WIDE, CODES.astype(np.uint8)),
        ({"C": 2, "kernel": "precomputed"}, rbf_kernel(X), Y),
    ],
)
def test_a_loaded_model_is_the_saved_one(options, rows, labels, tmp_path):
    svm = SVM(**options).fit(rows, labels, WEIGHTS)
    svm.save(tmp_path / "m")
    loaded = SVM.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.decision_function(rows), svm.decision_function(rows))
    for name in ("classes_", "support_", "n_support_", "dual_coef_", "objective_", "gap_"):
        np.testing.assert_array_equal(getattr(loaded, name), getattr(svm, name), strict=True)
    assert loaded.get_params() | {"gamma": "scale"} == svm.get_params()
    assert loaded.verify(rows, labels, WEIGHTS) and not loaded.verify(rows, labels, WEIGHTS[::-1])
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()


def test_a_scaled_model_takes_raw_rows_until_it_is_fitted_again(tmp_path):
    scaling = Scaling(X.mean(axis=0), X.std(axis=0))
    svm = SVM(1, "rbf").fit(scaling.of(X), Y)
    write_model(replace(svm._model(), scaling=scaling, table={"label": "kind"}), tmp_path / "m")
    loaded = SVM.load(tmp_path / "m")
    np.testing.assert_array_equal(loaded.decision_function(X), svm.decision_function(scaling.of(X)))
    assert loaded.verify(X, Y) and read_model(tmp_path / "m").table == {"label": "kind"}
    assert loaded.fit(X, Y).support_vectors_.tolist() == X[loaded.support_].tolist()
    assert loaded.verify(X, Y)


def test_a_file_of_version_1_is_checked_with_no_trainer():
    assert is_model_file(STORED) and not is_model_file(__file__)
    assert SVM.load(STORED).score(X, Y) == pytest.approx(SVM(2, "rbf").fit(X, Y).score(X, Y))
    code = (
        "import sys; from psvopt.formats.model_files import read_model\n"
        f"assert read_model(sys.argv[1]).verify({X.tolist()}, {Y.tolist()!a})\n"
        "print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code, STORED], text=True).split()
    parts = ("svm", "solving", "reduction", "backends")
    assert not [it for it in modules if it.startswith(("sklearn", *(f"psvopt.{p}" for p in parts)))]


def test_a_file_of_version_2_has_its_fill_and_its_probabilities():
    svm = SVM.load(STORED.with_name("model-v2.psvopt"))
    assert (svm.multi_class, svm.probability) == ("ovr", True) and svm.verify(X, Y)
    expected = [0.324939, 0.422719, 0.252342]
    assert svm.predict_proba([[np.nan, 1.0]])[0] == pytest.approx(expected, abs=1e-5)


def changed(path, name, change):
    with zipfile.ZipFile(STORED) as old, zipfile.ZipFile(path, "w") as new:
        for member in old.namelist():
            content = old.read(member)
            if member == f"{name}.npy":
                np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(content))))
                content = buffer.getvalue()
            elif member == "header.json" and name in (header := json.loads(content)):
                content = json.dumps(header | {name: change(header[name])})
            new.writestr(member, content)
    return path


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("version", lambda _: 3, "is 3, but this psvopt reads up to 2"),
        ("format", lambda _: "other", "not a model file"),
        ("kernel", lambda _: "cubic", "unknown kernel"),
        ("tol", lambda _: 2.0, "'tol' must lie between"),
        ("classes", lambda old: old[:2], "'counts' must have the shape"),
        ("vectors", lambda old: old[1:], "'vectors' must have the shape"),
        ("coefficients", lambda old: old * np.nan, "finite"),
        ("support", lambda old: old.astype(object), "not a whole model file"),
    ],
)
def test_a_damaged_file_is_refused_by_its_cause(name, change, message, tmp_path):
    with pytest.raises(InputError, match=message):
        SVM.load(changed(tmp_path / "m", name, change))


@pytest.mark.parametrize("name", ["coefficients", "intercepts", "vectors", "C", "gamma"])
def test_a_changed_number_fails_the_check(name, tmp_path):
    assert not read_model(changed(tmp_path / "m", name, lambda old: old * 1.5)).verify(X, Y)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("objectives", lambda old: old * [1, 1, 0.999]),
        ("objectives", lambda old: old * np.nan),
        ("gaps", lambda old: old + 0.5),
        ("gaps", lambda old: old - 0.5),
    ],
)
def test_a_changed_figure_fails_the_check(name, change, tmp_path):
    verdict = read_model(changed(tmp_path / "m", name, change)).verify(X, Y)
    assert not verdict and "but the model states" in verdict.reason


def test_a_cut_file_is_refused(tmp_path):
    (tmp_path / "m").write_bytes(STORED.read_bytes()[:-100])
    with pytest.raises(InputError, match="not a whole model file"):
        SVM.load(tmp_path / "m")


def test_a_model_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    (tmp_path / "m").write_text("old")
    with pytest.raises(InputError, match="callable"):
        SVM(1, rbf_kernel).fit(X, Y).save(tmp_path / "m")
    assert [it.read_text() for it in tmp_path.iterdir()] == ["old"]
