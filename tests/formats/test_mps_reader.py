import bz2
import gzip
import re

import numpy as np
import pytest

from psvopt import InputError, Problem, read_mps
from psvopt.formats.models.faults import ModelFileWarning
from tests.formats.problems import assert_same, assert_same_numbers

inf = np.inf

FREE = """\
NAME bakery
ROWS
 N cost
 L oven
 G demand
COLUMNS
 rye cost 2 oven 1
 rye demand 1
 bun cost -3 oven 0.5
RHS
 rhs oven 8 demand 1
RANGES
 rng oven 6
BOUNDS
 UP bnd bun 4
ENDATA
"""
FIXED = """\
NAME          bakery
ROWS
 N  cost      $ in pence
 L  oven 1
 G  demand
COLUMNS
    rye loaf  cost                2.   oven 1              1.           00000007
              demand              1.   $ the same column
    bun       cost               -3.   oven 1              .5
RHS
    my rhs    oven 1              8.
              demand              1.
RANGES
              oven 1              6.
BOUNDS
 UP           bun                 4.
ENDATA
"""
BAKERY = Problem(
    c=[2, -3],
    A=[[1, 0.5], [1, 0]],
    row_lower=[2, 1],
    row_upper=[8, inf],
    lower=0,
    upper=[inf, 4],
    name="bakery",
    variables=["rye", "bun"],
    constraints=["oven", "demand"],
)
INTEGER = FREE.replace(" bun cost", " M 'MARKER' 'INTORG'\n bun cost")


def edited(old, new, text=FREE):
    assert old in text
    return text.replace(old, new)


def ending_with(section):
    return edited("ENDATA", f"{section}\nENDATA")


def with_bounds(lines, text=FREE):
    return edited(" UP bnd bun 4", lines, text)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "model.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_mps(path, **options)

    return read


SPELLINGS = {
    "plain": FREE,
    "gzip": gzip.compress(FREE.encode()),
    "bzip2": bz2.compress(FREE.encode()),
    "windows": "\ufeff" + edited("\n", "\r\n") + "\x1a",
    "carriage returns": edited("\n", "\r"),
    "tabs": edited(" ", "\t"),
    "no margin": edited("\n ", "\n"),
    "all indented": "  " + edited("\n", "\n  "),
    "no last newline": FREE.rstrip(),
    "latin-1 comment": b"* caf\xe9\n\n" + FREE.encode(),
    "comments": edited("demand 1\n", "demand 1 $ note 2\n  * aside\n* RHS\n"),
    "lower case": re.sub("[A-Z]+", lambda word: word[0].lower(), FREE),
    "fortran": edited("0.5", "5D-1"),
    "no vector names": re.sub(" (rhs|rng|bnd)", "", FREE),
    "starred vector": edited(" rhs", " *RHS*"),
    "vector named like a section": edited(" rhs", "RHS"),
    "vector named like a row": edited(" rhs", " oven"),
    "split column": edited(" rye demand 1\n", "").replace("RHS", " rye demand 1\nRHS"),
    "spare N row": edited(" L oven", " N spare\n L oven").replace(
        "rye demand", "rye spare 9 demand"
    ),
    "objname": edited("ROWS", "OBJNAME\n cost\nROWS\n N spare"),
    "lazy rows": edited(" G demand", "LAZYCONS\n G demand"),
    "lazy rows with a level": edited(" G demand", "LAZYCONS 2\n G demand"),
    "free on the name line": edited("bakery", "bakery FREE"),
    "repeated bound": with_bounds(" UP bnd bun 4\n UP bnd bun 4.0"),
    "1e30": with_bounds(" UP bnd bun 4\n UP bnd rye 1e30"),
    "text after the end": FREE + "written at noon\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_of_one_model(read, spelling):
    assert_same(read(SPELLINGS[spelling]), BAKERY)


def test_the_fixed_form_has_spaces_in_names_and_blank_fields(read):
    problem = read(FIXED)
    assert_same_numbers(problem, BAKERY)
    assert (problem.variables[0], problem.constraints[0]) == ("rye loaf", "oven 1")


@pytest.mark.parametrize("names", [("1", "2", "3", "4"), ("RHS", "BOUNDS", "$a", "ENDATA")])
def test_names_may_look_like_numbers_sections_or_comments(read, names):
    renamed = dict(zip(("rye", "bun", "oven", "demand"), names, strict=True))
    assert_same_numbers(read(re.sub("|".join(renamed), lambda m: renamed[m[0]], FREE)), BAKERY)


@pytest.mark.parametrize("sense", ["OBJSENSE MAX", "OBJSENSE\n  MAXIMIZE", "OBJSENSE\nmax"])
@pytest.mark.parametrize("before", ["NAME", "ROWS", "ENDATA"])
def test_objsense(read, sense, before):
    problem = read(edited(before, f"{sense}\n{before}"))
    assert problem.maximize
    assert list(problem.c) == [2, -3]


def test_the_constant_is_minus_the_rhs_of_the_objective(read):
    assert read(edited("RANGES", " rhs cost 7\nRANGES")).offset == -7


@pytest.mark.parametrize(
    ("kind", "width", "expected"),
    [
        ("G", "0.2", (0.1, 0.3)),
        ("G", "-0.2", (0.1, 0.3)),
        ("L", "0.3", (-0.2, 0.1)),
        ("L", "-0.3", (-0.2, 0.1)),
        ("E", "0.2", (0.1, 0.3)),
        ("E", "-0.3", (-0.2, 0.1)),
        ("L", "0", (0.1, 0.1)),
        ("G", "1e30", (0.1, inf)),
    ],
)
def test_ranges_are_added_as_decimals(read, kind, width, expected):
    text = edited("L oven", f"{kind} oven").replace("oven 8", "oven 0.1")
    problem = read(edited("oven 6", f"oven {width}", text))
    assert (problem.row_lower[0], problem.row_upper[0]) == expected


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (" MI bnd bun", (-inf, inf)),
        (" FR bun", (-inf, inf)),
        (" FR bnd bun 0", (-inf, inf)),
        (" FR bun 0", (-inf, inf)),
        (" PL bnd bun", (0, inf)),
        (" FX bnd bun -2", (-2, -2)),
        (" UP bnd bun 0", (0, 0)),
        (" UP bnd bun -2\n MI bnd bun", (-inf, -2)),
        (" LO bnd bun 0\n UP bnd bun -2", (0, -2)),
        (" LO bnd bun -Infinity", (-inf, inf)),
    ],
)
def test_bounds(read, lines, expected):
    problem = read(with_bounds(lines))
    assert (problem.lower[1], problem.upper[1]) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (INTEGER, (0, 4)),
        (with_bounds("", INTEGER), (0, 1)),
        (with_bounds(" LO bnd bun 2", INTEGER), (2, inf)),
        (with_bounds(" BV bnd bun"), (0, 1)),
        (with_bounds(" LI bnd bun 2\n UI bnd bun 5"), (2, 5)),
        (with_bounds(" PL bnd bun", INTEGER), (0, inf)),
        (with_bounds(" LI bnd bun -2"), (-2, inf)),
    ],
)
@pytest.mark.parametrize("relax", [False, True])
def test_integer_columns(read, text, expected, relax):
    problem = read(text, relax=relax)
    assert (problem.lower[1], problem.upper[1]) == expected
    assert problem.integer.tolist() == [False, not relax]


@pytest.mark.parametrize("kind", ["SC", "SI"])
def test_a_semicontinuous_column_is_refused_unless_relaxed(read, kind):
    text = with_bounds(f" {kind} bnd bun 5\n LO bnd bun 2")
    with pytest.raises(InputError, match=r"line 15: the column 'bun' is semi-continuous.*relax"):
        read(text)
    problem = read(text, relax=True)
    assert (problem.lower[1], problem.upper[1], problem.has_integers) == (0, 5, False)


@pytest.mark.parametrize(
    "section",
    [
        "QUADOBJ\n rye bun 1",
        "QUADOBJ\n bun rye 1",
        "QSECTION cost\n rye bun 1",
        "QMATRIX\n rye bun 1\n bun rye 1",
    ],
)
def test_quadratic_sections(read, section):
    problem = read(ending_with(f"{section}\n rye rye 2\n bun bun 4"))
    assert problem.Q.toarray().tolist() == [[2, 1], [1, 4]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (edited("RANGES", " other oven 99\nRANGES"), "line 12: RHS holds more than one vector"),
        (ending_with(" UP other rye 1"), "line 16: BOUNDS holds more than one vector"),
    ],
)
def test_what_is_passed_over_is_warned_of(read, text, message):
    with pytest.warns(ModelFileWarning, match=message):
        assert_same(read(text), BAKERY)


def test_the_comment_in_which_pulp_gives_the_sense_is_obeyed(read):
    with pytest.warns(ModelFileWarning, match="line 1: only PuLP's comment says to maximise"):
        problem = read("*SENSE:Maximize\n" + FREE)
    assert (problem.maximize, problem.c.tolist()) == (True, [2, -3])
    assert not read("*SENSE:Maximize\nOBJSENSE MIN\n" + FREE).maximize


FAULTS = [
    ("", ": the file is empty"),
    (b"PK\3\4\0\0\x08\0", ": the file is not Unicode"),
    (gzip.compress(FREE.encode())[:-20], ": the compressed data is damaged or cut short"),
    ("Minimize\n obj: x\nEnd\n", "line 1: 'Minimize' is not a section"),
    (edited("ENDATA\n", ""), "line 15: the file ends before ENDATA"),
    (FREE[: FREE.index(" 0.5")], "line 9: the file ends before ENDATA"),
    (FREE + "QUADOBJ\n rye rye 1\nENDATA", "line 17: QUADOBJ follows ENDATA"),
    (edited("0.5", "nan"), "line 9: .*NaN"),
    (edited("0.5", "1e999"), "line 9: the coefficient '1e999' is infinite"),
    (edited("0.5", "0,5"), "line 9: '0,5' is not a number .*point"),
    (edited("0.5", "1_0"), "line 9: '1_0' is not a number"),
    (edited(" 0.5", ""), "line 9: a line of COLUMNS needs"),
    (edited(" demand 1\nRANGES", " demand\nRANGES"), "line 11: a line of RHS needs"),
    (edited("rye demand", "rye demnad"), "line 8: the row 'demnad' is not in ROWS"),
    (edited("  demand   ", "  demnad   ", FIXED), "line 8: the row 'demnad' is not in ROWS"),
    (edited("bun       cost ", "bun        cost", FIXED) + "RHS", "line 18: RHS follows ENDATA"),
    (edited("               -3.", " " * 18 + "-3.", FIXED), "line 9: the fields are out of line"),
    (edited("rye demand", "rye oven"), "line 8: duplicate entry: .*'rye'.*'oven' on line 7"),
    (edited("G demand", "G oven"), "line 5: the row 'oven' is declared twice"),
    (edited("G demand", "X demand"), "line 5: the row type 'X'"),
    (edited("BOUNDS", "BOUND"), "line 14: 'BOUND' is not a section"),
    (edited("ROWS", "OBJSENSE\n UP\nROWS"), "line 3: OBJSENSE must be MIN or MAX"),
    (edited("ROWS", "OBJSENSE\nROWS"), "line 3: OBJSENSE has no value"),
    (edited("ROWS", "OBJNAME oven\nROWS"), "line 2: .*not a row of type N"),
    (edited("8 demand 1", "8 demand inf"), "line 11: the row 'demand' would have to be at least"),
    (edited("oven 8", "oven inf"), "line 13: .*a range but an infinite right-hand side"),
    (with_bounds(" UP bnd bun"), "line 15: a line of BOUNDS needs"),
    (with_bounds(" UP bnd pie 4"), "line 15: the column 'pie' is not in COLUMNS"),
    (with_bounds(" XX bnd bun 4"), "line 15: 'XX' is not a type of bound"),
    (with_bounds(" UP bnd bun -4"), "line 15: .*negative upper bound.*add an MI or LO line"),
    (ending_with(" UP bnd bun 5"), "line 16: .*is 5.0 here but 4.0 on line 15"),
    (ending_with("SOS\n S1 set"), "line 16: .*special ordered sets"),
    (ending_with("QCMATRIX oven\n rye rye 1"), "line 16: .*quadratic constraints"),
    (ending_with("QSECTION oven\n rye rye 1"), "line 16: .*quadratic constraints"),
    (ending_with("QUADOBJ\n rye rye 1e308"), "line 17: Q has an entry .* too large"),
    (ending_with("QUADOBJ\n rye rye -1"), "line 17: the QP is not convex"),
    (ending_with("QUADOBJ\n rye bun 1\n bun rye 1"), "line 18: .*lists one triangle"),
    (ending_with("QMATRIX\n rye bun 1"), "line 17: .*no equal across the diagonal"),
]


@pytest.mark.parametrize(("content", "message"), FAULTS, ids=[fault for _, fault in FAULTS])
def test_a_fault_is_reported_with_its_file_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=rf"model\.txt(, )?{message}"):
        read(content, relax=True)


@pytest.mark.parametrize(
    ("lines", "maximize"),
    [
        ("OBJSENS\n MAX", True),
        ("OBJSENCE MAXIMUM", True),
        ("MAX", True),
        ("REFROW\n oven", False),
        ("REFROW oven\nOBJSEN\n MAX", True),
        ("REFROW", False),
    ],
)
def test_rarer_sections_above_the_rows_are_read(tmp_path, lines, maximize):
    (tmp_path / "a.mps").write_text(FREE.replace("ROWS", f"{lines}\nROWS"))
    problem = read_mps(tmp_path / "a.mps")
    assert (problem.maximize, problem.c.tolist(), problem.shape) == (maximize, [2, -3], (2, 2))
