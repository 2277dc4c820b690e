import json
from pathlib import Path

import numpy as np
import pytest

import psvopt
from psvopt.cli.main import main
from tests.families import slab

X, Y = slab(120, 2)
X = np.round(X, 5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("data.csv", np.column_stack([X, Y]), "%g", ",", header="u,v,y", comments="")


@pytest.mark.parametrize(
    ("method", "claim"),
    [
        *((method, "Lossless:") for method in ("psv", "minimal", "hull", "psvh")),
        *((method, "is a heuristic") for method in ("ka", "km", "relabel")),
        ("working-set", "for kernel='linear', C=5.0"),
    ],
)
def test_each_method_writes_its_rows_and_claims_what_is_true(method, claim, capsys):
    flags = "-C 5 --rho 0.3 --theta 10 --k 6 --sample-size 50"
    assert main(f"reduce data.csv --method {method} {flags} -o out.csv".split()) == 0
    assert claim in capsys.readouterr().out
    kept = psvopt.reduce(X, Y, method, C=5, rho=0.3, theta=10, k=6, sample_size=50)
    written = np.loadtxt("out.csv", delimiter=",", skiprows=1)
    weights = [kept.weights] if (kept.weights != 1).any() else []
    np.testing.assert_array_equal(written, np.column_stack([kept.X, kept.y, *weights]))


@pytest.mark.parametrize("method", ["psv", "minimal", "hull"])
@pytest.mark.parametrize("kernel", ["", "--kernel poly --degree 2 --coef0 1"])
def test_a_proof_is_written_and_checked(method, kernel, capsys):
    assert main(f"reduce data.csv --method {method} {kernel} --proof p.json".split()) == 0
    capsys.readouterr()
    assert main(["check", "data.csv", "p.json"]) == 0
    assert ("poly kernel of degree 2" in capsys.readouterr().out) == bool(kernel)


@pytest.mark.parametrize(
    "flags", ["--method ka", "--method working-set", "--kernel rbf", "--kernel poly --degree 99"]
)
def test_a_proof_that_cannot_be_written_is_refused(flags, capsys):
    assert main(f"reduce data.csv {flags} --proof p.json -o out.csv".split()) == 2
    assert "proof" in capsys.readouterr().err and not Path("out.csv").exists()


def test_compare_methods(capsys):
    assert main(["compare-methods", "data.csv", "--methods", "psv", "--json"]) == 0
    names = [trial["name"] for trial in json.loads(capsys.readouterr().out)["trials"]]
    assert names == ["all rows", "support vectors", "psv", "random as psv"]


def test_a_libsvm_test_set_may_lack_the_last_feature(capsys):
    Path("a.libsvm").write_text("1 1:2 2:1\n1 1:3\n-1 1:-2\n-1 1:-3 2:1\n")
    Path("b.libsvm").write_text("1 1:2\n-1 1:-2\n")
    assert main(["compare-methods", "a.libsvm", "--test", "b.libsvm"]) == 0
    assert "and 2 test rows" in capsys.readouterr().out


def test_the_columns_of_a_test_file_are_matched_by_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = [(i, 7 * i % 3, "pq"[i > 9]) for i in range(20)]
    for name, order in (("train.csv", (0, 1, 2)), ("test.csv", (1, 0, 2))):
        lines = (",".join(str(row[j]) for j in order) for row in ["aby", *rows])
        (tmp_path / name).write_text("\n".join(lines))
    assert (
        main(["compare-methods", "train.csv", "--test", "test.csv", "--methods", "psv", "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out)["trials"][0]["test_error"] == 0
