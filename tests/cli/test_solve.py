import json

import pytest

from psvopt import Problem, write_mps
from psvopt.cli.main import main

NAMES = {"variables": ["wheat"], "constraints": ["field"]}
BOUNDED = Problem([1], [[3]], row_upper=1, offset=2, maximize=True, **NAMES)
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
    assert solve(INTEGER)[0] == 2
    assert json.loads(solve(INTEGER, "--relax", "--json")[1])["objective"] == 0.5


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
