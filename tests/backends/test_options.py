import json
import logging
import pickle
from dataclasses import asdict

import numpy as np
import pytest

import psvopt
from psvopt import BackendError, InputError, Problem
from psvopt.backends import Backend, get_backend
from psvopt.backends.options import parse_options, require_scale_free
from psvopt.solving.recovery import Remedy
from psvopt.testing.problems import slow_problem
from tests.pyomo_solvers import THROUGH_PYOMO

SMALL = Problem([3, 2], [[1, 1], [1, 3]], row_lower=[4, 6], lower=0)
CURVED = Problem([3, 2], [[1, 1]], row_lower=4, Q=np.eye(2))
ITERATION_LIMITS = {
    "simplex": "iteration_limit",
    "highs": "simplex_iteration_limit",
    "glop": "max_number_of_iterations",
    "clarabel": "max_iter",
    "pdlp": "termination_criteria.iteration_limit",
}


def test_words_become_typed_options():
    options = parse_options(["a=3", " b = 1e-3", "c=False", "d=x=y", "e=off"])
    assert json.dumps(options) == '{"a": 3, "b": 0.001, "c": false, "d": "x=y", "e": "off"}'


@pytest.mark.parametrize("words", [["solver"], ["=1"], ["solver="], ["a=1", "a=2"]])
def test_a_malformed_option_is_refused(words):
    with pytest.raises(InputError, match=r"NAME=VALUE|twice"):
        parse_options(words)


@pytest.mark.parametrize(("backend", "name"), ITERATION_LIMITS.items())
def test_an_option_reaches_the_solver_and_lasts_one_call(backend, name):
    limited = pickle.loads(pickle.dumps(get_backend(backend).with_options({name: np.int64(2)})))
    stopped, whole = limited.solve(slow_problem()), get_backend(backend).solve(slow_problem())
    assert (stopped.status, whole.status, stopped.out_of_time) == ("unknown", "optimal", False)
    assert stopped.iterations <= 2 < whole.iterations


@pytest.mark.parametrize(
    ("backend", "given", "meant"),
    [
        ("highs", "Presolv", "presolve"),
        ("pyomo:highs", "solvr", "solver"),
        ("auto", "solvr", "solver"),
        ("glop", "use_dual_simplx", "use_dual_simplex"),
        ("clarabel", "maxiter", "max_iter"),
        ("pdlp", "iteration_limit", "termination_criteria.iteration_limit"),
        ("simplex", "iterations", "iteration_limit"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(backend, given, meant):
    with pytest.raises(BackendError, match=f"no option '{given}'; the nearest: '{meant}'"):
        psvopt.solve(SMALL, backend, options={given: 1})


@pytest.mark.parametrize(("backend", "name"), ITERATION_LIMITS.items())
@pytest.mark.parametrize("value", ["many", 2.5, [1], None])
def test_a_bad_value_is_refused(backend, name, value):
    with pytest.raises(BackendError, match=f"refuses .* for its option '{name}'"):
        psvopt.solve(SMALL, backend, options={name: value})


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("clarabel", {"direct_solve_method": "guess"}),
        ("glop", {"primal_feasibility_tolerance": -1}),
        ("pdlp", {"num_threads": -1}),
        ("highs", {"solver": "guess"}),
    ],
)
def test_a_value_that_the_solver_cannot_run_with_is_refused(backend, options):
    with pytest.raises(BackendError, match=next(iter(options))):
        psvopt.solve(SMALL, backend, options=options)


SCALE_DEPENDENT = {
    "highs": "write_solution_to_file solution_file read_solution_file write_model_file "
    "write_presolved_model_file write_basis_file read_basis_file write_iis_model_file ranging "
    "objective_bound objective_target infinite_bound",
    "auto": "write_solution_to_file objective_upper_limit",
    "glop": "objective_lower_limit objective_upper_limit",
    "pdlp": "presolve_options.glop_parameters.objective_lower_limit",
    "pyomo:highs": "write_solution_to_file objective_bound",
    "pyomo:glpk": "output write wlp wfreemps ranges ini",
    "pyomo:cbc": "cutoff cuto solu saveSolution export basisOut",
}


@pytest.mark.parametrize("backend", ["highs", "auto", "glop", "pdlp", *THROUGH_PYOMO])
def test_an_option_that_would_be_about_the_scaled_problem_is_refused(backend, tmp_path):
    for name in SCALE_DEPENDENT[backend].split():
        with pytest.raises(BackendError, match=f"refuses the option '{name}'.* scaled problem"):
            psvopt.solve(SMALL, backend, options={name: str(tmp_path / "out")})
    assert not list(tmp_path.iterdir())


def test_such_options_of_other_solvers_are_known_by_their_names():
    names = "ResultFile Cutoff BestObjStop BestBdStop simplex_limits_upperobj limits/primal"
    for name in names.split():
        with pytest.raises(BackendError, match="scaled problem"):
            require_scale_free("pyomo:other", "other", {name: 0})
    harmless = "Method LogFile TimeLimit limits/time FeasibilityTol ObjScale output_file"
    require_scale_free("pyomo:other", "other", dict.fromkeys(harmless.split(), 1))


def test_such_an_option_may_be_turned_off():
    assert psvopt.solve(SMALL, options={"write_solution_to_file": False}).objective == 8


def test_options_are_a_dict():
    with pytest.raises(InputError, match="dict of names and values"):
        psvopt.solve(SMALL, options="solver=ipm")


def test_auto_takes_the_backend_that_has_the_options():
    assert psvopt.solve(SMALL, options={"use_dual_simplex": True}).backend == "glop"
    assert psvopt.solve(CURVED, options={"presolve": "off"}).backend == "highs"


def test_highs_takes_an_option_that_it_does_not_list():
    assert psvopt.solve(SMALL, options={"factor_pivot_threshold": 0.2}).backend == "highs"


def test_highs_can_change_its_threads():
    for options in ({}, {"threads": 1}, {"threads": 2}, {}):
        assert psvopt.solve(SMALL, "highs", options=options).attempts[0].outcome == "held"


def test_a_solvers_own_time_limit_is_kept():
    result = psvopt.solve(slow_problem(), "highs", 100, options={"time_limit": 0})
    assert result.attempts[0].raw.out_of_time
    assert result.attempts[0].recovery is Remedy.RATIONALS


def test_loose_tolerances_do_not_loosen_the_check():
    loose = dict.fromkeys(["tol_feas", "tol_gap_abs", "tol_gap_rel"], 0.1)
    result = psvopt.solve(SMALL, "clarabel", options=loose)
    assert abs(SMALL.objective(result.attempts[0].raw.x) - 8) > 1e-4
    assert (result.attempts[0].outcome, result.objective) == ("recovered", pytest.approx(8, 1e-12))


@pytest.mark.parametrize(
    ("backend", "problem"),
    [*((name, SMALL) for name in [*ITERATION_LIMITS, "pyomo:highs"]), ("highs", CURVED)],
)
def test_the_log_goes_through_pythons_output_and_only_on_request(backend, problem, capsys):
    assert psvopt.solve(problem, backend, log=True).status == "optimal"
    assert capsys.readouterr().out
    psvopt.solve(problem, backend)
    assert capsys.readouterr() == ("", "")


def test_the_steps_go_to_logging(caplog):
    with caplog.at_level(logging.INFO, "psvopt"):
        result = psvopt.solve(SMALL)
    assert caplog.messages[-1] == "highs claimed optimal, and its proof held"
    assert json.loads(json.dumps(asdict(result.attempts[0])))["recovery"] == ""


@pytest.mark.parametrize("backend", THROUGH_PYOMO[1:])
def test_options_reach_a_program_through_pyomo(backend, capsys):
    options = {"pyomo:glpk": {"dual": None}, "pyomo:cbc": {"presolve": "off"}}[backend]
    assert psvopt.solve(SMALL, backend, options=options, log=True).objective == 8
    assert f"-{next(iter(options))}" in capsys.readouterr().out
    with pytest.raises(BackendError, match=r"the nearest: '(dual|dualSimplex)'"):
        psvopt.solve(SMALL, backend, options={"dualSimpex" if "cbc" in backend else "duel": None})


class Older(Backend):
    """Knows nothing of options, and has its own use for their names."""

    name = "older"

    def __init__(self):
        self.options, self.log = "mine", []

    def version(self):
        return "1"

    def solve(self, problem, time_limit=None):
        self.log.append(self.options)
        return get_backend("highs").solve(problem, time_limit)


def test_a_backend_without_options_still_works():
    older = Older()
    assert psvopt.solve(SMALL, older, options={}, log=True).objective == 8
    assert older.log == ["mine"]
    with pytest.raises(BackendError, match="'older' has no option 'a'; it takes none"):
        psvopt.solve(SMALL, older, options={"a": 1})
