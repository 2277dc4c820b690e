"""Whole numbers in LP and MPS files that a float cannot hold."""

import pytest

from psvopt import InputError, Problem, read_lp, read_mps, solve, write_lp, write_mps

LP = "Minimize\n {cost} x + [ {square} x^2 ] / 2\nSubject To\n r: {entry} x >= {side}\n"
LP += "Bounds\n x <= {bound}\nEnd\n"
MPS = "ROWS\n N c\n G r\nCOLUMNS\n x c {cost} r {entry}\nRHS\n b r {side}\n"
MPS += "RANGES\n w r {width}\nBOUNDS\n UP u x {bound}\nQUADOBJ\n x x {square}\nENDATA\n"
PLAIN = {"cost": 1, "square": 1, "entry": 1, "side": 0, "bound": 1, "width": 0}
PLACES = ["cost", "square", "entry", "side", "bound"]
T = 1_700_000_000 * 10**9


@pytest.fixture
def read(tmp_path):
    def read(text, **numbers):
        (path := tmp_path / "model").write_text(text.format(**PLAIN | numbers))
        return (read_mps if text == MPS else read_lp)(path)

    return read


@pytest.mark.parametrize("text", [LP, MPS], ids=["lp", "mps"])
@pytest.mark.parametrize("place", PLACES)
def test_only_lost_digits_count_as_rounded(read, text, place):
    for lost in (T + 100, 2**53 + 1, f"{T + 1}.0"):
        assert f"has {lost}" in read(text, **{place: lost}).rounded
    for kept in (T, 2**53, "0.10000000000000001", "1.7000000000000001e+18", f"{1e19 / 3:.0f}"):
        assert read(text, **{place: kept}).rounded is None


@pytest.mark.parametrize("text", [LP, MPS], ids=["lp", "mps"])
def test_large_floats_and_absent_bounds_are_not_rounded(read, text):
    assert read(text, cost=10**30, entry=f"{1e30:f}", bound="9" * 25).rounded is None


def test_a_range_or_a_constant_that_moves_a_side_counts(read):
    assert f"has {T + 100}" in read(MPS, side=T, width=100).rounded
    assert f"has {T + 100}" in read(LP, side=T, entry="-100 +").rounded


def test_names_and_comments_are_no_numbers(read):
    assert read(f"\\ {T + 1}\nMinimize\n x{T + 1}\nst\n {T + 1}: y >= 1\nEnd").rounded is None


@pytest.mark.parametrize(("write", "load"), [(write_lp, read_lp), (write_mps, read_mps)])
def test_written_floats_come_back_unrounded(tmp_path, write, load):
    problem = Problem([2.0**60], [[1], [1]], [1, 2.0**60], [1e17 / 3, 2.0**61], upper=1e19 / 3)
    write(problem, tmp_path / "model")
    assert load(tmp_path / "model").rounded is None


def test_a_feasible_file_is_not_called_infeasible(read):
    problem = read(f"Minimize\n x\nst\n x - y >= 50\nBounds\n x <= {T + 100}\n y >= {T}\nEnd")
    assert solve(problem).status != "infeasible"
    with pytest.raises(InputError, match=f"line 6 of the file has {T + 100}"):
        solve(problem, exact=True)
