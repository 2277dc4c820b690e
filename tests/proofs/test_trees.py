"""The checker of trees, and their files."""

import json
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import psvopt
from psvopt import Problem, Status, TreeProof
from psvopt.cli.main import main
from psvopt.proofs.integer.trees import Tree
from tests import vipr
from tests.integers import knapsacks

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture(scope="module")
def solved():
    return psvopt.solve(knapsacks(2, 18, 2))


def with_tree(result, **changes):
    tree = replace(result.certificate.tree, **changes)
    return psvopt.check(result.problem, replace(result.certificate, tree=tree))


def by_hand(problem, steps, multipliers, forms=(), bound=None):
    signs, indices, values = np.transpose(steps)
    forms = sparse.csr_array(np.reshape(forms, (-1, problem.shape[1])), dtype=float)
    matrix = sparse.csr_array(np.array(multipliers, float))
    tree = Tree(signs.astype(np.int8), indices.astype(np.int32), values + 0.0, forms, matrix)
    if bound is None:
        return psvopt.check(problem, TreeProof(Status.INFEASIBLE, tree=tree))
    point = psvopt.Optimal(problem.upper, [float(not problem.integer[0])])
    return psvopt.check(problem, TreeProof(Status.FEASIBLE, point, Fraction(bound), tree))


def test_only_a_whole_line_at_a_whole_value_is_split():
    def check(integer, value, entry=1):
        problem = Problem([0, 0], [[2, 0]], 1, 1, integer=[integer, True])
        leaves = [[0, 0, 1, 0, -2 / entry], [0, 0, -1, 0, 2 / entry]]
        return by_hand(problem, [(1, 4, value), (0, 0, 0), (0, 1, 0)], leaves, [entry, 0])

    assert check(True, 0)
    assert not check(False, 0)
    assert not check(True, 0.25)
    assert not check(True, 0, 0.5)


@pytest.mark.parametrize(
    ("cost", "bound", "holds"), [(2, 4, True), (2, 4.001, False), (0.3, "0.6", True)]
)
def test_a_whole_objective_is_rounded_to_its_step(cost, bound, holds):
    problem = Problem([cost], [[2]], 3, upper=5, lower=0, integer=True)
    assert bool(by_hand(problem, [(0, 0, 0)], [[0, cost / 2, -1]], bound=bound)) == holds


@pytest.mark.parametrize(("bound", "holds"), [("0.3", True), ("0.30000000000000000001", False)])
def test_a_tie_is_settled_in_rationals(bound, holds):
    problem = Problem([1, 0], [[1, 0]], 0.3, None, [-np.inf, 0], [0.3, 1], integer=[0, 1])
    assert bool(by_hand(problem, [(0, 0, 0)], [[0, 0, 1, -1]], bound=bound)) == holds


@pytest.mark.parametrize("scale", [1, 1e-320, 1e300])
def test_rounding_and_overflow_prove_nothing(scale):
    problem = Problem([0, 0], [[0.1, 0.7]], 0.8, None, 0, 1, integer=True)  # in floats, 0.7999...
    assert not by_hand(problem, [(0, 0, 0)], [[0, 0, scale, 0]])
    assert by_hand(replace(problem, row_lower=0.8000000000000002), [(0, 0, 0)], [[0, 0, scale, 0]])


def test_a_leftover_on_a_variable_without_a_bound_proves_nothing():
    problem = Problem([0], [[1], [1]], [2, -np.inf], [np.inf, 1], integer=True)
    assert by_hand(problem, [(0, 0, 0)], [[0, 1, -1, 0]])
    assert "infinite" in by_hand(problem, [(0, 0, 0)], [[0, 1 + 2e-16, -1, 0]]).reason


def test_a_form_names_no_variable_twice(solved):
    """Their rounding would not be counted."""
    forms = solved.certificate.tree.forms.copy()
    forms.indices[1] = forms.indices[0]
    assert "once each" in with_tree(solved, forms=forms).reason


def test_arrays_of_another_make_are_refused(solved):
    tree = solved.certificate.tree
    hollow = sparse.csr_array(tree.multipliers.shape)
    hollow.indptr[1] = 10**9
    for multipliers in (hollow, tree.multipliers.tocsc(), tree.multipliers.astype("f4"), None):
        assert not with_tree(solved, multipliers=multipliers)
    for signs in (np.where(tree.signs < 0, np.int8(-128), tree.signs), tree.signs.tolist()):
        assert not with_tree(solved, signs=signs)
    assert not with_tree(solved, fractions=({0: 0.5},))


def test_both_bounds_of_an_integer_count():
    problem = Problem([1], lower=3.0000000000000004, upper=1, integer=True)
    assert not psvopt.check(problem, TreeProof(Status.FEASIBLE, psvopt.Optimal([3], [])))


def test_a_tree_without_one_of_its_steps_is_refused(solved):
    tree = solved.certificate.tree
    assert with_tree(solved) and tree.forms.shape[0] and len(tree.signs) > 50
    for step in range(0, len(tree.signs), 7):
        shorter = {it: np.delete(getattr(tree, it), step) for it in ("signs", "indices", "values")}
        assert "cover" in with_tree(solved, **shorter).reason


def test_a_damaged_leaf_branch_or_multiplier_is_refused(solved):
    tree = solved.certificate.tree
    leaves, branches = np.flatnonzero(tree.signs == 0), np.flatnonzero(tree.signs)
    for step in leaves[::9]:
        multipliers, leaf = tree.multipliers.copy(), tree.indices[step]
        multipliers.data[slice(*multipliers.indptr[leaf : leaf + 2])] *= -1
        assert "leaf at step" in with_tree(solved, multipliers=multipliers).reason
    for step in branches[tree.signs[branches + 1] == 0][::9]:
        values = tree.values.copy()
        values[step] += tree.signs[step] * 1e3
        assert not with_tree(solved, values=values)
    for index in (-1, 2**30):
        assert "there is not" in with_tree(solved, indices=np.full_like(tree.indices, index)).reason
    assert not with_tree(solved, values=tree.values * np.nan)
    assert not with_tree(solved, forms=tree.forms[:, 1:])


def test_no_tree_passes_for_a_point_that_is_not_the_best(solved):
    worse = solved.x * (np.arange(18) != solved.x.argmax())
    point, value = psvopt.Optimal(worse, np.zeros(2)), solved.problem.objective(worse)
    proof = replace(solved.certificate, point=point)
    assert "misses the objective" in psvopt.check(solved.problem, proof).reason
    assert "leaf" in psvopt.check(solved.problem, replace(proof, bound=Fraction(value))).reason
    assert psvopt.check(solved.problem, replace(proof, status=Status.FEASIBLE))
    assert not psvopt.check(solved.problem, replace(proof, status=Status.INFEASIBLE))
    assert not psvopt.check(solved.problem.relaxed(), solved.certificate)


@pytest.mark.parametrize("x", [0.5, -1, 1])
def test_the_point_must_be_whole_and_feasible(solved, x):
    point = psvopt.Optimal(np.full(18, x), np.zeros(2))
    assert not psvopt.check(solved.problem, TreeProof(Status.FEASIBLE, point))


def test_the_stored_proof_holds(capsys):
    assert main(["check", str(STORED / "integer.mps"), str(STORED / "proof-v1-tree.json")]) == 0
    assert "optimal, and no point beats" in capsys.readouterr().out


def said_of(problem, folder, capsys, edit=dict):
    model, path = folder / "model.mps", folder / "proof.json"
    psvopt.write_mps(problem, model)
    psvopt.write_proof(psvopt.solve(problem, exact=True), path)
    path.write_text(json.dumps(edit(json.loads(path.read_text()))))
    assert main(["check", str(model), str(path), "--exact"]) == 0
    return capsys.readouterr().out.removeprefix("The proof holds exactly: the model is ").strip()


@pytest.mark.parametrize("integer", [False, True])
def test_a_bound_that_was_not_checked_is_not_printed(integer, tmp_path, capsys):
    def forged(content):
        content.pop("tree", None)
        return content | {"bound": "1000000", "duals": ["1/2"]}

    problem = Problem([1], [[2]], row_lower=4, lower=0, upper=9, integer=integer)
    assert said_of(problem, tmp_path, capsys, forged) == "optimal."


@pytest.mark.parametrize(("maximize", "last"), [(False, 6), (True, 7)])
def test_a_printed_bound_is_rounded_outwards(maximize, last, tmp_path, capsys):
    problem = Problem([1, 0], [[3, 0]], 2, 2, 0, 1, maximize=maximize, integer=[0, 1])
    assert (
        said_of(problem, tmp_path, capsys) == f"optimal, and no point beats 0.66666666666666{last}."
    )


@pytest.mark.parametrize("junk", [None, "1", -1, 0.5, [], {}, [[1]], [10**30]])
def test_a_damaged_file_never_passes(tmp_path, junk):
    problem, path = psvopt.read_mps(STORED / "integer.mps"), tmp_path / "proof.json"
    for keys in (["signs"], ["indices"], ["values"], ["forms", "starts"], ["multipliers", "lines"]):
        content = json.loads((STORED / "proof-v1-tree.json").read_text())
        part = content["tree"] if len(keys) == 1 else content["tree"][keys[0]]
        part[keys[-1]] = junk
        path.write_text(json.dumps(content))
        try:
            assert not psvopt.check_proof(problem, path)
        except psvopt.InputError as error:
            assert keys[-1] in str(error)


def test_a_proof_of_the_relaxation_is_of_another_problem(solved, tmp_path):
    psvopt.write_proof(psvopt.solve(solved.problem.relaxed()), tmp_path / "proof.json")
    assert "another problem" in psvopt.check_proof(solved.problem, tmp_path / "proof.json").reason


def test_vipr_has_the_cuts_and_the_branches(solved, tmp_path):
    psvopt.write_proof(solved, path := tmp_path / "proof.vipr")
    text = path.read_text()
    assert vipr.verify(text) == (-solved.objective, -solved.objective)
    with pytest.raises(AssertionError):
        vipr.verify(text.replace("{ uns", "{ uns 0 0 0 0 } -1 C G 0 0 { uns", 1))


def test_vipr_for_an_lp(tmp_path):
    path = tmp_path / "proof.vipr"
    psvopt.write_proof(psvopt.solve(Problem([1], [[3]], None, 1, maximize=True)), path)
    assert vipr.verify(path.read_text()) == (Fraction(-1, 3),) * 2
    psvopt.write_proof(psvopt.solve(Problem([1], [[3]], 1, upper=0)), path)
    assert vipr.verify(path.read_text()) == "infeas"
    with pytest.raises(psvopt.InputError, match="unbounded"):
        psvopt.write_proof(psvopt.solve(Problem([1])), path)
