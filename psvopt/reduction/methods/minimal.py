"""The method `minimal`: the first copy of each PSV that is a vertex of its class's hull.

No smaller set of rows has the same version space.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import differences, without_offsets
from psvopt._base.duplicates import first_copies
from psvopt._base.pickles import forward
from psvopt.proofs.certificates import Infeasible, Optimal
from psvopt.proofs.rows.combinations import Combinations, convex_weights
from psvopt.reduction.engine.evidence import HardMarginEvidence
from psvopt.reduction.frames import polyhedron, whitening
from psvopt.reduction.methods.hull import spanning_columns
from psvopt.reduction.methods.psv import NUMERICAL_RANK, psvs_in
from psvopt.reduction.result import Choice
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import Space, space_of
from psvopt.reduction.task import Task
from psvopt.solving.batch import solve_many
from psvopt.solving.caller import Deadline
from psvopt.solving.proving import prove
from psvopt.solving.rational.simplex import solve_exactly

forward(__name__)

_CLEARANCE = 1e-9  # in whitened units: by less, a row is no sure vertex


def choose(task: Task) -> Choice:
    space = space_of(task)
    psvs = psvs_in(space, task)
    if not isinstance(psvs.evidence, HardMarginEvidence):  # no row could be judged
        return psvs
    combinations = _combinations(space, psvs.indices, task.settings)
    kept = np.setdiff1d(psvs.indices, combinations.rows)
    evidence = replace(psvs.evidence, combinations=combinations)
    choice = Choice(kept, psvs.lossless, evidence, np.intersect1d(psvs.undecided, kept), psvs.notes)
    if space.is_factor and psvs.lossless and len(combinations.rows):
        return replace(choice, lossless=False, notes=(*choice.notes, NUMERICAL_RANK))
    return choice


def _combinations(space: Space, psvs: Ints, settings: Settings) -> Combinations:
    X, codes = space.samples.X, space.samples.codes
    first = psvs[first_copies(X[psvs])]  # in separable data, equal rows are of one class
    distinct = np.unique(first)
    found: dict[int, Ints] = {}
    # Rounding on the way to feature space leaves no exact combination but a copy.
    if space.is_exact and not space.is_independent:
        for code in range(len(space.samples.classes)):
            rows = distinct[codes[distinct] == code]
            found |= {rows[i]: rows[s] for i, s in _non_vertices(X[rows], settings).items()}
    supports = np.full((len(distinct), max(map(len, found.values()), default=1)), -1)
    supports[:, 0] = distinct
    for i, support in found.items():
        supports[np.searchsorted(distinct, i), : len(support)] = support
    supports = supports[np.searchsorted(distinct, first)]
    is_needless = supports[:, 0] != psvs
    return Combinations(psvs[is_needless], supports[is_needless])


def _non_vertices(X: Floats, settings: Settings) -> dict[int, Ints]:
    """Each row that is proved to be no vertex, with vertices that combine to it."""
    supports, is_left = {}, np.ones(len(X), bool)

    def search(i: int, lead: Ints) -> None:
        is_left[i] = False
        found = _used(X, i, lead[is_left[lead]])
        found = _support(X, i, np.flatnonzero(is_left), settings) if found is None else found
        if found is None:
            is_left[i] = True
        else:
            supports[i] = found

    for i, lead in _leads(X, settings):
        search(i, lead)
    for i in [i for i, support in supports.items() if not is_left[support].all()]:
        search(i, supports.pop(i))
    return supports


def _leads(X: Floats, settings: Settings) -> Iterator[tuple[int, Ints]]:
    """Each row that may be no vertex, with the rows that probably combine to it.

    Of all combinations, the one of the farthest rows has only vertices: it is the row's simplex
    in the farthest-point Delaunay triangulation. Its weights are the duals of one LP for each row,
    all over the affine functions that lie above ``|x|^2`` at every row.
    """
    moved = without_offsets(X)
    columns = spanning_columns(moved)
    if len(X) <= len(columns) + 1 or not len(columns):
        return
    centre, transform = whitening(moved[:, columns])
    points = (moved[:, columns] - centre) @ transform
    lifted = np.column_stack([points, np.ones(len(X))])
    above = polyhedron(lifted, np.square(points).sum(axis=1))
    found = solve_many(above, lifted, settings.backend, threads=settings.threads)
    for i, (function, lead) in enumerate(zip(found.points, found.supports, strict=True)):
        # At a vertex the function meets the paraboloid, and their slopes differ by a normal.
        edges, normal = points - points[i], 2 * points[i] - function[:-1]
        is_behind = edges @ normal < -_CLEARANCE * np.linalg.norm(normal) * (1 + abs(edges).max(1))
        if np.count_nonzero(is_behind) < len(X) - 1:
            yield i, lead[lead >= 0]


def _support(X: Floats, i: int, among: Ints, settings: Settings) -> Ints | None:
    """Floats lead, and where their answer is not an exact vertex, rational pivots decide."""
    if not len(among):
        return None
    problem = formulations.hull_membership(differences(X[among], X[i]), np.zeros(X.shape[1]))
    proof = prove(problem, settings.backend)[1]
    answer = proof and proof.certificate
    if isinstance(answer, Infeasible):
        return None
    if isinstance(answer, Optimal) and (found := _used(X, i, among[answer.x > 0])) is not None:
        return found
    answer = solve_exactly(formulations.hull_membership(X[among], X[i]), None, None, Deadline())
    return _used(X, i, among[answer.x > 0]) if isinstance(answer, Optimal) else None


def _used(X: Floats, i: int, support: Ints) -> Ints | None:
    """The rows of the support that have weight, if it does combine to row i."""
    weights = convex_weights(X, i, support)
    return None if weights is None else support[weights > 0]
