"""The compiled loops of the model files. `make asan` runs these under a sanitizer."""

import random
import re
import warnings
from decimal import Decimal

import numpy as np
import pytest

from psvopt import InputError, Problem
from psvopt.formats.models import read_model, write_model
from tests.formats.problems import assert_same, assert_same_numbers, random_problem
from tests.formats.test_lp_dialects import GUROBI, PULP, SCIP
from tests.formats.test_mps_reader import FIXED, INTEGER

FORMATS = pytest.mark.parametrize("name", ["a.lp", "a.mps"])
WORDS = (
    "nan inf 1e308 1e-320 1e99999999999999999999 9007199254740993 0 -1 . 2e * $ 'MARKER' 'INTORG' N"
    " FR BV SC RHS RANGES BOUNDS QUADOBJ OBJNAME MAX ENDATA é € 🍞 [ ] ^ ^2 ]/2 : :0 + - <= = -> \\"
    " x[ free st end bin gen bounds {}"
)


@FORMATS
def test_numbers_are_written_with_the_digits_of_repr_and_come_back(tmp_path, name):
    rng, tens = np.random.default_rng(0), 10.0 ** np.arange(-50, 20)
    spread = rng.normal(size=3000) * rng.choice(tens, 3000)
    short = rng.integers(1, 10**6, 1000) / 10.0 ** rng.integers(0, 12, 1000)
    edges = [*tens, *np.nextafter(tens, 0), *2.0 ** np.arange(-160, 64), 5e-324, 1.797e308]
    problem = Problem(np.r_[spread, short, edges], lower=0)
    write_model(problem, tmp_path / name)
    assert_same_numbers(read_model(tmp_path / name), problem)
    words = {word.lstrip("-") for word in (tmp_path / name).read_text().split()}
    assert words >= {repr(abs(it)).removesuffix(".0") for it in np.r_[spread, short].tolist()}


def test_any_numeral_is_read_as_float_reads_it(read):
    rng = random.Random(0)
    numerals = [
        "9007199254740993",
        "1.",
        ".5E+1",
        "0" * 30 + "1",
        "1e-400",
        "0e" + "9" * 20,
    ]
    for _ in range(2000):
        value = rng.random() * 10.0 ** rng.randrange(-70, 70)
        halfway = (Decimal(value) + Decimal(np.nextafter(value, np.inf))) / 2
        numerals += [f"{it:.{rng.randrange(22)}{rng.choice('eef')}}" for it in (value, halfway)]
    terms = " + ".join(f"{numeral} x{k}" for k, numeral in enumerate(numerals))
    assert read(f"min\n {terms}\nend").c.tolist() == list(map(float, numerals))


@pytest.mark.parametrize("letter", ["x", "é", "€", "🍞"])
def test_many_like_names_are_told_apart_in_characters_of_any_width(tmp_path, letter):
    names = [f"{stem}{k}" for k in range(700) for stem in ("x_", letter, f"{letter * 9}ab")]
    A = np.arange(1.0, 2 * len(names) + 1).reshape(2, -1)
    problem = Problem(-A[0], A, 1, variables=names, constraints=[letter, "r"], name="many")
    write_model(problem, tmp_path / "a.mps")
    assert_same(read_model(tmp_path / "a.mps"), problem)


def test_a_named_row_may_follow_many_without_names(read):
    problem = read("min\n x\nst\n" + " x >= 1\n" * 9000 + " c7: x <= 2\nend")
    assert [problem.constraints[k] for k in (5, 6, -1)] == ["c6", "c7_2", "c7"]


def mutated(text, rng):
    pattern = rng.choice([r"(?s).", r"\S+|\s+", r"\S+|\s+", r".*\n|.+"])
    pieces = re.findall(pattern, text) or [""]
    at, word = rng.randrange(len(pieces)), rng.choice([*WORDS.split(), "\n", "\t", "\xa0"])
    pieces[at] = rng.choice(["", pieces[at] * 2, pieces[at] + word, rng.choice(pieces), word, word])
    return "".join(pieces[: at + 1 if rng.random() < 0.1 else None])


def fuzz(texts, path, rng, count):
    """Returns how many of the mutations were read."""
    valid = 0
    for _ in range(count):
        text = rng.choice(texts)
        for _ in range(rng.choice([1, 1, 2, 4])):
            text = mutated(text, rng)
        path.write_text(text, "utf-8")
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                problem = read_model(path, relax=True)
        except InputError as error:
            assert re.search(r", line \d+: |: the file is ", str(error)), text
        else:
            assert np.isfinite(np.r_[problem.c, problem.A.data, problem.offset]).all(), text
            assert len(set(problem.constraints)) == problem.shape[0], text
            valid += 1
    return valid


@FORMATS
def test_a_mutated_file_gives_a_clear_error_or_a_valid_problem(tmp_path, name):
    texts, openings = ([], ["", GUROBI, SCIP, PULP]) if name == "a.lp" else ([FIXED, INTEGER], [""])
    for problem in (random_problem(1, integer=np.arange(10) % 2), random_problem(2, True)):
        write_model(problem, tmp_path / name)
        texts += [opening + (tmp_path / name).read_text() for opening in openings]
    assert 30 < fuzz(texts, tmp_path / name, random.Random(0), 400) < 300
