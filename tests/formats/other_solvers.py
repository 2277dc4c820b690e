"""The status and optimum that other tools find, each with its own reader."""

import re
import shutil
import subprocess

import highspy
import pytest
from scipy import sparse

from tests.formats.packaged_solvers import Cplex, Gurobi, Scip, run


def solve_arrays(problem):
    """HiGHS on the problem's arrays, so that no file is involved."""
    highs, A = quiet_highs(), sparse.csr_array(problem.A)
    rows, columns = problem.shape
    highs.addVars(columns, problem.lower, problem.upper)
    highs.changeColsCost(columns, range(columns), problem.sign * problem.c)
    highs.addRows(rows, problem.row_lower, problem.row_upper, A.nnz, A.indptr, A.indices, A.data)
    highs.changeColsIntegrality(columns, range(columns), problem.integer.astype("uint8"))
    if problem.Q is not None:
        Q = sparse.tril(sparse.csc_array(problem.sign * problem.Q), format="csc")
        highs.passHessian(columns, Q.nnz, 1, Q.indptr, Q.indices, Q.data)
    status, value = _run(highs)
    return status, None if value is None else problem.sign * value + problem.offset


def highs(path):
    solver = quiet_highs()
    assert solver.readModel(str(path)) != highspy.HighsStatus.kError
    return _run(solver)


def ortools(path):
    from ortools.linear_solver.python import model_builder

    model, solver = model_builder.Model(), model_builder.Solver("glop")
    assert model.import_from_mps_file(str(path))
    solver.set_solver_specific_parameters("use_preprocessing: false")  # or unbounded is infeasible
    status = solver.solve(model).name.lower()
    return status, solver.objective_value if status == "optimal" else None


def glpsol(path):
    solution = path.with_suffix(".glpk")
    command(
        "glpsol",
        "--lp" if path.suffix == ".lp" else "--freemps",
        path,
        "--nopresol",
        "--write",
        solution,
    )
    if found := re.search(r"^s mip .* (\w) (\S+)$", solution.read_text(), re.M):
        return ("optimal", float(found[2])) if found[1] == "o" else ("infeasible", None)
    primal, dual, value = re.search(
        r"^s bas .* (\w) (\w) (\S+)$", solution.read_text(), re.M
    ).groups()
    if primal == dual == "f":
        return "optimal", float(value)
    return {"n": "infeasible", "f": "unbounded"}.get(primal, "unknown"), None


def cbc(path):
    solution = path.with_suffix(".cbc")
    said = command("cbc", path, "-solve", "-solution", solution)
    assert "###" not in said if path.suffix == ".lp" else "read with 0 errors" in said, said
    status, *_, value = solution.read_text().splitlines()[0].lower().removeprefix("integer").split()
    return status, float(value) if status == "optimal" else None


def scip(path):
    return run(Scip, "solve", str(path))


def gurobi(path):
    return run(Gurobi, "solve", str(path))


def cplex(path):
    return run(Cplex, "solve", str(path))


LP_READERS = [highs, glpsol, cbc, scip, gurobi, cplex]
READERS = [*LP_READERS, ortools]


def quiet_highs():
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("time_limit", 20.0)
    return solver


def _run(solver):
    solver.run()
    status = solver.modelStatusToString(solver.getModelStatus()).lower()
    if status in ("optimal", "empty"):
        return "optimal", solver.getObjectiveValue()
    return status, None


def command(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    words = [program, *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", timeout=60)
    assert done.returncode == 0, done.stdout
    return done.stdout
