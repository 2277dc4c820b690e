"""The check of `remove_redundant`'s proofs, against forgeries."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.linalg import block_diag

import psvopt
from benchmarks.families import halfspaces
from psvopt.proofs.redundancy.claims import Implications, Witnesses
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.redundancy.screens import check_region_screen, unscreened_sides
from psvopt.proofs.redundancy.sides import Sides

NONE = np.zeros(0, int)


@pytest.fixture(scope="module")
def kept():
    A, b = halfspaces(5000, 3)
    return psvopt.remove_redundant(psvopt.Problem(np.zeros(3), A, row_upper=b))


def in_steps(proof, **changes):
    steps = [
        it._replace(**{k: f(getattr(it, k)) for k, f in changes.items()}) for it in proof.steps
    ]
    return replace(proof, steps=tuple(steps))


def with_points(proof, change):
    return replace(proof, witnesses=tuple(Witnesses(r, change(x)) for r, x in proof.witnesses))


@pytest.mark.parametrize(
    ("forge", "fault"),
    [
        (lambda p: replace(p, screens=()), "is removed"),
        (lambda p: replace(p, steps=p.steps[1:]), "is removed"),
        (lambda p: replace(p, steps=p.steps[::-1]), "is removed"),
        (lambda p: in_steps(p, multipliers=lambda y: y * (1 - 1e-6)), "is removed"),
        (lambda p: in_steps(p, multipliers=lambda y: y * np.nan), "is removed"),
        (lambda p: in_steps(p, supports=lambda s: s[::-1]), "is removed"),
        (lambda p: with_points(p, lambda x: x * 0), "called needed"),
        (lambda p: with_points(p, lambda x: x * 9), "called needed"),
        (lambda p: with_points(p, lambda x: x * np.nan), "called needed"),
        (lambda p: replace(p, witnesses=()), "is kept, though"),
        (
            lambda p: replace(p, conflict=psvopt.Infeasible(-np.ones(len(p.kept)))),
            "not proved empty",
        ),
    ],
)
def test_a_changed_proof_is_refused(kept, forge, fault):
    assert kept.verify()
    assert fault in replace(kept, _proof=forge(kept._proof)).verify().reason


def test_a_lost_row_is_named(kept):
    verdict = replace(kept, rows=kept.rows[1:]).verify()
    assert verdict.reason == f"row {kept.rows[0]} is removed without a proof"


@pytest.mark.parametrize(
    "forge",
    [
        lambda s: s,
        lambda s: replace(s, duals=s.duals / 1.2),
        lambda s: replace(s, duals=-s.duals),
        lambda s: replace(s, transform=s.transform / 1.2),
        lambda s: replace(s, centre=s.centre + 0.2),
        lambda s: replace(s, centre=s.centre + 1e6),
    ],
)
def test_no_screen_removes_a_facet(kept, forge):
    sides = Sides(kept._given)
    assert kept._proof.screens
    left = kept.rows
    for screen in map(forge, kept._proof.screens):
        if checked := check_region_screen(sides, screen):
            left = unscreened_sides(sides, screen.centre, checked, left)
    assert left.tolist() == kept.rows.tolist()


def step(sides, supports, multipliers):
    return Implications(np.array(sides), np.array(supports), np.array(multipliers))


@pytest.mark.parametrize("one", [1.0, Fraction(1)])
def test_two_copies_cannot_remove_each_other(one):
    problem = psvopt.Problem([0], [[1], [1]], row_upper=1)
    together = (step([0, 1], [[1], [0]], [[one], [one]]),)
    in_turn = step([0], [[1]], [[one]]), step([1], [[0]], [[one]])
    for steps in (together, in_turn):
        assert not RedundancyProof((), NONE, steps).check(problem, NONE)
    assert RedundancyProof((), np.array([0]), in_turn[1:]).check(problem, np.array([0]))


@pytest.mark.parametrize("one", [1.0, Fraction(1)])
def test_a_negative_multiplier_or_a_cut_proves_nothing(one):
    kept = np.array([0])
    opposite = psvopt.Problem([0], [[1], [-1]], row_upper=[1, 5])
    assert not RedundancyProof((), kept, (step([1], [[0]], [[-one]]),)).check(opposite, kept)
    tighter = psvopt.Problem([0], [[1], [1]], row_upper=[1, 0.99999999999])
    assert not RedundancyProof((), kept, (step([1], [[0]], [[one]]),)).check(tighter, kept)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("limit", [1, -50])
def test_a_file_holds_for_that_problem_alone(tmp_path, exact, limit):
    (A, b), path = halfspaces(200 if exact else 2000, 2), tmp_path / "proof.json.gz"
    problem = psvopt.Problem([0, 0], A, row_upper=[limit, *b[1:]], lower=-0.3)
    kept = psvopt.remove_redundant(problem, exact=exact)
    psvopt.write_proof(kept, path)
    assert psvopt.check_proof(problem, path, exact)
    assert "another problem" in psvopt.check_proof(kept.problem, path).reason
    assert "that of a redundancy" in psvopt.check_proof((A, b > 1.5), path).reason
    assert psvopt.check_proof(problem, path, exact=True).proof == "exact"


@pytest.mark.parametrize("unrelated", [0, 30])
@pytest.mark.parametrize("n", [10**4, 10**7, 10**9])
def test_a_row_that_cuts_only_far_out_is_kept(n, unrelated):
    """The second row cuts the first at x = n, whatever rounded rows stand beside them."""
    rng = np.random.default_rng(0)
    A = block_diag([[-n, n + 1], [1 - n, n]], rng.normal(size=(unrelated, 2)))
    limits = np.append([0, 1], rng.uniform(1, 2, unrelated))
    kept = psvopt.remove_redundant(psvopt.Problem(np.zeros(4), A, row_upper=limits, lower=0))
    assert kept.rows[:2].tolist() == [0, 1]
    assert kept.verify().proof in (["exact", "nearby"] if unrelated else ["exact"])


def test_the_two_sides_of_a_rounded_equation_cannot_make_up_another_row():
    problem, kept = psvopt.Problem([0, 0], [[1 / 3, 1 / 7], [1, 0]], [0, -np.inf], [0, 1e5]), [0]
    steps = (step([2], [[0, 1]], [[1e19, 1e19]]),)
    assert not RedundancyProof((), np.array(kept), steps).check(problem, np.array(kept))
