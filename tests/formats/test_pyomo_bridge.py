import subprocess
import sys

import numpy as np
import pyomo.environ as pyo
import pytest
from pyomo.dae import ContinuousSet, DerivativeVar
from pyomo.gdp import Disjunction

from psvopt import InputError, Model, Problem, from_pyomo, to_pyomo
from psvopt.formats.pyomo.reader import link_from_pyomo
from psvopt.formats.pyomo.writer import link_to_pyomo
from tests.formats.other_solvers import solve_arrays
from tests.formats.problems import assert_same, assert_same_numbers, random_problem

inf = np.inf


@pytest.fixture
def m():
    model = pyo.ConcreteModel()
    model.x = pyo.Var(bounds=(0, 4))
    model.y = pyo.Var(domain=pyo.NonNegativeReals)
    return model


@pytest.mark.parametrize("seed", range(8))
def test_a_round_trip_keeps_the_problem(seed):
    problem = random_problem(seed, quadratic=seed > 3, name="my plan")
    assert_same(from_pyomo(to_pyomo(problem)), problem)


@pytest.mark.parametrize(
    "problem",
    [
        Problem(c=[]),
        Problem(c=[0], offset=3, maximize=True),
        Problem(c=[1], A=[[0], [1]], row_lower=[1, 2], row_upper=1, lower=3, upper=2),
        Problem(c=[1, 2], A=[[1, 1]], variables=["x[0]", "a b"], constraints=["1.5"]),
    ],
)
def test_a_round_trip_keeps_edge_cases(problem):
    assert_same(from_pyomo(to_pyomo(problem)), problem)


@pytest.mark.parametrize("solver", ["highs", "glpk", "cbc"])
@pytest.mark.parametrize("seed", range(2))
def test_pyomo_solves_an_exported_model(solver, seed):
    factory = pyo.SolverFactory(solver)
    if not factory.available(exception_flag=False):
        pytest.skip(f"{solver} is not installed")
    link = link_to_pyomo(random_problem(seed))
    factory.solve(link.model)
    assert pyo.value(link.objective) == pytest.approx(solve_arrays(link.problem)[1], rel=1e-6)


def test_blocks_become_indexed_components():
    model = Model()
    w, b = model.variable("w", 2, lower=1), model.variable("b")
    model.require(w >= b, name="floor")
    link = link_to_pyomo(model)
    assert [v.name for v in link.variables] == ["w[0]", "w[1]", "b"]
    assert link.constraints[1] is link.model.floor[1]
    assert link.model.w[1].bounds == (1, None)
    assert from_pyomo(link.model).variables.locate("w") == slice(0, 2)


def test_names_that_are_taken_gain_an_underscore():
    names = ["name", "dual", "objective"]
    problem = Problem(c=[1, 2, 3], A=np.eye(3), row_upper=1, variables=names, constraints=names)
    back = from_pyomo(to_pyomo(problem))
    assert_same_numbers(back, problem)
    assert list(back.variables) == ["name_", "dual_", "objective"]


def test_blocks_indices_parameters_and_named_expressions(m):
    m.price = pyo.Param(initialize=1, mutable=True)
    m.site = pyo.Block(["north"])
    site = m.site["north"]
    site.flow = pyo.Var(["a", "b"], bounds=(None, m.price))
    site.total = pyo.Expression(expr=sum(site.flow.values()) + 1)
    site.cap = pyo.Constraint(expr=(m.price, 2 * site.total - m.x, 10))
    m.balance = pyo.Constraint(expr=m.x + 3 == m.y / m.price)
    m.profit = pyo.Objective(expr=m.price * site.total, sense=pyo.maximize)
    m.alias = pyo.Reference(m.site[:].cap)
    m.price = 4
    link = link_from_pyomo(m)
    expected = Problem(
        c=[0, 0, 4, 4],
        A=[[1, -0.25, 0, 0], [-1, 0, 2, 2]],
        row_lower=[-3, 2],
        row_upper=[-3, 8],
        lower=[0, 0, -inf, -inf],
        upper=[4, inf, 4, 4],
        offset=4,
        maximize=True,
        variables=["x", "y", "site[north].flow[a]", "site[north].flow[b]"],
        constraints=["balance", "site[north].cap"],
    )
    assert_same(link.problem, expected)
    assert link.variables[3] is site.flow["b"]
    assert link.constraints[1] is site.cap


def test_a_fixed_variable_is_a_column_where_it_enters_linearly(m):
    m.switch = pyo.Var(domain=pyo.Binary)
    m.switch.fix(1)
    m.y.fix(3)
    m.row = pyo.Constraint(expr=m.y * m.x + m.switch <= 7)
    m.broken = pyo.Constraint(expr=m.y <= 2)
    m.cost = pyo.Objective(expr=m.x + m.y**3)
    A = [[3, 0, 1], [0, 1, 0]]
    expected = Problem([1, 0, 0], A, None, [7, 2], [0, 3, 1], [4, 3, 1], offset=27)
    assert_same_numbers(from_pyomo(m), expected)


def test_a_fixed_variable_does_not_spoil_convexity(m):
    m.y.fix(2)
    m.cost = pyo.Objective(expr=(m.x + m.y) * m.x - m.y**2)
    assert_same_numbers(from_pyomo(m), Problem([2], lower=0, upper=4, Q=[[2]], offset=-4))


@pytest.mark.parametrize(
    "formula",
    [
        lambda m: -(m.x - 2 * (m.y / 4 - 1)) * m.p + pyo.sqrt(m.p) * m.y,
        lambda m: (m.x + m.p) ** 1 + m.y**0 + m.p**-2 * m.x + 2**m.p,
        lambda m: pyo.Expr_if(m.p >= 1, m.x * m.p, m.y) + pyo.Expr_if(m.q >= 9, m.x**3, 1),
        lambda m: pyo.sin(m.x) * (m.p - 3) + m.x * m.y - m.y * m.x + m.x / (m.q + 1),
        lambda m: m.q * (m.x - m.y + m.p) ** 2 + m.q * m.q * m.x + abs(m.q - 7),
    ],
)
def test_an_expression_has_the_value_that_pyomo_gives_it(m, formula):
    m.p, m.q = pyo.Param(initialize=3, mutable=True), pyo.Var()
    m.q.fix(0.7)
    m.cost = pyo.Objective(expr=formula(m))
    link = link_from_pyomo(m)
    for m.x.value, m.y.value in np.random.default_rng(0).random((6, 2)):
        point = np.array([variable.value for variable in link.variables])
        assert link.problem.objective(point) == pytest.approx(pyo.value(m.cost))


def test_deactivated_parts_are_left_out_but_for_variables_in_use(m):
    m.off = pyo.Block()
    m.off.z, m.off.idle = pyo.Var(bounds=(1, 2)), pyo.Var()
    m.off.curve = pyo.Constraint(expr=pyo.sin(m.x) <= 0)
    m.count = pyo.Var(domain=pyo.Integers)
    m.rows = pyo.Constraint([0, 1], rule=lambda m, i: [m.count, m.off.z][i] >= m.x)
    m.cost = pyo.Objective(expr=m.x)
    for part in (m.off, m.rows[0], m.cost):
        part.deactivate()
    problem = from_pyomo(m)
    assert (list(problem.variables), list(problem.constraints)) == (
        ["x", "y", "off.z"],
        ["rows[1]"],
    )
    assert not problem.c.any()


def test_trivial_constraints_keep_their_verdict(m):
    m.yes = pyo.Constraint(rule=lambda m: pyo.Constraint.Feasible)
    assert solve_arrays(from_pyomo(m))[0] == "optimal"
    m.no = pyo.Constraint(rule=lambda m: pyo.Constraint.Infeasible)
    assert solve_arrays(from_pyomo(m))[0] == "infeasible"


def test_a_quadratic_objective_keeps_its_values(m):
    m.gap = pyo.Expression(expr=m.x - 2 * m.y + 1)
    m.cost = pyo.Objective(expr=m.gap**2 + m.y * m.x + (m.x + 3) * m.x / 2 + m.y**2.0)
    problem = from_pyomo(m)
    for point in np.random.default_rng(0).random((6, 2)):
        m.x.value, m.y.value = point
        assert problem.objective(point) == pytest.approx(pyo.value(m.cost))


@pytest.mark.parametrize(
    ("domain", "bounds"),
    [(pyo.Binary, (0, 1)), (pyo.NonNegativeIntegers, (0, inf)), ([1.5, 2, 7], (1.5, 7))],
)
def test_discrete_variables_are_integer_or_refused_unless_relaxed(m, domain, bounds):
    m.n = pyo.Var(["a"], domain=domain)
    m.cost = pyo.Objective(expr=m.n["a"])
    if isinstance(domain, list):
        with pytest.raises(InputError, match=r"the variable 'n\[a\]' has the domain .*relax"):
            from_pyomo(m)
    else:
        assert from_pyomo(m).integer.tolist() == [False, False, True]
    problem = from_pyomo(m, relax=True)
    assert (problem.lower[2], problem.upper[2], problem.has_integers) == (*bounds, False)


def test_integers_go_to_pyomo_and_back_even_if_unused():
    whole = [True, True, False, True]
    problem = Problem([1, 1, 1, 0], lower=[0, -2.5, 0, 0], upper=[1, 7, 1, 3], integer=whole)
    concrete = to_pyomo(problem)
    assert [it.domain for it in concrete.x.values()][:3] == [pyo.Binary, pyo.Integers, pyo.Reals]
    back = from_pyomo(concrete)
    assert (back.integer.tolist(), back.lower.tolist()) == (whole, [0, -2.5, 0, 0])


@pytest.mark.parametrize(
    ("part", "message"),
    [
        (lambda m: pyo.Constraint(expr=pyo.exp(m.x) <= 2), r"exp\(x\) is nonlinear"),
        (lambda m: pyo.Constraint(expr=abs(m.x) <= 2), "nonlinear"),
        (lambda m: pyo.Constraint(expr=m.x * m.y <= 2), r"x\*y is nonlinear"),
        (lambda m: pyo.Constraint(expr=(m.y, m.x, 2)), "variable lower bound"),
        (lambda m: pyo.Constraint(expr=np.nan * m.x + m.y <= 2), "coefficient of x is NaN"),
        (lambda m: pyo.Constraint(expr=m.x <= np.nan), "nan"),
        (lambda m: pyo.Constraint(expr=m.x / m.zero <= 1), "zero"),
        (lambda m: pyo.Constraint(expr=m.unset * m.x <= 1), "unset"),
        (lambda m: pyo.Objective(expr=m.x**3), "nonlinear"),
        (lambda m: pyo.Objective(expr=m.x**2 * m.y), "nonlinear"),
        (lambda m: pyo.Objective(expr=1 / m.x), "nonlinear"),
        (lambda m: pyo.Objective(expr=m.x * m.y), "not convex"),
        (lambda m: pyo.Objective(expr=m.x**2, sense=pyo.maximize), "not convex"),
        (lambda m: pyo.Objective([0, 1], rule=lambda m, i: m.x), "keep one active"),
        (lambda m: pyo.SOSConstraint(var=m.z, sos=1), "SOSConstraint"),
        (lambda m: pyo.LogicalConstraint(expr=pyo.lnot(m.flag)), "LogicalConstraint"),
        (lambda m: Disjunction(expr=[[m.x <= 1], [m.x >= 2]]), "Disjunct"),
    ],
)
def test_what_is_no_lp_or_convex_qp_is_refused_by_name(m, part, message):
    m.z, m.flag = pyo.Var([0, 1], bounds=(0, 1)), pyo.BooleanVar()
    m.zero, m.unset = pyo.Param(initialize=0, mutable=True), pyo.Param(mutable=True)
    m.culprit = part(m)
    with pytest.raises(InputError, match=f"(?s)'culprit.*{message}"):
        from_pyomo(m)


def test_a_derivative_is_not_taken_for_a_free_variable(m):
    m.time = ContinuousSet(bounds=(0, 1))
    m.level = pyo.Var(m.time)
    m.rate = DerivativeVar(m.level)
    m.law = pyo.Constraint(expr=m.rate[0] == 1)
    with pytest.raises(InputError, match=r"'rate\[0\]' is a DerivativeVar"):
        from_pyomo(m)


@pytest.mark.parametrize(
    ("model", "message"), [(pyo.AbstractModel(), "create_instance"), ("a.mps", "not str")]
)
def test_only_a_concrete_model_is_taken(model, message):
    with pytest.raises(InputError, match=message):
        from_pyomo(model)


@pytest.mark.parametrize(
    "term", [lambda x, root: root * x, lambda x, root: x / root, lambda x, root: x + root]
)
def test_a_complex_coefficient_is_refused(m, term):
    m.p = pyo.Param(initialize=-1, mutable=True)
    m.cost = pyo.Objective(expr=term(m.x, m.p**0.5))
    with pytest.raises(InputError, match=r"the objective 'cost'.*real number"):
        from_pyomo(m)


def test_pyomo_is_imported_on_first_use():
    script = (
        "import sys, psvopt; psvopt.read_mps, psvopt.write_mps; print('pyomo' in sys.modules);"
        "psvopt.to_pyomo; print('pyomo' in sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.split() == ["False", "True"]
