import json
import pickle
from fractions import Fraction
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.svm import SVC

import psvopt
from psvopt import SVM
from psvopt.cli.main import main
from tests.ties import objective, optimum, overlap, tied

STORED = Path(__file__).parents[2] / "stored"


def assert_same_optima(X, y, weights, r, C):
    """Clarabel's optimum of the summary is one of all rows, in each pair of classes."""
    for pair in combinations(np.unique(y), 2):
        rows, few = np.isin(y, pair), np.isin(r.y, pair)
        w, b, best = optimum(r.X[few], r.y[few], C * r.weights[few])
        signs, penalties = np.where(y[rows] == pair[1], 1, -1), C * weights[rows]
        assert objective(X[rows], signs, penalties, w, b) == pytest.approx(best, rel=1e-7)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_the_summary_has_the_optimum_of_all_rows(seed, exact):
    X, y, weights, C = tied(seed, classes=2 + (seed % 3 == 0))
    r = psvopt.reduce(X, y, "aggregate", C=C, sample_weight=weights, exact=exact)
    assert_same_optima(X, y, weights, r, C)
    assert r.verify()
    assert bool(r.verify(exact=True)) == exact
    assert len(r.y) <= X.shape[1] + 5 or y.max() > 1
    ours, full = SVM(C).fit(r.X, r.y, r.weights), SVM(C).fit(X, y, weights)
    assert ours.intercept_ == pytest.approx(full.intercept_, abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_a_range_holds_for_every_C_in_it(seed):
    X, y, weights, C = tied(seed) if seed > 1 else (*overlap(400, 2, seed), np.ones(400), 0.05)
    r = psvopt.reduce(X, y, "aggregate", C=(C, 30 * C), sample_weight=weights)
    assert r.verify()
    assert len(r.y) < 150
    for between in C * 30 ** np.append([0, 1], np.random.default_rng(seed).random(5)):
        assert_same_optima(X, y, weights, r, between)


def test_a_range_keeps_each_row_that_changes_side():
    X, y = overlap(3000, 3)
    r = psvopt.reduce(X, y, "aggregate", C=(0.003, 10))
    inside = np.array(
        [y * SVM(C).fit(X, y).decision_function(X) < 1 for C in np.geomspace(0.003, 10, 25)]
    )
    changes = np.flatnonzero(inside.any(axis=0) & ~inside.all(axis=0))
    assert np.isin(changes, r.indices).all()
    assert len(r.indices) < 2 * len(changes)
    assert "every C from 0.003 to 10" in r.promise


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_svc_finds_the_full_model_on_a_few_rows(form):
    X, y = overlap(20_000, 4)
    r = psvopt.reduce(form(X), y, "aggregate", C=0.1, class_weight={1: 2})
    assert (len(r.y), r.n_synthetic, r.lossless) == (7, 2, False)
    svc = SVC(C=0.1, kernel="linear", tol=1e-7).fit(sparse.csr_array(r.X).toarray(), r.y, r.weights)
    full = SVM(0.1, class_weight={1: 2}).fit(X, y)
    assert svc.decision_function(X) == pytest.approx(full.decision_function(X), abs=1e-2)


def test_a_whole_class_on_its_margin_is_summarised_too():
    X, y = overlap(5000, 3)[0], np.arange(5000) < 50
    X[y] /= 4
    r = psvopt.reduce(X, y, "aggregate")
    assert len(r.y) <= 8
    assert_same_optima(X, y, np.ones(5000), r, 1.0)


def test_the_exact_optimum_is_that_of_the_decimals(tmp_path):
    X, y = [[0.1], [0.2], [0.1 + 0.2], [0.3], [0.9]], [0, 0, 1, 1, 1]
    psvopt.write_proof(psvopt.reduce(X, y, "aggregate", C=1000, exact=True), tmp_path / "p")
    (knot,) = json.loads((tmp_path / "p").read_text())["pairs"][0]["knots"]
    assert list(map(Fraction, knot["model"])) == [20, -5]


def test_explanations_name_each_fate():
    r = psvopt.reduce([[-9], [-1], [0.5], [0], [1], [9]], list("aaabbb"), "aggregate")
    reasons = [r.explain(i).reason for i in range(6)]
    assert "outside the margin" in reasons[0]
    assert "a centroid stands for it: against class 'b', y f(x) is -0.5" in reasons[2]
    assert [r.explain(i).kept for i in range(6)] == [i in r.indices for i in range(6)]
    assert pickle.loads(pickle.dumps(r)).verify()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"kernel": "rbf"}, "working-set"), ({"C": (1, 2), "exact": True}, "one C")],
)
def test_what_it_cannot_do_is_refused(options, message):
    with pytest.raises(psvopt.InputError, match=message):
        psvopt.reduce(*overlap(20, 2), "aggregate", **options)


@pytest.fixture(params=[{}, {"exact": True}, {"C": (0.5, 2.0)}], ids=["floats", "exact", "range"])
def proof(request, tmp_path):
    (X, y), path = load_iris(return_X_y=True), tmp_path / "proof.json"
    weights = np.resize([1.0, 2, 0.5, 1, 0], 150)
    options = {"sample_weight": weights, "class_weight": "balanced"} | request.param
    psvopt.write_proof(psvopt.reduce(X, y, "aggregate", **options), path)
    return [X, y, weights], path


def test_a_proof_file_holds_only_for_its_rows_labels_and_weights(proof):
    data, path = proof
    assert psvopt.check_proof(tuple(data), path)
    for k in range(3):
        changed = [it.copy() for it in data]
        changed[k][70] += 1
        assert not psvopt.check_proof(tuple(changed), path)


def scaled(value):
    return str(Fraction(value) * Fraction(101, 100)) if isinstance(value, str) else 1.01 * value


@pytest.mark.parametrize("field", ["model", "multipliers", "weights", "points", "kept", "pairs"])
def test_a_changed_proof_is_refused(proof, field):
    data, path = proof
    content = json.loads(path.read_text())
    if field in ("kept", "pairs"):
        content[field].pop()
    else:
        values = (content | content["pairs"][-1]["knots"][-1])[field]
        values = values[0] if field == "points" else values
        values[0] = scaled(values[0])
    path.write_text(json.dumps(content))
    assert not psvopt.check_proof(tuple(data), path)


def test_the_two_ends_of_a_range_do_not_prove_it(tmp_path):
    data, path = overlap(2000, 3), tmp_path / "proof.json"
    psvopt.write_proof(psvopt.reduce(*data, "aggregate", C=(0.003, 10)), path)
    content = json.loads(path.read_text())
    del content["pairs"][0]["knots"][1:-1]
    path.write_text(json.dumps(content))
    assert "may change side" in psvopt.check_proof(data, path).reason


def test_the_command_checks_a_stored_proof(capsys):
    paths = [str(STORED / name) for name in ("noisy-points.csv", "proof-v1-summary.json")]
    assert main(["check", *paths, "--exact"]) == 0
    assert "weighted rows give the SVM of all 12 for C = 2" in capsys.readouterr().out


@pytest.mark.parametrize("method", ["aggregate", "auto"])
@pytest.mark.parametrize("name", ["C", "sample_weight", "class_weight"])
def test_an_exact_optimum_is_not_proved_for_a_rounded_penalty(name, method):
    def reduced(share):
        given = {"C": share, "sample_weight": [share] * 3, "class_weight": {0: share}}[name]
        return psvopt.reduce([[0], [1], [2]], [0, 1, 0], method=method, exact=True, **{name: given})

    assert reduced(Fraction(1, 10)).verify(exact=True)
    with pytest.raises(psvopt.InputError, match=f"{name}.* has 1/3"):
        reduced(Fraction(1, 3))
