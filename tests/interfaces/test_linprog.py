"""SciPy's own cases, from the installed package, and what psvopt adds to them."""

from fractions import Fraction

import numpy as np
import pytest
import scipy.optimize
from scipy.optimize.tests import test_linprog as theirs

import psvopt


class TestSciPysCases(theirs.LinprogHiGHSTests):
    method = "highs"
    options = {}  # noqa: RUF012

    @pytest.fixture(autouse=True)
    def ours(self, monkeypatch):
        monkeypatch.setattr(theirs, "linprog", psvopt.linprog)
        monkeypatch.setattr(scipy.optimize, "linprog", psvopt.linprog)

    def test_integrality_without_highs(self):
        self.method = "highs-ds"
        super().test_integrality_without_highs()

    def test_maxiter(self):
        """SciPy's case allows three iterations, and on the scaled problem HiGHS needs two."""
        answer = psvopt.linprog(*theirs.very_random_gen(), options={"maxiter": 3})
        assert (answer.status, answer.nit, answer.certificate) == (1, 3, None)

    def test_bug_20336(self):
        """SciPy itself expects to fail this one."""
        super().test_bug_20336()


@pytest.mark.parametrize("name", ["mip2", "mip3", "mip4", "mip5", "bug_20584"])
def test_an_integer_case_of_scipys(name, monkeypatch):
    monkeypatch.setattr(theirs, "linprog", psvopt.linprog)
    getattr(theirs.TestLinprogHiGHSMIP(), f"test_{name}")()


@pytest.mark.parametrize("method", ["highs", "highs-ds", "highs-ipm"])
def test_every_field_of_scipys_has_its_value(method):
    arguments = theirs.very_random_gen(1)
    ours, expected = (
        it(*arguments, method=method) for it in (psvopt.linprog, scipy.optimize.linprog)
    )
    assert set(expected) <= set(ours)
    for field in ("x", "fun", "slack", "con", "status", "success"):
        assert ours[field] == pytest.approx(expected[field], abs=1e-8)
    for field in ("ineqlin", "eqlin", "lower", "upper"):
        for part in ("residual", "marginals"):
            assert ours[field][part] == pytest.approx(expected[field][part], abs=1e-8)
    assert "certificate" in str(ours)


@pytest.mark.parametrize("backend", ["auto", "glop"])
@pytest.mark.parametrize(
    ("b_ub", "status", "kind"), [(-1, 2, psvopt.Infeasible), (1, 3, psvopt.Unbounded)]
)
def test_without_an_optimum_there_is_still_a_certificate(b_ub, status, kind, backend):
    answer = psvopt.linprog([0, -1], [[1, 0]], b_ub, backend=backend)
    assert (answer.status, answer.success, answer.x, answer.fun) == (status, False, None, None)
    assert isinstance(answer.certificate, kind)
    assert psvopt.check(answer.problem, answer.certificate)


def test_a_time_limit_is_status_one():
    answer = psvopt.linprog([1, 1], [[-1, -2]], [-3], options={"time_limit": 0})
    assert (answer.status, answer.certificate) == (1, None)


def test_a_rounded_bound_is_remembered():
    assert "1/3" in psvopt.linprog([1], bounds=(Fraction(1, 3), None)).problem.rounded


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"integrality": 2}, "semi-continuous"),
        ({"integrality": 4}, "integrality must be"),
        ({"integrality": [1] * 9}, "integrality has 9"),
        ({"method": "fast"}, "Unknown solver 'fast'"),
        ({"A_eq": [[1, np.nan]], "b_eq": 1}, "A_eq has NaN at row 0, column 1"),
        ({"A_ub": [[1, 1]]}, "b_ub has 0 entries"),
        ({"backend": "nobody"}, "unknown backend"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(psvopt.InputError, match=message):
        psvopt.linprog([1, 1], **arguments)
