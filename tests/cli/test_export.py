from pathlib import Path

import numpy as np
import pytest

from psvopt import formulations, read_mps
from psvopt.cli.main import main
from psvopt.data.kernels import Kernel
from psvopt.formats.models import read_model
from tests.formats.problems import assert_same

DATA = "u,v,kind\n0,0,a\n9,9,c\n1,0.5,a\n3,3,b\n4,2,b\n"
X, Y = np.array([[0, 0], [1, 0.5], [3, 3], [4, 2]]), list("aabb")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data.csv").write_text(DATA)


def export(flags, classes="--classes a b"):
    return main(f"export data.csv -o out.mps {classes} {flags}".split())


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--model 8", formulations.hard_margin(X, Y)),
        ("--model hard_margin", formulations.hard_margin(X, Y)),
        ("--model (18) --row 2", formulations.discardability(X, Y, 1)),
        ("--model separability --objsense", formulations.separability(X, Y)),
        ("--model 25 --row 0", formulations.kernel_discardability(Kernel().gram(X), Y, 0)),
        (
            "--model 25 --row 4 --kernel poly --gamma 2 --degree 2 --coef0 1",
            formulations.kernel_discardability((2 * X @ X.T + 1) ** 2, Y, 3),
        ),
        ("--model 26", formulations.soft_margin(X, Y, 1)),
        ("--model soft-margin -C 2.5", formulations.soft_margin(X, Y, 2.5)),
    ],
)
def test_the_file_holds_the_formulation(flags, expected):
    assert export(flags) == 0
    assert_same(read_mps("out.mps"), expected)
    assert ("\nOBJSENSE" in Path("out.mps").read_text()) == ("--objsense" in flags)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--model 7", "choose from hard-margin (8)"),
        ("--model 18", "name it with --row"),
        ("--model 18 --row 1", "row 1 was left out"),
        ("--model 18 --row 5", "from 0 to 4"),
        ("--model 8 --kernel rbf", "--kernel does not apply"),
        ("--model 20 -C 2", "-C does not apply"),
        ("--model 26 -C 0", "C must be a positive"),
        ("--model 25 --row 0 --gamma wide", "gamma must be"),
        ("--model 8 --classes c", "Choose two with --classes"),
        ("--model 8 -o data.csv", "never overwritten"),
        ("--model 8 -o absent/out.mps", "no folder absent"),
    ],
)
def test_bad_input_is_refused_with_its_cause(flags, cause, capsys):
    assert export(flags) == 2
    assert cause in capsys.readouterr().err
    assert [path.read_text() for path in Path().iterdir()] == [DATA]


def test_weights_multiply_the_costs_of_the_soft_margin_alone(tmp_path, capsys):
    (tmp_path / "w.csv").write_text("u,w,kind\n0,1,a\n1,0,a\n2,3,b\n")
    command = ["export", str(tmp_path / "w.csv"), "--weight", "w", "-o", str(tmp_path / "w.lp")]
    assert main([*command, "--model", "26", "-C", "2"]) == 0
    assert read_model(tmp_path / "w.lp").c.tolist() == [0, 0, 2, 6]
    assert main([*command, "--model", "8"]) == 2
    assert "--weight does not apply" in capsys.readouterr().err
