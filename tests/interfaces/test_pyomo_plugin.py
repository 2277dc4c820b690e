import subprocess
import sys

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.contrib.solver.common.factory import SolverFactory
from pyomo.contrib.solver.common.results import TerminationCondition
from pyomo.contrib.solver.common.util import NoFeasibleSolutionError, NoOptimalSolutionError

import psvopt


@pytest.fixture
def m():
    """The optimum is 11, at a = 3 and b = 1."""
    m = pyo.ConcreteModel()
    m.x = pyo.Var(["a", "b", "c"], bounds=(0, 3))
    m.x["c"].fix(1)
    m.cap = pyo.Constraint(expr=m.x["a"] + m.x["b"] + m.x["c"] <= 5)
    m.spare = pyo.Constraint([0, 1], rule=lambda m, i: m.x["b"] >= -i)
    m.spare[0].deactivate()
    m.gain = pyo.Objective(expr=3 * m.x["a"] + 2 * m.x["b"], sense=pyo.maximize)
    m.dual, m.rc = (pyo.Suffix(direction=pyo.Suffix.IMPORT) for _ in range(2))
    return m


def loaded(m):
    return m.x["a"].value, m.x["b"].value, m.dual[m.cap], m.rc[m.x["a"]]


@pytest.mark.parametrize("imports", ["psvopt, pyomo.environ", "pyomo.environ, psvopt"])
def test_both_factories_know_it_after_either_order_of_import(imports):
    script = (
        f"import sys, {imports}; from pyomo.contrib.solver.common.factory import SolverFactory;"
        "print(pyomo.environ.SolverFactory('psvopt').available(), SolverFactory('psvopt').name,"
        "{'highspy', 'ortools', 'clarabel'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
    assert output.split() == ["True", "psvopt", "set()"]


@pytest.mark.parametrize(
    "solve", [psvopt.solve, pyo.SolverFactory("psvopt").solve, SolverFactory("psvopt").solve]
)
@pytest.mark.parametrize("sign", [1, -1])
def test_what_is_loaded_matches_pyomos_own_highs(m, solve, sign):
    m.gain.expr, m.gain.sense = sign * m.gain.expr, -sign
    twin = m.clone()
    pyo.SolverFactory("highs").solve(twin)
    solve(m)
    assert loaded(m) == pytest.approx(loaded(twin))
    assert loaded(m) == (3, 1, 2 * sign, sign)
    assert not m.x["a"].stale


def test_a_result_takes_components_and_expressions(m):
    m.alias = pyo.Reference(m.x)
    result = psvopt.solve(m)
    m.x["a"].value = 0
    assert result[m.x] == result[m.alias] == {"a": 3, "b": 1, "c": 1}
    assert (result[m.gain], result[m.x["a"] - m.x["c"]], result["x[b]"]) == (11, 2, 1)
    assert (result.dual(m.cap), result.dual(m.spare)) == (2, {1: 0})
    assert result.reduced_cost(m.x) == {"a": 1, "b": 0}
    with pytest.raises(KeyError, match="deactivated"):
        result.dual(m.spare[0])
    with pytest.raises(KeyError, match="a Constraint is needed"):
        result.dual(m.x["a"])


def test_an_unused_variable_keeps_a_value_that_suits_it(m):
    m.kept, m.unset = pyo.Var(initialize=7), pyo.Var(bounds=(2, 2))
    psvopt.solve(m)
    assert (m.kept.value, m.unset.value) == (7, 2)


@pytest.mark.parametrize(
    ("change", "limit", "legacy", "condition"),
    [
        (lambda m: m.x["c"].fix(9), None, "infeasible", TerminationCondition.provenInfeasible),
        (
            lambda m: (m.cap.deactivate(), m.x["b"].setub(None)),
            None,
            "unbounded",
            TerminationCondition.unbounded,
        ),
        (lambda m: None, 0, "maxTimeLimit", TerminationCondition.maxTimeLimit),
    ],
)
def test_without_an_optimum_nothing_is_loaded(m, change, limit, legacy, condition):
    change(m)
    assert psvopt.solve(m, time_limit=limit).objective is None
    results = pyo.SolverFactory("psvopt").solve(m, timelimit=limit)
    assert results.solver.termination_condition == legacy
    solver = SolverFactory("psvopt", time_limit=limit)
    with pytest.raises(NoOptimalSolutionError):
        solver.solve(m)
    solver.config.raise_exception_on_nonoptimal_result = False
    with pytest.raises(NoFeasibleSolutionError):
        solver.solve(m)
    assert solver.solve(m, load_solutions=False).termination_condition == condition
    assert (m.x["a"].value, len(m.dual)) == (None, 0)


def test_loading_can_be_put_off(m):
    results = pyo.SolverFactory("psvopt").solve(m, load_solutions=False)
    assert pyo.check_optimal_termination(results)
    assert m.x["a"].value is None
    m.solutions.load_from(results)
    assert loaded(m) == (3, 1, 2, 1)


def test_options_arrive_by_every_way_and_last_one_call(m):
    def said(solver, **options):
        return solver.solve(m, **options).solver.termination_message

    solver = pyo.SolverFactory("psvopt", backend="glop")
    assert "clarabel" in said(solver, backend="clarabel")
    m.x["a"].setlb(-(2**53) - 1)
    with pytest.raises(psvopt.InputError, match="an exact proof"):
        said(solver, options={"exact": True})
    m.x["a"].setlb(0)
    assert "time limit" in said(solver, timelimit=0)
    assert said(solver) == "optimal: glop claimed optimal, and its proof held."
    solver.options["backend"] = "highs"
    assert "highs" in said(solver)
    assert "no answer" in said(solver, options={"presolve": "off", "simplex_iteration_limit": 0})
    with pytest.raises(psvopt.InputError, match="no option 'mipgap'"):
        said(solver, options={"mipgap": 0})


def test_a_nonlinear_model_is_refused(m):
    m.bent = pyo.Constraint(expr=pyo.sin(m.x["a"]) <= 1)
    with pytest.raises(psvopt.InputError, match="'bent'"):
        pyo.SolverFactory("psvopt").solve(m)


@pytest.mark.parametrize("keyword", ["timelimit", "time_limit"])
def test_no_limit_in_the_call_leaves_the_one_in_the_options(m, keyword):
    solver = pyo.SolverFactory("psvopt")
    solver.options["time_limit"] = 0
    assert solver.solve(m, **{keyword: None}).solver.termination_condition == "maxTimeLimit"


def test_slacks_go_by_component(m):
    result = psvopt.solve(m)
    assert (result.slack(m.cap), result.slack(m.spare)) == (0, {1: 2})


def fixed_at(value):
    variable = pyo.Var(initialize=value)
    variable.construct()
    variable.fix()
    return variable


def changeable(value):
    return pyo.Param(initialize=value, mutable=True)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("given", [fixed_at, changeable])
@pytest.mark.parametrize(
    ("row", "status"),
    [
        (lambda m: m.a + m.b + 0 * m.x == 0.3, "optimal"),
        (lambda m: m.a + m.b + m.x <= 0.3, "optimal"),
        (lambda m: m.a + m.b - m.c - m.d + m.x == 0, "optimal"),
        (lambda m: m.x + 3 * m.a <= 0.3, "optimal"),
        (lambda m: (m.a + m.b, 0.3 - m.x, 1), "optimal"),
        (lambda m: m.x + 0.1 + 0.2 <= 0.3, "optimal"),
        (lambda m: m.a + m.b + m.x <= 0.2999999, "infeasible"),
    ],
)
def test_constants_count_as_they_were_typed(row, status, given, exact):
    m = pyo.ConcreteModel()
    m.x = pyo.Var(bounds=(0, None))
    m.a, m.b, m.c, m.d = map(given, (0.1, 0.2, 0.1, 0.2))
    m.row = pyo.Constraint(expr=row(m))
    assert psvopt.solve(m, exact=exact).status == status


@pytest.mark.parametrize("given", [fixed_at, changeable])
def test_an_optimum_that_is_put_back_in_is_still_feasible(given):
    for seed in range(20):
        rng = np.random.default_rng(seed)
        A = rng.normal(size=(3, 6))
        b = A @ rng.random(6)
        x = psvopt.solve(psvopt.Problem(rng.random(6), A, b, b, lower=0)).x
        m = pyo.ConcreteModel()
        parts = list(map(given, x.tolist()))
        for j, part in enumerate(parts):
            m.add_component(f"x{j}", part)
        m.spare = pyo.Var(bounds=(0, 0))
        rows = [sum(map(lambda a, v: a * v, row, parts)) + m.spare for row in A.tolist()]
        m.rows = pyo.Constraint(
            range(3), rule=dict(enumerate(map(lambda r, s: r == s, rows, b.tolist())))
        )
        result = psvopt.solve(m)
        assert result.status == "optimal"
        assert len(result.x) == (7 if given is fixed_at else 1)


@pytest.mark.parametrize(
    ("row", "named"),
    [
        (lambda x: x >= 2**53 + 1, "9007199254740993"),
        (lambda x: x - 1e-20 >= 1, "constants of 'row'"),
    ],
)
def test_what_floats_cannot_hold_is_remembered(row, named):
    m = pyo.ConcreteModel()
    m.x = pyo.Var()
    m.row = pyo.Constraint(expr=row(m.x))
    assert named in psvopt.from_pyomo(m).rounded
    assert psvopt.solve(m).status == "optimal"
