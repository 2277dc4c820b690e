"""Solution files, written by the real programs wherever they can be had."""

import json
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest

from psvopt import InputError, Problem, read_mps, solve, write_lp, write_mps
from psvopt.formats.solutions.reader import read_point
from psvopt.solving.auditing import audit
from tests.formats.other_solvers import command, quiet_highs
from tests.formats.problems import random_problem
from tests.shared import shared

NAMES = ["a b", "x[1]", "a_name_of_more_than_twelve_letters", "1", "end", "y[1,2]", *"qrst"]
PLAN = Problem([1, 2, 3], [[1, 1, 1]], 1, lower=0, variables=["rye", "bun", "pie"])


def highs(style, model, solution, **options):
    solver = quiet_highs()
    for option in options.items():
        solver.setOptionValue(*option)
    solver.readModel(str(model))
    solver.run()
    solver.writeSolution(str(solution), style)


def glpk(flags, model, solution):
    command("glpsol", "--lp" if model.suffix == ".lp" else "--freemps", model, *flags, solution)


def cbc(flags, model, solution):
    command("cbc", model, "-solve", *flags, "-solution", solution)


PROGRAMS = {
    **{f"highs {style}": partial(highs, style) for style in range(-1, 5)},
    **{
        f"highs {style}, no basis": partial(highs, style, solver="ipm", run_crossover="off")
        for style in range(-1, 5)
    },
    "glpk": partial(glpk, ["--write"]),
    "glpk report": partial(glpk, ["--output"]),
    "glpk interior": partial(glpk, ["--interior", "--write"]),
    "glpk interior report": partial(glpk, ["--interior", "--output"]),
    "cbc": partial(cbc, []),
    "cbc with rows": partial(cbc, ["-printingOptions", "all"]),
    "cbc table": partial(cbc, ["-printingOptions", "csv"]),
}


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize(("write", "name"), [(write_mps, "a.mps"), (write_lp, "a.lp")])
def test_what_a_program_writes_is_the_optimum_of_its_problem_alone(tmp_path, program, write, name):
    problem = random_problem(1, variables=NAMES)  # a maximisation with a constant
    write(problem, tmp_path / name)
    PROGRAMS[program](tmp_path / name, tmp_path / "answer")
    report = audit(problem, tmp_path / "answer")
    assert report.optimal, report
    assert report.objective == pytest.approx(solve(problem).objective, rel=1e-5)
    assert not audit(random_problem(3, variables=NAMES), tmp_path / "answer").feasible


@pytest.mark.parametrize("program", ["highs 0", "glpk"])
def test_the_duals_in_a_file_serve_where_there_is_no_time_to_solve(tmp_path, program):
    write_mps(PLAN, tmp_path / "a.mps")
    PROGRAMS[program](tmp_path / "a.mps", tmp_path / "answer")
    assert audit(tmp_path / "a.mps", tmp_path / "answer", time_limit=0).optimal


@pytest.mark.parametrize("program", ["highs 0", "highs 1", "glpk", "glpk report"])
def test_a_file_with_no_point_is_refused(tmp_path, program):
    write_mps(Problem([1], [[1]], row_lower=2, upper=1), tmp_path / "a.mps")
    PROGRAMS[program](tmp_path / "a.mps", tmp_path / "answer")
    with pytest.raises(InputError, match="answer: the file holds no point"):
        audit(tmp_path / "a.mps", tmp_path / "answer")


@pytest.mark.parametrize("program", ["highs 0", "highs 1", "glpk", "glpk report"])
def test_a_truncated_file_is_refused(tmp_path, program):
    write_mps(PLAN, tmp_path / "a.mps")
    PROGRAMS[program](tmp_path / "a.mps", tmp_path / "answer")
    text = (tmp_path / "answer").read_text()
    end = text.index("j 3" if program == "glpk" else "pie")
    (tmp_path / "answer").write_text(text[:end].rpartition("\n")[0])
    with pytest.raises(InputError, match="truncated"):
        read_point(tmp_path / "answer", PLAN)


@pytest.mark.parametrize("program", ["highs 0", "highs 1", "glpk report", "cbc"])
def test_names_with_spaces_in_a_fixed_file_are_matched(tmp_path, program):
    model = shared("netlib", "forplan.mps.gz")
    if program == "glpk report":
        command("glpsol", "--mps", model, "--output", tmp_path / "answer")
    else:
        PROGRAMS[program](model, tmp_path / "answer")
    assert audit(read_mps(model), tmp_path / "answer").optimal


@pytest.mark.parametrize("style", range(-1, 5))
def test_the_names_that_highs_makes_up_stand_for_the_order(tmp_path, style):
    solver = quiet_highs()
    solver.addVars(3, [1, 0, 2], [1, 0, 2])
    solver.run()
    solver.writeSolution(str(tmp_path / "answer"), style)
    assert read_point(tmp_path / "answer", PLAN).x.tolist() == [1, 0, 2]


GUROBI_VARS = [{"VarName": "pie", "X": 0.25}, {"VTag": ["rye"], "X": "1.5"}]
HIGHS_V1 = (
    "Model status|Optimal||# Primal solution values|Feasible|Objective 2.25|# Columns 3|rye 1.5|"
    "bun 0|pie 0.25|# Rows 0||# Basis|HiGHS v1|Valid|# Columns 3|1 0 1 |# Rows 0|"
)
HIGHS_NO_NAMES = (
    "Problem:|Rows:       0|Columns:    3|Status:     OPTIMAL||"
    "   No. Column name  St   Activity     Lower bound|------ ------------ -- -------------|"
    "     1              B            1.5             0|"
    "     2              NL             0             0|"
    "     3              B           0.25             0||End of output"
)
CBC = "Optimal - objective value 2.25|  0 row[0]  1.75  0|  0 rye  1.5  0|**  2 pie  0.25  0|"
CPLEX = (
    '<?xml version = "1.0" encoding="UTF-8" standalone="yes"?>|<CPLEXSolution version="1.2">|'
    ' <variables>|  <variable name="rye" index="0" value="1.5"/>|'
    '  <variable name="pie" index="2" value="0.25"/>| </variables>|</CPLEXSolution>|'
)
MOSEK = (
    "NAME                : |PROBLEM STATUS      : PRIMAL_AND_DUAL_FEASIBLE|"
    "SOLUTION STATUS     : OPTIMAL||CONSTRAINTS|INDEX NAME AT ACTIVITY|0 r SB 1.75 1 NONE 0 0||"
    "VARIABLES|INDEX NAME AT ACTIVITY LOWER LIMIT|0 rye SB 1.5e+00 0 NONE 0 0|"
    "1 bun LL 0.0e+00 0 NONE 1 0|2 pie SB 2.5e-01 0 NONE 0 0|"
)


@pytest.mark.parametrize(
    "text",
    [
        "# Solution for model plan\n# Objective value = 2.25e+00\nrye 1.5e+00\nbun 0\npie 0.25\n",
        "\ufeff# Objective value = 2.25\r\n\r\nrye\t1.5\r\npie 0.25",
        json.dumps({"SolutionInfo": {"Status": 2}, "Vars": GUROBI_VARS}),
        json.dumps({"pie": 0.25, "rye": 1.5}),
        json.dumps({"status": "optimal", "values": {"pie": 0.25, "rye": 1.5}, "duals": None}),
        "# Objective value = 2.25\nrye 1.5\nbun 0\npie 0.25\nMPS_Rgrow 3\nConstant 1\n",
        "# Objective value = 2.25\nC0 1.5\nC1 0\nC2 0.25\nRgR0 3\n",
        *(text.replace("|", "\n") for text in (HIGHS_V1, HIGHS_NO_NAMES, CBC, CPLEX, MOSEK)),
        "c Problem:\ns bas 0 3 f f 2.25\nj 1  1.5 0\nj 2  0 1\nj 3  0.25 0\ne o f\n",
        "objective value: 2.25\nrye 1.5 \t(obj:1)\npie 0.25 \t(obj:3)\nqmatrixvar 1 \t(obj:1)\n",
        "name,solution\nrye,1.5\n** bun,0\npie,0.25\n",
        'name,solution\n"rye",1.5\n"pie",0.25\n,\n',
        "=obj= 2.25\nrye 1.5\npie 0.25\n",
        "rye 1.5\npie 0.25\n",
        "pie,0.25\nrye,1.5\n",
        "Plan for May\n\nVariable;Value\nrye;1,5\npie;0,25\n",
        "value\tname\tnote\n1.5\trye\tx\n0.25\tpie\ty\n",
        "kind,name,value,dual,slack\nvariable,rye,1.5,0,\nvariable,pie,.25,2,\nconstraint,r,2,1,0\n",
        "rye,bun,pie\n1.5,0,0.25\n",
        "1.5\n0\n0.25\n",
        pd.Series({"rye": 1.5, "pie": 0.25}).to_csv(),
        pd.DataFrame({"name": ["rye", "pie"], "value": [1.5, 0.25]}).to_csv(),
    ],
)
def test_a_list_of_names_and_values_is_read(tmp_path, text):
    (tmp_path / "answer").write_bytes(text.encode())
    np.testing.assert_array_equal(read_point(tmp_path / "answer", PLAN).x, [1.5, 0, 0.25])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,value\nrye,1\ncake,0\n", "answer, line 3: the model has no variable 'cake'"),
        ("name,value\nrye,1\nrye,2\n", "line 3: 'rye' is given a second value"),
        ("name,value\nrye,1\nbun,\n", "line 3: the value of 'bun' is missing"),
        ("name,value\nrye,1\npie,2\nbun,two\n", "'two', which is not a number"),
        ("a,b,c\nrye,1,2\nbun,3,4\n", "the columns name and value, but its columns are a, b, c"),
        ("# Objective value = 1\nrye 1,5\n", "line 2: .*decimals with a point"),
        ("# Objective value = 1\nrye\n", "line 2: a name and a value are needed"),
        ("# Objective value = 1\n", "holds no point"),
        ("s bas 1\n", "answer"),
        ("# Objective value = 1\nC0(1) 1\nC1(1) 0\nC2(1) 0\n", "Gurobi made that name up"),
        (CPLEX.replace("|", "\n")[:-20], "may be truncated"),
        (MOSEK.replace("|", "\n").replace("OPTIMAL", "DUAL_INFEASIBLE_CER"), "no point"),
        ("NAME plan\n C rye 1.5 0\n C bun 0\nENDATA\n", "no format known from CBC, CPLEX"),
        ('{"rye": ', "the JSON is not valid"),
        ('{"status": "infeasible", "values": null}', "no point: its status is infeasible"),
        ("", "empty"),
    ],
)
def test_a_fault_is_named(tmp_path, text, cause):
    (tmp_path / "answer").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_point(tmp_path / "answer", PLAN)


@pytest.mark.parametrize(
    "text",
    [
        "solution status: optimal\nobjective value: 4\n# 7\n#vans 4 \t(obj:1)\n",
        "# Objective value = 4\n#by hand\n#vans 4\n",
    ],
)
def test_a_name_that_starts_with_a_hash_is_no_comment(tmp_path, text):
    (tmp_path / "a.sol").write_text(text)
    assert read_point(tmp_path / "a.sol", Problem([1], variables=["#vans"])).x.tolist() == [4]


@pytest.mark.parametrize("program", [it for it in PROGRAMS if not re.search("basis|interior", it)])
def test_what_a_program_writes_of_an_integer_model_is_its_optimum(tmp_path, program):
    rows, whole = [[1, 1, 1], [5, 9, 0]], [True, True, False]
    problem = Problem([-5, -8, -1], rows, None, [6, 45], 0, [9, 9, 1 / 3], integer=whole)
    write_mps(problem, tmp_path / "a.mps")
    PROGRAMS[program](tmp_path / "a.mps", tmp_path / "answer")
    report = audit(problem, tmp_path / "answer")
    assert (report.optimal, report.x[:2].tolist()) == (True, [0, 5])
