import warnings
from pathlib import Path

import numpy as np
import pytest

from psvopt import InputError, Problem, solve, to_pyomo, write_mps
from psvopt.formats.models import is_model_file, read_model, write_model
from psvopt.formats.models.files import read_lp
from tests.formats.other_solvers import command, quiet_highs, solve_arrays
from tests.formats.problems import assert_same, assert_same_numbers, random_problem

inf = np.inf
TEXT = """\
\\Problem name: bakery
Minimize
 cost: 2 rye - 3 bun
Subject To
 oven: rye + 0.5 bun <= 8
 demand: rye >= 1
Bounds
 bun <= 4
End
"""
NAMES = {"name": "bakery", "variables": ["rye", "bun"], "constraints": ["oven", "demand"]}
BAKERY = Problem([2, -3], [[1, 0.5], [1, 0]], [-inf, 1], [8, inf], 0, [inf, 4], **NAMES)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", " \\ a comment\n\n"),
        ("\\Problem", "\ufeff\\Problem"),
        ("Minimize\n", "MIN "),
        ("Minimize\n cost:", "minimise"),
        ("Subject To", "s.t."),
        ("Subject To", "SUCH  THAT"),
        ("Subject To", "Subject To:"),
        ("\nSubject To\n", " st "),
        ("2 rye - 3 bun", "2rye-3e0bun"),
        ("2 rye - 3 bun", "+ 2 * rye + -3\n bun + 0"),
        ("0.5 bun <= 8", "0.3 bun + .2 bun + 1 =< 9"),
        ("rye >= 1", "1 < rye"),
        (" demand", "Lazy Constraints\n demand"),
        (" demand", "Lazy Constraints 2\n demand"),
        ("bun <= 4", "+-0.0 <= bun <= --4"),
        ("bun <= 4", "4 >= bun >= 0 rye <= +Infinity"),
        ("bun <= 4", "0 <= bun <= 4\n rye <= 1e30\nGenerals\nBinaries\nsemi-continuous\nSOS"),
    ],
)
def test_another_spelling_is_the_same_problem(read, old, new):
    text = TEXT.replace(old, new).replace("bakery \\ a comment", "bakery")
    assert_same(read(text), BAKERY)


@pytest.mark.parametrize("name", ["gen", "end", "bin", "free", "min", "e1", "x[a,b-c]", "größe"])
def test_a_variable_or_row_may_have_an_awkward_name(read, name):
    text = TEXT.replace("bun", name).replace("oven", name).replace(" demand: rye", " rye")
    problem = read(text)
    assert_same_numbers(problem, BAKERY)
    assert (problem.variables[1], list(problem.constraints)) == (name, [name, "c2"])
    assert read(f"min\n obj: {name}\nst\n {name} >= 2\nend").c.tolist() == [1]


def test_ranges_constants_and_products(read):
    problem = read(
        "max 0.1 + x - [ 2 x^2 + x * y + y*x + 4 y ^ 2 ]/2 + 0.2 - [z^2]\n"
        "st\n -1 <= x + y + 0.1 <= 0.3\n 3 >= z >= 2\n none: >= -1\nbounds\n x free\n w = 2\nend"
    )
    Q = np.diag([-2.0, -4, -2, 0])
    Q[0, 1] = Q[1, 0] = -1
    A, rows = [[1, 1, 0, 0], [0, 0, 1, 0], [0] * 4], ([-1.1, 2, -1], [0.2, 3, inf])
    bounds = [-inf, 0, 0, 2], [inf, inf, inf, 2]
    assert_same_numbers(problem, Problem([1, 0, 0, 0], A, *rows, *bounds, Q, 0.3, True))


@pytest.mark.parametrize(
    ("section", "bounds"), [("General", (0.5, 4)), ("Binary", (0.5, 1)), ("Semis", (0, 4))]
)
def test_a_discrete_column(read, section, bounds):
    text = TEXT.replace("bun <= 4", f"0.5 <= bun <= 4\n{section}\n bun")
    if section == "Semis":
        with pytest.raises(InputError, match=r"line 10: the column 'bun' is semi.*--relax"):
            read(text)
    else:
        assert read(text).integer.tolist() == [False, True]
    problem = read(text, relax=True)
    assert (problem.lower[1], problem.upper[1], problem.has_integers) == (*bounds, False)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("End\n", "", "line 8: the file ends before End"),
        ("End\n", "End\nx >= 1\n", "line 10: 'x' follows End"),
        ("Minimize\n", "", "line 2: Minimize or Maximize is needed, not 'cost'"),
        ("Subject To\n", "", "line 4: a sign or Subject To is needed after 'bun'"),
        ("Minimize\n cost: 2 rye - 3 bun\nSubject To", "min: 2 rye;", "lp_solve"),
        ("rye + 0.5 bun", "rye\u2212bun", "line 5: a sign or a comparison is needed"),
        ("0.5", "0,5", "line 5: .*decimals with a point"),
        ("0.5", "1e999", "line 5: the coefficient '1e999' is infinite"),
        ("0.5", "nan", "line 5: 'nan' stands where"),
        ("<= 8", "<= nan", "line 5: a number is needed"),
        ("<= 8", "<= 8 rye", "line 5: the end of the row"),
        ("<= 8", ">= inf", r"line 5: the row 'oven' would have to be at least \+infinity"),
        ("rye + 0.5", "rye 0.5", "line 5: a sign or a comparison is needed after 'rye'"),
        ("rye >= 1", "0 <= rye >= 1", "line 6: the two comparisons"),
        ("rye >= 1", "[ rye^2 ] <= 1", "line 6: the row is quadratic"),
        ("rye >= 1", "bun = 1 -> rye >= 1", "line 6: .*indicator"),
        ("2 rye", "2 rye^2", r"line 3: a quadratic term belongs between \["),
        ("2 rye", "[ rye^3 ]", "line 3: 2 is needed"),
        ("2 rye", "[ -2 rye^2 ] / 2", "line 3: the QP is not convex"),
        ("End", "SOS\n s: S1 :: rye:1\nEnd", "line 10: .*special ordered sets"),
    ],
)
def test_a_fault_is_named_with_its_line(read, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("new", "doubt", "bounds"),
    [("bun <= -4", "negative upper", (0, -4)), ("bun <= 4\n bun Free", "called free", (-inf, 4))],
)
def test_bounds_that_may_not_be_meant_get_a_warning(read, new, doubt, bounds):
    with pytest.warns(UserWarning, match=doubt):
        problem = read(TEXT.replace("bun <= 4", new))
    assert (problem.lower[1], problem.upper[1]) == bounds


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        ("rye + 0.5 bun", "2 (rye + bun)", r"line 5: '\(rye' .* parentheses"),
        ("0.5 bun", "bun/2", "line 5: 'bun/2' .* division"),
        ("bun <= 4", "rye,bun <= 4", "line 8: 'rye,bun' .* is for one"),
        ("bun <= 4", "Bun <= 4", "line 8: 'Bun' .* letter case"),
    ],
)
def test_algebra_that_the_format_takes_for_a_name_is_refused(read, old, new, doubt):
    with pytest.raises(InputError, match=doubt):
        read(TEXT.replace(old, new))


def test_such_marks_in_true_names_are_read(read):
    text = TEXT.replace("rye", "(rye,2024/25)").replace("End", " pie,bun <= 1\nEnd")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert read(text).shape == (2, 3)


def by_highs(problem, path):
    solver = quiet_highs()
    solver.readModel(str(path.with_suffix(".mps")))
    solver.writeModel(str(path))


def by_glpk(problem, path):
    command("glpsol", "--freemps", path.with_suffix(".mps"), "--check", "--wlp", path)


def by_pyomo(problem, path):
    to_pyomo(problem).write(str(path), io_options={"symbolic_solver_labels": True})


def by_pulp(problem, path):
    pulp = pytest.importorskip("pulp")
    pulp.LpProblem.fromMPS(str(path.with_suffix(".mps")))[1].writeLP(str(path))


def by_linopy(problem, path):
    model = pytest.importorskip("linopy").Model()
    x = [model.add_variables(*bounds) for bounds in zip(problem.lower, problem.upper, strict=True)]
    for row, side in zip(problem.A, problem.row_lower, strict=True):
        model.add_constraints(sum(a * v for a, v in zip(row, x, strict=True)) >= side)
    objective = sum(c * v for c, v in zip(problem.c, x, strict=True))
    model.add_objective(objective + x[0] * x[0] + x[0] * x[1] + 1.5 * x[1] * x[1])
    model.to_file(path, progress=False)


SMALL = {"c": [1, -2], "A": [[1, 1], [2, -1]], "row_lower": 1, "lower": [-inf, 0], "upper": [9, 3]}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("writer", "problem"),
    [
        *((writer, random_problem(2)) for writer in (by_highs, by_glpk, by_pyomo)),
        *((writer, random_problem(6, quadratic=True)) for writer in (by_highs, by_pyomo)),
        (by_pyomo, random_problem(1)),
        (by_pulp, Problem(**SMALL)),
        (by_linopy, Problem(**SMALL, Q=[[2, 1], [1, 3]])),
    ],
)
def test_what_other_tools_write_has_the_same_optimum(tmp_path, writer, problem):
    write_mps(problem, tmp_path / "a.mps")
    writer(problem, tmp_path / "a.lp")
    assert solve(read_lp(tmp_path / "a.lp")).objective == pytest.approx(solve_arrays(problem)[1])


def test_the_constant_that_glpk_leaves_in_a_comment_counts(tmp_path):
    (tmp_path / "a.mod").write_text("var x >= 1; minimize o: x + 2.5; s.t. c: x <= 3; end;\n")
    command("glpsol", "--math", tmp_path / "a.mod", "--check", "--wlp", tmp_path / "a.lp")
    assert read_lp(tmp_path / "a.lp").offset == 2.5


@pytest.mark.parametrize("written", ["a.lp", "a.LP.gz", "a.mps"])
@pytest.mark.parametrize("renamed", ["b", "b.lp", "b.mps"])
def test_either_format_is_known_by_its_contents(tmp_path, written, renamed):
    write_model(BAKERY, tmp_path / written)
    path = (tmp_path / written).rename(tmp_path / renamed)
    assert is_model_file(path)
    assert_same(read_model(path), BAKERY)


def test_utf_16_is_read(tmp_path):
    (tmp_path / "a").write_text(TEXT, "utf-16")
    assert_same(read_model(tmp_path / "a"), BAKERY)


def test_a_table_is_no_model(tmp_path):
    (tmp_path / "a.csv").write_text("max,min,class\n1,0,a\n")
    assert not is_model_file(tmp_path / "a.csv")


def test_the_stored_file_of_the_first_version_is_read():
    problem = read_lp(Path(__file__).parents[1] / "stored" / "model.lp")
    rows = [[1, 2], [1, -1]], [1, -inf], [4, inf]
    expected = Problem([3, 5], *rows, [0, 2], [1e25, 1], -np.eye(2), 10, maximize=True)
    assert_same_numbers(problem, expected)
