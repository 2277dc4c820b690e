import json
from pathlib import Path

import pytest

from psvopt.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plan.lp").write_text("min\n x + 2 y\nst\n demand: 3 x + y >= 1\nend\n")


@pytest.mark.parametrize(
    ("x", "status", "feasible", "broken"),
    [("0.333333", 0, True, []), ("0.5", 1, True, []), ("0.3", 1, False, ["demand"])],
)
def test_only_a_proved_optimum_gives_status_0(x, status, feasible, broken, capsys):
    Path("answer.csv").write_text(f"name,value\nx,{x}\n")
    assert main(["audit", "plan.lp", "answer.csv", "--json"]) == status
    found = json.loads(capsys.readouterr().out)
    assert (found["feasible"], found["optimal"]) == (feasible, status == 0)
    assert found["gap"] == pytest.approx(float(x) - 1 / 3)
    assert [violation["name"] for violation in found["violations"]] == broken


def test_a_relaxation_is_called_one(capsys):
    Path("whole.lp").write_text("min\n x\nst\n 2 x >= 1\ngeneral\n x\nend\n")
    Path("answer.csv").write_text("name,value\nx,0.5\n")
    assert main(["audit", "whole.lp", "answer.csv", "--relax"]) == 0
    assert "about the relaxation" in capsys.readouterr().out
    assert main(["audit", "whole.lp", "answer.csv"]) == 1
    assert "x is 0.5, which is not a whole number" in capsys.readouterr().out
    Path("answer.csv").write_text("name,value\nx,1\n")
    assert main(["audit", "whole.lp", "answer.csv", "--proof-time", "5"]) == 0


def test_a_name_that_the_model_lacks_gives_status_2(capsys):
    Path("answer.csv").write_text("name,value\nx,1\nz,0\n")
    assert main(["audit", "plan.lp", "answer.csv"]) == 2
    assert "answer.csv, line 3: the model has no variable 'z'" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["answer.csv", "answer.tsv", "answer.json"])
def test_what_solve_writes_is_accepted_with_no_further_solve(name):
    assert main(["solve", "plan.lp", "--solution", name, "--sensitivity"]) == 0
    assert main(["audit", "plan.lp", name, "--time-limit", "0"]) == 0


def test_what_solve_prints_is_accepted(capsys):
    assert main(["solve", "plan.lp", "--json"]) == 0
    Path("answer.json").write_text(capsys.readouterr().out)
    assert main(["audit", "plan.lp", "answer.json"]) == 0
    assert "It is optimal." in capsys.readouterr().out
