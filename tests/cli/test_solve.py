import json
from pathlib import Path

import pytest

from psvopt import Problem, write_mps
from psvopt.cli.main import main

NAMES = {"variables": ["wheat"], "constraints": ["field"]}
BOUNDED = Problem([1], [[3]], row_upper=1, offset=2, maximize=True, **NAMES)
PLAN = Problem(
    *([3, 2], [[1, 1], [1, 0], [0, 1]], None, [4, 3, 9], 0),
    maximize=True,
    variables=["=A1", "oats"],
    constraints=["land", "seed", "spare"],
)
STORED = Path(__file__).parents[1] / "stored"
INTEGER = """NAME
ROWS
 N cost
 G need
COLUMNS
 m 'MARKER' 'INTORG'
 n cost 1 need 2
 m 'MARKER' 'INTEND'
RHS
 rhs need 1
BOUNDS
 UP b n 9
ENDATA
"""


@pytest.fixture
def solve(tmp_path, capsys):
    def run(model, *flags):
        path = tmp_path / "model.mps"
        path.write_text(model) if isinstance(model, str) else write_mps(model, path)
        return main(["solve", str(path), *flags]), "".join(capsys.readouterr())

    return run


def test_values_are_printed_by_name(solve):
    status, text = solve(BOUNDED, "--exact")
    assert status == 0
    assert "Exactly: 7/3" in text
    assert "wheat  0.333333333333" in text


def test_json_holds_the_whole_answer(solve):
    answer = json.loads(solve(BOUNDED, "--json", "--backend", "glop")[1])
    assert (answer["status"], answer["backend"]) == ("optimal", "glop")
    assert answer["objective"] == pytest.approx(7 / 3)
    assert answer["duals"] == pytest.approx({"field": 1 / 3})


@pytest.mark.parametrize(
    ("problem", "status", "culprit"),
    [
        (Problem([1], [[1]], row_upper=1, lower=2, **NAMES), "infeasible", "field"),
        (Problem([1], [[1]], row_upper=1, **NAMES), "unbounded", "wheat"),
    ],
)
def test_a_model_with_no_optimum_is_explained(solve, problem, status, culprit):
    code, text = solve(problem)
    assert (code, status in text, culprit in text) == (0, True, True)
    answer = json.loads(solve(problem, "--json")[1])
    assert (answer["status"], answer["objective"]) == (status, None)


def test_no_proof_gives_status_1(solve):
    status, text = solve(BOUNDED, "--time-limit", "0")
    assert (status, "time limit" in text) == (1, True)


def test_an_integer_model_is_relaxed_only_on_request(solve):
    answer = json.loads(solve(INTEGER, "--json")[1])
    assert [answer[it] for it in ("status", "objective", "bound", "gap")] == ["optimal", 1, 1, 0]
    assert json.loads(solve(INTEGER, "--relax", "--json")[1])["objective"] == 0.5


def test_a_relaxation_is_called_one(solve):
    assert solve(INTEGER, "--relax")[1].startswith("Status: optimal (of the relaxation)\n")
    assert json.loads(solve(INTEGER, "--relax", "--json")[1])["relaxation"]
    continuous = "min\n x\nst\n x >= 1\nend\n"
    assert "relaxation" not in solve(continuous, "--relax")[1]
    assert not json.loads(solve(continuous, "--relax", "--json")[1])["relaxation"]


def test_the_ranges_are_printed(solve):
    lines = [line.split() for line in solve(PLAN, "--sensitivity")[1].splitlines()]
    assert ["=A1", "3", "0", "2", "inf"] in lines
    assert ["spare", "1", "0", "8", "1", "inf"] in lines
    ranges = json.loads(solve(PLAN, "--sensitivity", "--json")[1])["sensitivity"]
    assert (ranges["degenerate"], ranges["cost"]) == (False, {"=A1": [2, None], "oats": [0, 3]})


@pytest.mark.parametrize("stored", ["solution-v1.csv", "solution-v1.json"])
def test_a_solution_file_is_as_stored(solve, stored, tmp_path):
    assert solve(PLAN, "--sensitivity", "--solution", str(tmp_path / stored))[0] == 0
    assert (tmp_path / stored).read_text() == (STORED / stored).read_text()
    assert main(["audit", str(tmp_path / "model.mps"), str(STORED / stored)]) == 0


def test_with_no_optimum_no_solution_is_written(solve, tmp_path):
    status, text = solve(Problem([1]), "--sensitivity", "--solution", str(tmp_path / "a.csv"))
    assert (status, "was not written" in text, (tmp_path / "a.csv").exists()) == (0, True, False)


@pytest.mark.parametrize(
    ("model", "flags", "cause"),
    [
        (PLAN, "--solution a.xlsx", ".csv, .tsv or .json"),
        (PLAN, "--solution a.json --proof a.json", "same path"),
        (PLAN, "--solution model.mps", "is the input"),
        (Problem([1], Q=[[1]]), "--sensitivity", "is a QP"),
    ],
)
def test_outputs_that_cannot_be_given_are_refused(
    solve, model, flags, cause, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    status, text = solve(model, *flags.split())
    assert (status, cause in text) == (2, True)


def test_the_log_leaves_the_json_alone(tmp_path, capsys):
    write_mps(BOUNDED, tmp_path / "a.mps")
    flags = "--json", "--log", "--option", "solver=ipm", "--option", "presolve=off"
    assert main(["solve", str(tmp_path / "a.mps"), *flags]) == 0
    output, log = capsys.readouterr()
    assert json.loads(output)["attempts"][0]["iterations"] > 0
    assert "IPX" in log and "psvopt: highs claimed optimal" in log


@pytest.mark.parametrize(
    "flags", [("--backend", "acme"), ("--time-limit", "nan"), ("--option", "solver")]
)
def test_a_bad_flag_gives_status_2(solve, flags):
    status, text = solve(BOUNDED, *flags)
    assert (status, flags[1] in text) == (2, True)
