import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from psvopt import InputError, Problem, Status, compare_solvers, write_mps
from psvopt.backends import Backend, Claim, get_backend
from psvopt.compare.cells import Cell, judged
from psvopt.compare.journal import Journal
from psvopt.compare.models import gather
from psvopt.testing.problems import slow_problem
from tests.pyomo_solvers import THROUGH_PYOMO

STORED = Path(__file__).parents[1] / "stored" / "journal-v1.jsonl"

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
    assert (limited.solved, limited.iterations) == (False, 1)
    assert (interior.solved, clarabel.solved, clarabel.proved) == (True, True, True)
    assert 0 < clarabel.distance < 1e-6
    assert 1e7 < interior.peak_bytes < 1e10
    assert f"highs,solver=ipm {comparison.versions[names[0]]}" in str(comparison)


def answering(label, answer):
    class Given(Backend):
        name = label

        def version(self):
            return "1"

        def solve(self, problem, time_limit=None):
            return answer(problem, get_backend("highs").solve(problem))

    return Given()


def test_a_solver_is_judged_by_its_own_answer_to_the_model_as_stated():
    A = [[1000, 1000], [0.001, 0.003]]
    models = [Problem([3e4, 2e4], A, row_lower=[4000 * k, 0.006], lower=0) for k in (1, 2, 3)]
    answers = {
        "zeros": lambda problem, claim: Claim("optimal", 0 * claim.x, 0 * claim.duals),
        "rough": lambda problem, claim: replace(claim, x=claim.x * (1 + 1e-5)),
        "wrong duals": lambda problem, claim: replace(claim, duals=0 * claim.duals),
        "no duals": lambda problem, claim: replace(claim, duals=None),
        "unscaled": lambda problem, claim: claim if problem.c[0] == 3e4 else Claim("unknown"),
    }
    backends = [answering(*pair) for pair in answers.items()]
    summary = compare_solvers(models, [*backends, "auto"]).summary
    assert [record.solved for record in summary.values()] == [0, 0, 0, 0, 3, 3]
    assert [record.rank for record in summary.values()] == [3, 3, 3, 3, 1, 1]
    assert summary["rough"].success_rates == {1e-3: 1, 1e-6: 0, 1e-9: 0}
    assert summary["zeros"].success_rates[1e-3] == 0


def test_a_proof_is_sought_where_no_compared_backend_leads_to_one():
    def hanging(problem, claim):
        is_scaled = problem.name == "big" and problem.c[0] != 3e4
        return time.sleep(600) if is_scaled else claim

    problem = Problem([3e4], [[1000]], row_lower=5, name="big")
    (cell,) = compare_solvers(problem, answering("once", hanging), time_limit=1).cells
    assert (cell.solved, cell.outcome, cell.status) == (True, "timeout", "unknown")


@pytest.mark.parametrize("name", ["highs", "glop", "clarabel", "pdlp", *THROUGH_PYOMO])
def test_a_backend_gives_its_solvers_own_time(name):
    backend, start = get_backend(name), time.perf_counter()
    assert 0 < backend.solve(slow_problem()).seconds < time.perf_counter() - start


def test_translation_is_timed_apart():
    slow = answering(
        "slow", lambda problem, claim: time.sleep(0.05) or replace(claim, seconds=1e-3)
    )
    (cell,) = compare_solvers(Problem([1], lower=2), slow).cells
    assert (cell.seconds, cell.translation_seconds > 0.04) == (1e-3, True)


def test_the_stored_journal_is_read_but_its_scaled_solves_are_not_credited(tmp_path):
    (cell,) = Journal(STORED).saved.values()
    assert (cell.backend, cell.status, cell.objective, len(cell.times)) == (
        "highs",
        "optimal",
        2,
        2,
    )
    path = shutil.copy(STORED, tmp_path)
    comparison = compare_solvers(Problem([1], lower=2), "highs", repeats=2, journal=path)
    assert comparison.cells[0].solved
    assert len(Journal(path).saved) == 2


@pytest.mark.parametrize("padding", [b"", b"\0" * 9])
def test_a_journal_that_is_cut_anywhere_goes_on(padding, tmp_path):
    path, whole = tmp_path / "journal", STORED.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length] + padding)
        Journal(path).add(("key",), Cell("m", "b"))
        assert Journal(path).saved == {("key",): Cell("m", "b")}


@pytest.mark.parametrize("text", ["my notes", "{\n}", "\nmore"])
def test_another_file_is_not_taken_for_a_journal(text, tmp_path):
    (tmp_path / "notes").write_text(text)
    with pytest.raises(InputError, match="is no journal"):
        compare_solvers(Problem([1]), journal=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == text


def test_an_integer_point_is_judged_by_feasibility_integrality_and_the_proved_optimum(tmp_path):
    points = {"best": [2, 0], "relaxed": [1.5, 0], "worse": [0, 2], "outside": [0, 1]}

    class Told(Backend):
        name, solves_integers = "told", True

        def version(self):
            return "1"

        def solve(self, problem, time_limit=None):
            return Claim("optimal", points.get(problem.name, [0, 0]))

    problem = Problem([1, 2], [[2, 2]], row_lower=3, lower=0, integer=True)
    models, journal = [replace(problem, name=name) for name in points], tmp_path / "journal"
    comparison = compare_solvers(models, Told(), journal=journal)
    assert [cell.solved for cell in comparison.cells] == [True, False, False, False]
    assert [cell.error for cell in comparison.cells] == pytest.approx([0, 1 / 2, 2 / 3, 1 / 3])
    assert {(cell.objective, cell.outcome) for cell in comparison.cells} == {(2, "none")}
    assert not comparison.unproved and "integrality" in str(comparison)
    assert sum(not cell.backend for cell in Journal(journal).saved.values()) == 1  # one proof


def test_a_point_without_a_proved_optimum_refutes_infeasibility_and_confirms_nothing():
    proof = Cell("", "", status=Status.FEASIBLE, objective=5.0, bound=0.0)
    answer = Cell("m", "b", claim=Status.OPTIMAL, own_objective=5.0, distance=0.0)
    assert judged(answer, [proof], 1e-6) == answer and not answer.solved
    assert judged(replace(answer, claim=Status.INFEASIBLE), [proof], 1e-6).error == np.inf
