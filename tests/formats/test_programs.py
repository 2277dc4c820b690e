"""Random models with awkward names, through other programs and back."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from psvopt import InputError, Problem, audit, write_lp, write_mps
from psvopt.formats.models import read_model, write_model
from tests.formats.other_solvers import command, quiet_highs, solve_arrays
from tests.formats.packaged_solvers import Cplex, Gurobi, Scip, run
from tests.formats.problems import random_problem

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning:pulp")

NAMES = [
    *("plant-1", "plant-2", "12oz", "16oz", "2024_q1", "a+b", "c<d", "f*g", "-z", "h=i", "w>=1"),
    *("x[1,a-b]", "y(1,2)", "k/l", "e", "E24", "ee", "free", "st", "end", "bin", "bounds", "min"),
    *("größe", "#v", "m:n", "p^q", "3-4", "1e5x", "r\\s", "Constant_", "inflow", "RHS", "t.u"),
]
HOPELESS = ["1", "2e3", "a b", "A - B", "week 1", "x^2", "+", "inf", "[", "plant", "oz", "z", ">="]
SEEDS = range(12)


def awkward(seed, names=NAMES, quadratic=False):
    """Each name is a variable's within five seeds."""
    shuffled = np.random.default_rng(seed // 5).permutation(names)
    variables = np.roll(shuffled, 10 * seed)[:10].tolist()
    constraints = np.random.default_rng(seed).choice(names, 12, replace=False).tolist()
    return random_problem(seed, quadratic, variables=variables, constraints=constraints)


def with_unit_terms(problem):
    """Writers leave out a coefficient of 1, which shows where a name starts. Zero is feasible."""
    bounds = np.where(np.isfinite(problem.upper), 4, np.inf)
    A = sparse.vstack([sparse.csr_array(problem.A).sign()[1:], np.ones((1, 10))])
    sides = {"row_lower": -np.inf, "row_upper": np.arange(1.0, 13), "lower": 0, "upper": bounds}
    return replace(problem, c=np.sign(problem.c), A=A, **sides)


def as_lists(problem):
    A, bounds = sparse.lil_array(problem.A), (problem.lower.tolist(), problem.upper.tolist())
    terms = map(list, map(zip, A.rows, A.data))
    sides = problem.row_lower.tolist(), problem.row_upper.tolist()
    rows = zip(problem.constraints, terms, *sides, strict=True)
    Q = sparse.dok_array((1, 1) if problem.Q is None else problem.Q)
    return {
        "columns": list(zip(problem.variables, problem.c.tolist(), *bounds, strict=True)),
        "rows": [row for row in rows if np.isfinite(row[2:]).any()],
        "Q": [(int(i), int(j), float(q)) for (i, j), q in Q.items()],
        "offset": problem.offset,
        "maximize": problem.maximize,
    }


def by_package(program):
    return lambda problem, path: run(program, "write", as_lists(problem), str(path))


def by_pulp(problem, path):
    pulp = pytest.importorskip("pulp")
    plain = as_lists(problem)
    model = pulp.LpProblem("plan", pulp.LpMaximize if problem.maximize else pulp.LpMinimize)
    x = [
        pulp.LpVariable(name, *(it if np.isfinite(it) else None for it in bounds))
        for name, _, *bounds in plain["columns"]
    ]
    one = pulp.LpVariable("one", 1, 1)  # PuLP writes no constant
    model += pulp.lpDot(problem.c.tolist(), x) + problem.offset * one
    for name, row, low, up in plain["rows"]:
        total = pulp.lpSum(a * x[j] for j, a in row)
        if np.isfinite(low):
            model += total >= low, f"{name}_low"
        if np.isfinite(up):
            model += total <= up, f"{name}_up"
    (model.writeLP if path.suffix == ".lp" else model.writeMPS)(str(path))


def by_highs(problem, path):
    write_mps(problem, path.with_name("ours.mps"), objsense=True)
    solver = quiet_highs()
    solver.readModel(str(path.with_name("ours.mps")))
    solver.writeModel(str(path))


def by_glpk(problem, path):
    write_lp(problem, path.with_name("ours.lp"))
    flag = "--wlp" if path.suffix == ".lp" else "--wfreemps"
    command("glpsol", "--lp", path.with_name("ours.lp"), "--check", flag, path)


WRITERS = {
    "gurobi": by_package(Gurobi),
    "cplex": by_package(Cplex),
    "scip": by_package(Scip),
    "pulp": by_pulp,
    "highs": by_highs,
    "glpk": by_glpk,
}


def assert_same_optimum(path, problem):
    expected = pytest.approx(solve_arrays(problem)[1], abs=1e-6)
    assert solve_arrays(read_model(path)) == ("optimal", expected), path.read_bytes().decode("l1")


@pytest.mark.parametrize("name", ["a.lp", "a.mps"])
@pytest.mark.parametrize("writer", WRITERS)
def test_what_a_program_writes_is_read_as_it_means_it(tmp_path, writer, name):
    for seed in SEEDS:
        problem = awkward(seed, quadratic=seed % 3 == 2 and writer in ("gurobi", "cplex", "highs"))
        if writer in ("cplex", "glpk") and name == "a.mps" and problem.maximize:
            continue  # they write no sense
        WRITERS[writer](problem, tmp_path / name)
        assert_same_optimum(tmp_path / name, problem)


@pytest.mark.parametrize("name", ["a.lp", "a.mps"])
@pytest.mark.parametrize("writer", ["gurobi", "cplex", "scip", "pulp"])
def test_names_that_spoil_a_file_never_give_another_model(tmp_path, writer, name):
    for seed, spoiler in enumerate(HOPELESS * 2):
        problem = awkward(2 * seed)
        problem = replace(problem, variables=[spoiler, *list(problem.variables)[1:]])
        problem = with_unit_terms(problem) if seed % 2 else problem
        WRITERS[writer](problem, tmp_path / name)
        try:
            assert_same_optimum(tmp_path / name, problem)
        except InputError as error:
            assert re.search(r"line \d+: ", str(error))


@pytest.mark.parametrize("name", ["a.lp", "a.mps"])
@pytest.mark.parametrize("program", [Gurobi, Cplex, Scip])
def test_a_program_solves_our_file_and_its_answer_is_accepted(tmp_path, program, name):
    path, kinds = tmp_path / name, ["sol", "json"] if program is Gurobi else ["sol"]
    solutions = [str(tmp_path / f"a.{kind}") for kind in kinds]
    for seed in SEEDS:
        problem = awkward(seed, NAMES + HOPELESS, seed % 3 == 2 and program is not Scip)
        write_model(problem, path)
        status, value = run(program, "solve", str(path), solutions)
        value *= problem.sign if name == "a.mps" else 1
        assert (status, value) == ("optimal", pytest.approx(solve_arrays(problem)[1], abs=1e-5))
        for solution in solutions:
            assert (report := audit(problem, solution)).optimal, report
            assert audit(path, solution).optimal


@pytest.mark.parametrize("name", ["a.lp", "a.mps"])
@pytest.mark.parametrize("program", [Gurobi, Cplex, Scip])
def test_the_answer_to_a_programs_own_file_is_accepted(tmp_path, program, name):
    path, solution = tmp_path / name, str(tmp_path / "a.sol")
    for seed in SEEDS[:6]:
        by_package(program)(awkward(seed, [f"x{k}" for k in range(12)]), path)
        run(program, "solve", str(path), [solution])
        assert (report := audit(path, solution)).optimal, report


@pytest.mark.parametrize("named_alike", [False, True])
@pytest.mark.parametrize("printing", ["normal", "rows", "all"])
def test_cbc_leaves_out_the_zeros_of_a_large_model(tmp_path, printing, named_alike):
    for seed in SEEDS[:4]:
        rng = np.random.default_rng(seed)
        costs = np.r_[np.full(10, 99), rng.integers(1, 50, 50)]  # the first columns stay at zero
        rows = [f"x{59 - k}" if named_alike else f"r{k}" for k in range(3)]
        names = {"variables": [f"x{k}" for k in range(60)], "constraints": rows}
        problem = Problem(costs, rng.integers(1, 9, (3, 60)), [7, 9, 11], 40, 0, 1, **names)
        for model in (tmp_path / "a.mps", tmp_path / "a.lp"):
            write_model(problem, model)
            solution = tmp_path / "a.sol"
            command("cbc", model, "-solve", "-printingOptions", printing, "-solution", solution)
            assert (report := audit(problem, solution)).optimal, report
