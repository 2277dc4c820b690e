"""Leaves in rationals, for where floats fail: at a tie, or where a variable has no bound."""

from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse

from psvopt._base.arrays import Floats, Ints
from psvopt._base.rationals import fraction, fractions, rationals
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Infeasible, Optimal, Refusal
from psvopt.proofs.lp.checking import exact_objective, exact_vectors
from psvopt.proofs.lp.theorems import Theorem
from psvopt.solving.caller import Deadline
from psvopt.solving.integer.drafts import Draft
from psvopt.solving.integer.root import Root
from psvopt.solving.proving import prove


class Solved(NamedTuple):
    """The node is empty if it has no bound."""

    multipliers: dict[int, Fraction]
    bound: fmpq | None = None
    x: Any = None


def solved(
    root: Root, bounds: Floats, costs: Floats, cutoff: float, deadline: Deadline
) -> Solved | None:
    """The problem's rows, its objective and the cuts. None if unbounded, or not proved."""
    problem, cuts = root.problem, np.flatnonzero(root.lines > root.log.objective)
    parts = sparse.csr_array(problem.A), sparse.csr_array(root.cost[None]), root.A[cuts - root.n]
    node = Problem(
        costs,
        sparse.vstack(parts, format="csr"),
        np.concatenate([problem.row_lower, [-np.inf], root.lower[cuts]]),
        np.concatenate([problem.row_upper, [cutoff], root.upper[cuts]]),
        # A derived bound is a hair from a vertex, which would cost pivots in rationals.
        *np.where(problem.integer, bounds, [problem.lower, problem.upper]),
    )
    lines = np.append(np.arange(root.n, root.log.objective + 1), root.lines[cuts])
    proof = prove(node, "auto", deadline.remaining(), exact=True)[1]
    found = proof and proof.certificate
    if isinstance(found, Optimal):
        bound = exact_objective(node, exact_vectors(node, found)[0])
        return Solved(_by_line(lines, found.duals), bound, found.x)
    return Solved(_by_line(lines, found.multipliers)) if isinstance(found, Infeasible) else None


def completed(root: Root, bounds: Floats, y: Floats, cutoff: float) -> dict[int, Fraction] | None:
    """Multipliers for the last relaxation's rows, and the objective if the cutoff is finite."""
    used = root.kept[root.kept >= root.n][y != 0]
    A = sparse.vstack([root.A[used - root.n], sparse.csr_array(root.cost[None])], format="csr")
    sides = np.append(root.lower[used], -np.inf), np.append(root.upper[used], cutoff)
    claim = Infeasible(np.append(y[y != 0], -float(cutoff < np.inf)))
    try:
        theorem = Theorem.of(Problem(root.cost, A, *sides, *bounds), claim, None).completed()[0]
    except Refusal:
        return None
    lines = np.append(root.lines[used], root.log.objective)
    return _by_line(lines, fractions(theorem.vectors[0].exact()))


def refute_by_divisor(root: Root, draft: Draft, deadline: Deadline) -> bool:
    """Close the root by a row like ``2x - 2y = 1``, on which branching would never end."""
    A, n, log = root.A, root.n, draft.log
    is_open = np.isinf(root.upper - root.lower)
    rows = (abs(A) @ is_open[:n] > 0) & (abs(A) @ ~root.integer == 0) & ~is_open[n:]
    for i in np.flatnonzero(rows):
        if deadline.passed():
            break
        row = A[[i]].sorted_indices()
        entries = rationals(row.data)
        divisor = reduce(fmpq.gcd, entries, fmpq(0))
        low, high = rationals(np.array([root.lower[n + i], root.upper[n + i]])) / divisor
        if low.ceil() > high and max(abs(high), *abs(entries / divisor)) < 2**52:
            for j, entry in zip(row.indices, entries / divisor, strict=True):
                log.forms.push(j, float(entry))
            line, unit = log.objective + 1 + log.forms.close(), fraction(divisor)
            log.branch(line, 1, float(high.floor()))
            for sign in (1, -1):
                draft.close({int(root.lines[n + i]): Fraction(sign), line: -sign * unit})
            return True
    return False


def _by_line(lines: Ints, multipliers: Any) -> dict[int, Fraction]:
    sums: dict[int, Fraction] = {}
    for line, y in zip(lines.tolist(), multipliers, strict=True):
        if y:
            sums[line] = sums.get(line, 0) + y
    return sums
