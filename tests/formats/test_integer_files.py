"""Integer columns through MPS and LP files, and through other programs in both directions."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from psvopt import Problem, read_mps
from psvopt.formats.models import read_model, write_model
from tests.formats.other_solvers import LP_READERS, command, quiet_highs, solve_arrays
from tests.formats.packaged_solvers import Cplex, Gurobi, Scip, run
from tests.formats.problems import assert_same_numbers
from tests.formats.test_mps_public import listed
from tests.shared import shared

pytestmark = pytest.mark.parametrize("name", ["a.lp", "a.mps"])

inf = np.inf
BOUNDS = [(0, inf), (0, 1), (-inf, inf), (-inf, -2), (-inf, 0), (-inf, 1), (-inf, 3), (-3, inf)]
BOUNDS += [(1, inf), (2, inf), (-5, -2), (-1, 0), (-1, 1), (0, 0), (1, 1), (-2, -2), (0, 4)]
BOUNDS += [(0.5, 3.5), (-2.5, -0.5), (-0.5, 1.5), (1e-7, 3 - 1e-7), (0, 1e10), (0.5, inf)]


def pushed(sign):
    """Each column goes to a bound or else to a row at 7.5, so any misreading moves the optimum."""
    lower, upper = np.repeat(BOUNDS, 2, axis=0).T
    integer = np.resize([False, True, True, False], len(lower))
    costs, A = sign * np.arange(1.0, len(lower) + 1), np.eye(len(lower))
    A = np.vstack([A, -A])
    return Problem(costs, A, None, 7.5, lower, upper, integer=integer, offset=2)


def test_a_round_trip_keeps_integers_and_their_bounds(tmp_path, name):
    crossed = Problem([1, 0], lower=[0.2, 0], upper=[0.8, inf], integer=True)
    for problem in (pushed(1), crossed):
        write_model(problem, tmp_path / name)
        assert_same_numbers(read_model(tmp_path / name), problem)
        assert_same_numbers(read_model(tmp_path / name, relax=True), problem.relaxed())


def test_a_rounded_bound_that_was_edited_stays_edited(tmp_path, name):
    write_model(Problem([1], lower=0.5, upper=77.5, integer=True), path := tmp_path / name)
    path.write_text(path.read_text().replace(" 77\n", " 9\n"))
    assert (read_model(path).lower[0], read_model(path).upper[0]) == (1, 9)


@pytest.mark.parametrize("reader", LP_READERS)
def test_other_programs_read_the_same_model(tmp_path, name, reader):
    for problem in map(pushed, (1, -1)):
        write_model(problem, tmp_path / name)
        assert reader(tmp_path / name) == ("optimal", pytest.approx(optimum_of(problem)))
    write_model(Problem([1], lower=0.2, upper=0.8, integer=True), tmp_path / name)
    assert reader(tmp_path / name) == ("infeasible", None)


def optimum_of(problem):
    x = np.clip(np.where(problem.c > 0, problem.lower, problem.upper), -7.5, 7.5)
    whole = np.where(problem.c > 0, np.ceil(x), np.floor(x))
    return problem.objective(np.where(problem.integer, whole, x))


def by_highs(source, path):
    solver = quiet_highs()
    solver.readModel(source)
    solver.writeModel(path)


def by_glpk(source, path):
    command(
        "glpsol", "--lp", source, "--check", "--wlp" if path[-2:] == "lp" else "--wfreemps", path
    )


def by_cbc(source, path):
    command("cbc", source, "-presolve", "off", "-export", path)
    with suppress(FileNotFoundError):  # it compresses MPS unasked
        Path(f"{path}.gz").rename(path)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("program", [by_highs, by_glpk, by_cbc, Gurobi, Cplex, Scip])
def test_what_other_programs_write_is_the_same_model(tmp_path, name, program):
    paths = str(tmp_path / "ours.lp"), str(tmp_path / name)
    for problem in map(pushed, (1, -1)):
        write_model(problem, paths[0])
        run(program, "copy", *paths) if isinstance(program, type) else program(*paths)
        assert solve_arrays(read_model(paths[1])) == ("optimal", pytest.approx(optimum_of(problem)))


def test_public_models_are_read_as_highs_reads_them(tmp_path, name):
    for entry in listed("integer"):
        problem, solver = read_mps(shared("integer", entry["name"])), quiet_highs()
        size = tuple(int(entry[key]) for key in ("rows", "cols", "integers"))
        assert (*problem.shape, problem.integer.sum()) == size
        write_model(problem, tmp_path / name)
        assert_same_numbers(read_model(tmp_path / name), problem)
        for path in (shared("integer", entry["name"]), tmp_path / name):
            solver.readModel(str(path))
            theirs = solver.getLp()
            assert [bool(kind.value) for kind in theirs.integrality_] == problem.integer.tolist()
            assert np.array_equal(
                [theirs.col_lower_, theirs.col_upper_], [problem.lower, problem.upper]
            )
