import csv
from pathlib import Path

import pytest

import psvopt
from psvopt import Problem, write_mps
from psvopt.cli.main import main
from psvopt.compare.measuring import answer
from psvopt.compare.worker import Worker
from psvopt.formats.models import write_model


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("models").mkdir()
    write_mps(Problem([1], lower=2), "models/good.mps")


def test_the_lps_of_a_data_file_are_compared(capsys):
    Path("data.csv").write_text("kind,u\nc,7\na,0\na,1\nb,3\n")
    flags = "--label kind --classes a b --backends highs --csv out.csv --html out.html"
    assert main(f"compare data.csv {flags}".split()) == 0
    rows = csv.DictReader(Path("out.csv").read_text().splitlines())
    assert {row["model"]: row["status"] for row in rows} == {
        "data.csv row 1": "optimal",
        "data.csv row 2": "unbounded",
        "data.csv row 3": "unbounded",
    }
    assert "data.csv row 3" in capsys.readouterr().out
    assert "<svg" in Path("out.html").read_text()


def test_a_bad_file_gives_status_2_but_the_rest_is_compared(capsys):
    Path("models/cut.mps").write_text("NAME\nROWS\n N cost\n")
    assert main(["compare", "models", "--backends", "highs"]) == 2
    out, err = capsys.readouterr()
    assert "good.mps  highs    optimal  yes" in out
    assert "cut.mps, line 3" in err


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("absent.mps", "no such file"),
        ("models --backends acme", "unknown backend 'acme'"),
        ("models --backends glop glop", "named twice"),
        ("models --backends highs,solvr=ipm", "no option 'solvr'"),
        ("models --backends highs,glop", "with spaces between them"),
        ("models --backends absent:Backend", "No module named 'absent'"),
        ("models --accuracy 1", "accuracy must be"),
        ("models --repeats 0", "repeats must be"),
        ("models --time-limit -1", "positive number"),
        ("models --sample 0", "sample must be"),
        ("models --html absent/out.html", "no folder absent"),
    ],
)
def test_bad_input_is_refused_before_any_solve(flags, cause, capsys):
    assert main(f"compare {flags}".split()) == 2
    assert cause in capsys.readouterr().err


def test_an_interrupted_run_keeps_its_rows_and_resumes(monkeypatch, capsys):
    for name, lower in (("later", 3), ("tail", 4)):
        write_model(Problem([1], lower=lower), f"models/{name}.lp")
    measure, measured = Worker.measure, []

    def counted(worker, step, cell, *arguments):
        if step is answer:
            measured.append(cell.model)
            if len(measured) == 3:
                raise KeyboardInterrupt
        return measure(worker, step, cell, *arguments)

    def objectives():
        return [
            row["objective"] for row in csv.DictReader(Path("out.csv").read_text().splitlines())
        ]

    monkeypatch.setattr(Worker, "measure", counted)
    command = ["compare", "models", "--backends", "highs", "--csv", "out.csv"]
    assert main(command) == 130
    assert objectives() == ["2.0", "3.0"]
    with Path("out.csv.unfinished").open("a") as journal:
        journal.write('\n{"key": ["cut short')
    write_model(Problem([1], lower=5), "models/later.lp")
    assert main(command) == 0
    assert measured[3:] == ["later.lp", "tail.lp"]
    assert objectives() == ["2.0", "5.0", "4.0"]
    assert not Path("out.csv.unfinished").exists()
    assert "To repeat it: psvopt compare models --backends highs " in capsys.readouterr().out


def test_a_class_in_the_current_folder_is_compared_at_the_accuracy_asked(capsys):
    Path("mine.py").write_text(
        "from psvopt.backends import Backend, Claim\n"
        "class Rough(Backend):\n"
        "    name = 'rough'\n"
        "    def version(self): return '1'\n"
        "    def solve(self, problem, time_limit=None):\n"
        "        return Claim('optimal', problem.lower + 3e-4, [])\n"
    )
    command = "compare models --backends mine:Rough --accuracy 1e-3 --csv out.csv"
    assert main(command.split()) == 0
    (row,) = csv.DictReader(Path("out.csv").read_text().splitlines())
    figures = [float(row[name]) for name in ("objective", "own_objective", "error")]
    assert figures == pytest.approx([2, 2.0003, 1e-4], rel=1e-5)
    successes = [row[name] for name in ("solved", "success_1e-3", "success_1e-6", "success_1e-9")]
    assert successes == ["1", "1", "0", "0"]
    assert main(["solve", str(next(Path("models").iterdir())), "--backend", "mine:Rough"]) == 0
    assert "rough claimed optimal, but" in capsys.readouterr().out
    with pytest.raises(psvopt.BackendError, match="unknown"):  # a stored file may give such a name
        psvopt.backends.get_backend("mine:Rough")
