from pathlib import Path

import pytest

from psvopt import read_lp, read_mps, write_mps
from psvopt.cli.main import main
from tests.formats.problems import assert_same_numbers, random_problem


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_model_goes_to_lp_and_back():
    problem = random_problem(5, quadratic=True)
    write_mps(problem, "a.mps")
    assert main(["convert", "a.mps", "-o", "b.lp.gz"]) == 0
    assert main(["convert", "b.lp.gz", "-o", "c.qps"]) == 0
    assert_same_numbers(read_lp("b.lp.gz"), problem)
    assert_same_numbers(read_mps("c.qps"), problem)


def test_an_integer_model_stays_one_unless_it_is_relaxed():
    Path("a.lp").write_text("min\n x\nst\n x >= 0.5\nbinary\n x\nend\n")
    assert main(["convert", "a.lp", "-o", "b.mps"]) == 0
    assert read_mps("b.mps").integer.tolist() == [True]
    assert main(["convert", "a.lp", "-o", "b.mps", "--relax"]) == 0
    assert (read_mps("b.mps").upper.tolist(), read_mps("b.mps").has_integers) == ([1], False)


def test_the_input_is_never_overwritten(capsys):
    Path("a.lp").write_text("min\n x\nend\n")
    assert main(["convert", "a.lp", "-o", "a.lp"]) == 2
    assert "never overwritten" in capsys.readouterr().err


def test_redundant_rows_are_left_out_with_a_proof(capsys):
    Path("a.lp").write_text("max\n x + y\nst\n loose: x <= 9\n tight: x + y <= 4\nend\n")
    command = ["convert", "a.lp", "-o", "b.lp", "--proof", "proof.json"]
    assert main(command) == 2
    assert main([*command, "--remove-redundant"]) == 0
    assert "kept 1 of 2" in capsys.readouterr().out
    assert list(read_lp("b.lp").constraints) == ["tight"]
    assert main(["check", "a.lp", "proof.json"]) == 0
