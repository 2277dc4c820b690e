import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from psvopt import InputError, Problem, compare_solvers, write_mps
from psvopt.compare.journal import Journal
from psvopt.compare.models import gather

# With no main guard, and with a backend that exists only in the script, as in a notebook.
SCRIPT = """
import os, signal, time
import psvopt
from psvopt.backends import Backend, Claim, get_backend

class Moody(Backend):
    name = "moody"

    def version(self):
        return "1"

    def solve(self, problem, time_limit=None):
        print("noise on standard output", flush=True)
        if problem.name == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if problem.name == "hang":
            time.sleep(600)
        if problem.name == "lie":
            return Claim(psvopt.Status.INFEASIBLE)
        return get_backend("highs").solve(problem)

names = "crash", "lie", "hang", "fine"
models = [psvopt.Problem([1], [[1]], row_lower=2, name=name) for name in names]
comparison = psvopt.compare_solvers(models, [Moody(), "highs"], time_limit=1)
print(*(cell.outcome for cell in comparison.cells))
print(comparison.summary["moody"].proved, comparison.summary["moody"].wrong_claims)
"""


def test_a_crash_a_lie_or_a_hang_costs_one_cell(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert output == "crashed held failed held timeout held held held\n1 1\n"


def test_a_backend_that_cannot_take_a_model_says_so():
    models = {"qp": Problem([1], Q=[[1]]), "clash": Problem([1], [[1], [1]], [2, 0], [3, 1])}
    comparison = compare_solvers(models, "glop")
    qp, clash = comparison.cells
    assert (qp.outcome, "solves no QP" in qp.note) == ("unsupported", True)
    assert (clash.claim, clash.status) == ("infeasible", "infeasible")
    assert comparison.unproved == ["qp"]


def test_a_folder_gives_its_mps_files_whatever_their_names(tmp_path):
    (tmp_path / "deep").mkdir()
    for name in ("b.MPS", "afiro", "deep/b.gz", ".hidden.mps"):
        write_mps(Problem([1]), tmp_path / name)
    (tmp_path / "expected.tsv").write_text("NAME\tROWS\nafiro\t27\n")
    assert list(gather(tmp_path)) == ["afiro", "b.MPS", "deep/b.gz"]


def test_models_of_one_name_stay_apart():
    assert len(gather([Problem([1])] * 3)) == 3


def test_a_sample_spreads_over_the_file(tmp_path):
    (tmp_path / "d.csv").write_text("".join(f"{i},{i // 5}\n" for i in range(10)))
    assert list(gather(tmp_path / "d.csv", sample=2)) == ["d.csv row 0", "d.csv row 5"]


@pytest.mark.parametrize(("models", "cause"), [([], "no models"), (3, "not int")])
def test_what_is_no_model_is_refused(models, cause):
    with pytest.raises(InputError, match=cause):
        compare_solvers(models)


def test_a_backend_with_options_is_its_own_entry():
    rng = np.random.default_rng(0)
    problem = Problem(rng.random(30), rng.random((20, 30)), row_lower=1, lower=0)
    names = ["highs,solver=ipm", "highs,simplex_iteration_limit=1,presolve=off", "clarabel"]
    comparison = compare_solvers(problem, names, repeats=2)
    interior, limited, clarabel = comparison.cells
    assert list(comparison.summary) == names
    assert (interior.proved, len(interior.times), interior.iterations > 1) == (True, 2, True)
    assert (limited.proved, limited.iterations) == (False, 1)
    assert clarabel.outcome == "recovered"
    assert 0 < clarabel.distance < 1e-6
    assert 1e7 < interior.peak_bytes < 1e10
    assert f"highs,solver=ipm {comparison.versions[names[0]]}" in str(comparison)


def test_the_stored_journal_of_the_first_version_is_read():
    (cell,) = Journal(Path(__file__).parents[1] / "stored" / "journal-v1.jsonl").saved.values()
    assert (cell.backend, cell.status, cell.objective, len(cell.times)) == (
        "highs",
        "optimal",
        2,
        2,
    )
