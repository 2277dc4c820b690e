"""Small files as other programs write them. test_programs.py runs the programs themselves."""

import pytest

from psvopt import InputError, Problem, read_lp, solve, write_lp

GUROBI = "\\ Model plan\n\\ LP format - for model browsing. Use MPS format for more.\n"
SCIP = "\\ SCIP STATISTICS\n\\   Problem name     : plan\n"
HIGHS = "\\ File written by HiGHS .lp file handler\n"
PULP = "\\* plan *\\\n"
PLANTS = (
    "Minimize\n 2 plant-1 + 5 plant-2\n"
    "Subject To\n d: plant-1 + plant-2 >= 4\n c: plant-1 <= 3\nEnd\n"
)
CANS = "Maximize\nOBJ: 12oz + 16oz\nSubject To\nc: 12oz <= 3\n2024_cap: 12oz + 16oz <= 8\nEnd\n"
PLAIN = "Minimize\n x + y\nSubject To\n d: x + 2 y >= 4\nEnd\n"


@pytest.mark.parametrize("opening", [GUROBI, SCIP, HIGHS])
@pytest.mark.parametrize(
    "name", ["plant-1", "12oz", "a+b", "a<=b", "a*b", "-z", "a\\b", "end", "st", "x[1]-a", "1e5x"]
)
def test_a_writer_that_announces_itself_ends_names_with_spaces(read, opening, name):
    problem = read(opening + PLANTS.replace("plant-1", name))
    assert list(problem.variables) == [name, "plant-2"]
    assert solve(problem).objective == pytest.approx(11)


@pytest.mark.parametrize("sign", [("c: 12oz", "c: 1 12oz"), ("End", "Bounds\n 16oz <= 9\nEnd")])
def test_pulp_is_known_by_what_algebra_cannot_hold(read, sign):
    problem = read(PULP + CANS.replace(*sign))
    assert (solve(problem).objective, list(problem.constraints)) == (8, ["c", "2024_cap"])


@pytest.mark.parametrize("text", [GUROBI + PLANTS, PULP + CANS.replace("c:", "c: 1")])
def test_the_writer_is_known_after_an_editor_has_saved_the_file(read, text):
    edited = "\n\\ checked-in by hand\n" + text.replace("\n", " \r\n\r\n")
    assert list(read(edited).variables) == list(read(text).variables)
    assert read(edited).shape == (2, 2)


def test_squares_and_keywords_among_such_names(read):
    problem = read(
        GUROBI + "Minimize\n a-b + [ 2 a-b ^2 + 2 a-b * bin + 4 bin ^ 2 ] / 2\n"
        "Subject To\nGenerals\n bin a-b\nEnd\n",
        relax=True,
    )
    assert (problem.Q.toarray().tolist(), problem.upper.min() > 1) == ([[2, 1], [1, 4]], True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PLANTS, "line 2: 'plant-1' could be one name, or a difference"),
        (PULP + CANS, "line 3: '12oz' could be one name, as PuLP writes, or algebra"),
        (GUROBI + PLAIN.replace("2 y", "2y"), "line 6: '2y' could be one name, as Gurobi"),
        (GUROBI + PLAIN.replace("x + 2 y", "x-y"), "'x-y' could be one name"),
        (GUROBI + PLAIN.replace("x + y", "x + x + y"), "'x' could be two variables of one name"),
        (GUROBI + PLAIN.replace("x + 2", "7 + 2"), "line 6: .* could be a variable, as Gurobi"),
        (SCIP + PLAIN.replace("x + 2 y", "+1 New York"), "a name cannot hold a space"),
        (SCIP + PLAIN.replace("x + 2 y", "+1 A - B +2 y"), "'A - B' could be one name, as SCIP"),
    ],
)
def test_a_file_that_could_mean_two_things_is_refused_with_both(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("opening", ["", "\\ by hand\n", PULP])
@pytest.mark.parametrize("row", ["3x-2y >= 1", "3x-2y>=1", "x-y + 2x - y >= 1"])
def test_algebra_by_hand_stays_algebra(read, opening, row):
    problem = read(f"{opening}Minimize\nobj: x + y\nSubject To\nc: {row}\nd: {row}\nEnd\n")
    assert problem.A.toarray().tolist() == [[3, -2]] * 2


def test_an_edit_that_can_only_be_algebra_is_read_so(read):
    assert read(GUROBI + PLAIN.replace("x + 2 y >= 4", "x+2y>=4")).A.toarray().tolist() == [[1, 2]]
    with pytest.raises(InputError, match="line 8"):
        read(GUROBI + PLANTS.replace("plant-1 <= 3", "plant-1<=3"))


@pytest.mark.parametrize("name", ["2024_cap", "cap-1", "1", "a+b"])
def test_the_name_of_a_row_is_never_algebra(read, name):
    assert list(read(PLAIN.replace("d:", f"{name}:")).constraints) == [name]


def test_rows_of_one_name_are_numbered(read):
    rows = " d: x >= 1\n d: y >= 2\n d_2: x <= 9\n d: y <= 9\n x <= 8\n c5: y <= 8\nEnd"
    with pytest.warns(UserWarning, match="line 5: an earlier row is called 'd'") as warned:
        problem = read(PLAIN.replace(" d: x + 2 y >= 4\nEnd", rows))
    assert list(problem.constraints) == ["d", "d_3", "d_2", "d_4", "c5_2", "c5"]
    assert (solve(problem).objective, len(warned)) == (3, 1)


def test_a_row_with_a_constant_is_numbered_too(read):
    assert list(read(PLAIN.replace("d: x", "1 + x >= 0\n 2 + x")).constraints) == ["c1", "c2"]


def test_no_name_that_is_written_looks_like_an_exponent_or_algebra(tmp_path):
    names = ["e", "E24", "ee", "e.", "energy", "(a", "b)"]
    write_lp(Problem([1] * 7, variables=names), tmp_path / "a.lp")
    written = ["_e", "_E24", "_ee", "_e.", "energy", "_(a", "b)"]
    assert list(read_lp(tmp_path / "a.lp").variables) == written
