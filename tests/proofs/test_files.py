import gzip
import json
import random
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import psvopt
from psvopt.cli.main import main
from tests.families import blobs
from tests.solving.test_solve import random_lp

SAMPLES = Path(__file__).parents[1] / "stored"
VERSION_1 = [
    ("model.mps", "proof-v1-model.json", ["--exact"]),
    ("points.csv", "proof-v1-reduction.json.gz", []),
    ("few-points.csv", "proof-v1-exact-reduction.json", ["--exact"]),
    ("region.mps", "proof-v1-redundancy.json", []),
]


UNTRUSTED = "highspy", "ortools", "clarabel", "pyomo"
UNTRUSTED_PARTS = "backends", "solving", "svm", "reduction"


@pytest.mark.parametrize("way", ["check_proof", "command"])
def test_version_1_is_checked_with_no_solver_and_no_search(way):
    script = f"""
import sys, psvopt
for subject, proof, flags in {VERSION_1}:
    subject, proof = (f"{SAMPLES.as_posix()}/{{name}}" for name in (subject, proof))
    if {way == "command"}:
        from psvopt.cli.main import main
        assert main(["check", subject, proof, *flags]) == 0
    elif subject.endswith(".mps"):
        assert psvopt.check_proof(psvopt.read_mps(subject), proof, bool(flags))
    else:
        from psvopt.cli.data_options import stored_selection
        from psvopt.formats.tables import read_table
        from psvopt.formats.tables.selection import Selection
        from psvopt.proofs.files.document import read
        table = read_table(subject, Selection(**stored_selection(read(proof))))
        assert psvopt.check_proof((table.X, table.y), proof, bool(flags))
print(*sys.modules, file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    loaded = set(done.stderr.split())
    assert "psvopt.proofs.files.checking" in loaded
    assert not loaded & {*UNTRUSTED, *(f"psvopt.{part}" for part in UNTRUSTED_PARTS)}


@pytest.mark.parametrize("exact", [False, True])
def test_a_models_proof_holds_for_that_model_alone(tmp_path, exact):
    for seed in range(15):
        problem, path = random_lp(seed), tmp_path / "proof.json"
        psvopt.write_proof(psvopt.solve(problem, exact=exact), path)
        psvopt.write_mps(problem, tmp_path / "model.mps")
        assert psvopt.check_proof(psvopt.read_mps(tmp_path / "model.mps"), path, exact)
        assert "another problem" in psvopt.check_proof(replace(problem, offset=3), path).reason


@pytest.mark.parametrize("exact", [False, True])
def test_a_reductions_proof_holds_for_that_data_alone(tmp_path, exact):
    (X, y), path = blobs(3000, 2), tmp_path / "proof.json.gz"
    y[(y > 0) & (X[:, 1] > 0)] = 2
    psvopt.write_proof(psvopt.reduce(X, y, exact=exact), path)
    assert psvopt.check_proof((X, y), path)
    assert bool(psvopt.check_proof((X, y), path, exact=True)) == exact
    assert "other data" in psvopt.check_proof((X[::-1], y[::-1]), path).reason
    assert "that of a reduction" in psvopt.check_proof(random_lp(0), path).reason


def test_an_unknown_status_has_no_proof_to_write(tmp_path):
    with pytest.raises(psvopt.UnprovedError):
        psvopt.write_proof(psvopt.solve(random_lp(0), time_limit=0), tmp_path / "proof.json")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not a whole proof file"),
        ("[" * 100_000, "not a whole proof file"),
        ("{}", "not a proof file"),
        ('{"format": "psvopt-proof", "version": 2}', "reads only 1"),
    ],
    ids=range(4),
)
def test_what_is_no_proof_is_named(tmp_path, text, message):
    (tmp_path / "proof.json").write_text(text)
    with pytest.raises(psvopt.InputError, match=message):
        psvopt.check_proof(random_lp(0), tmp_path / "proof.json")


def mutate(node, rng):
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85:
        return mutate(node[key], rng)
    if rng.random() < 0.2:
        return node.pop(key)
    oddities = [
        None,
        True,
        -1,
        0,
        1,
        3,
        10**30,
        1e308,
        1e-320,
        np.nan,
        "1/0",
        "7/3",
        "",
        [],
        [[]],
        {},
    ]
    node[key] = rng.choice(oddities)


@pytest.mark.parametrize(("subject", "proof", "flags"), VERSION_1)
def test_a_mutated_proof_gives_a_verdict_or_a_clear_error(tmp_path, capsys, subject, proof, flags):
    data = (SAMPLES / proof).read_bytes()
    text, rng, statuses = (
        gzip.decompress(data) if proof.endswith(".gz") else data,
        random.Random(0),
        set(),
    )
    for _ in range(150):
        content = json.loads(text)
        mutate(content["pairs"][0] if "pairs" in content and rng.random() < 0.7 else content, rng)
        (tmp_path / "proof.json").write_text(json.dumps(content))
        status = main(["check", str(SAMPLES / subject), str(tmp_path / "proof.json"), *flags])
        statuses.add(status)
        if status == 0:
            assert content.get("kept") == json.loads(text).get("kept")
    assert {1, 2} <= statuses
    assert "warning" not in capsys.readouterr().err


def test_a_proof_from_before_squares_had_helpers_still_holds():
    def portfolio(aversion):
        F, model = np.cos(np.arange(120.0).reshape(60, 2)).round(2), psvopt.Model()
        w = model.variable("w", 60, lower=0)
        model.require(w.sum() == 1)
        risk = aversion * psvopt.sum_squares(F.T @ w) + 0.1 * psvopt.sum_squares(w)
        model.minimize(risk - F[:, 0] @ w)
        return model

    path = Path(__file__).parents[1] / "stored" / "proof-v1-squares.json"
    assert portfolio(1).build().shape == (3, 62) and psvopt.check_proof(portfolio(1), path)
    assert "another problem" in psvopt.check_proof(portfolio(2), path).reason


def test_a_proof_holds_where_a_square_is_multiplied_out_in_another_order(tmp_path):
    X = np.random.default_rng(0).normal(size=(9, 3))
    here, there = (psvopt.Problem([1, 2, 3], Q=Q) for Q in (X.T @ X / 7, (X.T / 7) @ X))
    psvopt.write_proof(psvopt.solve(here), tmp_path / "proof.json")
    assert (here.Q != there.Q).any() and psvopt.check_proof(there, tmp_path / "proof.json")
