"""Any proved optimum or infeasibility as a tree with an exact point, as VIPR needs it."""

from dataclasses import replace
from fractions import Fraction

from psvopt._base.rationals import fraction, fractions
from psvopt._base.rounding import require_exact
from psvopt.errors import InputError, UnprovedError
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Certificate, Status, TreeProof, rounded
from psvopt.proofs.integer.trees import Tree
from psvopt.proofs.lp.checking import exact_vectors
from psvopt.solving.caller import Deadline
from psvopt.solving.integer.drafts import Draft
from psvopt.solving.integer.incumbent import Incumbent


def as_exact_tree(problem: Problem, proof: Certificate | TreeProof) -> TreeProof:
    if problem.Q is not None or proof.status == Status.UNBOUNDED:
        raise InputError("VIPR has no form for a QP or an unbounded model: write a .json file")
    require_exact(problem.rounded)
    if proof.status == Status.INFEASIBLE:
        if isinstance(proof, TreeProof):
            return proof
        multipliers = fractions(exact_vectors(problem, proof)[0].exact())
        return TreeProof(proof.status, tree=_one_leaf(problem, [*multipliers]))
    exact = Incumbent(problem, None, Deadline())
    exact.offer(rounded(getattr(proof, "point", proof)).x)
    if exact.point is None:
        raise UnprovedError(
            "this point holds only once rounded numbers move, and VIPR moves none: "
            "solve with exact=True, or write a .json file"
        )
    if isinstance(proof, TreeProof):
        return replace(proof, point=exact.point)
    tree = _one_leaf(problem, [*problem.sign * exact.point.duals, Fraction(-1)])
    return TreeProof(proof.status, exact.point, fraction(exact.objective), tree)


def _one_leaf(problem: Problem, multipliers: list[Fraction]) -> Tree:
    draft = Draft(*problem.shape)
    draft.close(dict(enumerate(multipliers, problem.shape[1])))
    return draft.tree()[0]
