"""The method `minimal`: the first copy of each PSV that is a vertex of its class's hull.

No smaller set of rows has the same version space.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import differences, without_offsets
from psvopt._base.duplicates import first_copies
from psvopt._base.pickles import forward
from psvopt.proofs.certificates import Infeasible, Optimal
from psvopt.proofs.rows.combinations import Combinations, convex_weights
from psvopt.reduction.engine.evidence import HardMarginEvidence
from psvopt.reduction.methods.hull import DEPTH, polar_of, spanning_columns
from psvopt.reduction.methods.psv import NUMERICAL_RANK, psvs_in
from psvopt.reduction.redundancy.region import Region
from psvopt.reduction.result import Choice
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import Space, space_of
from psvopt.reduction.task import Task
from psvopt.solving.caller import Deadline
from psvopt.solving.proving import prove
from psvopt.solving.rational.simplex import solve_exactly

forward(__name__)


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


class _Face(NamedTuple):
    """The other rows on a face that holds some row, and a few that may combine to it."""

    others: Ints
    lead: Ints


def _non_vertices(X: Floats, settings: Settings) -> dict[int, Ints]:
    """Each row that is proved to be no vertex, with vertices that combine to it."""
    faces, supports, is_left = dict(_crowded_faces(X, settings)), {}, np.ones(len(X), bool)

    def search(i: int, lead: Ints) -> Ints | None:
        found = _used(X, i, lead[is_left[lead] & (lead != i)])
        others = faces[i].others
        return _support(X, i, others[is_left[others]], settings) if found is None else found

    for i, face in faces.items():
        if (support := search(i, face.lead)) is not None:
            supports[i], is_left[i] = support, False
    for i in [i for i, support in supports.items() if not is_left[support].all()]:
        support = search(i, supports.pop(i))
        if support is None:
            support = _support(X, i, np.flatnonzero(is_left), settings)
        if support is not None:
            supports[i] = support
    return supports


def _crowded_faces(X: Floats, settings: Settings) -> Iterator[tuple[int, _Face]]:
    """Each row that may be no vertex."""
    everything = np.arange(len(X))
    if len(X) < 3:
        return
    moved = without_offsets(X)
    columns = spanning_columns(moved)
    if len(X) <= len(columns) + 1 or not len(columns):
        return
    polar = polar_of(moved[:, columns], everything)
    points = polar.block(everything)
    found = Region(polar, everything, np.zeros(len(columns)), settings).maximise(points)
    for i, (normal, lead) in enumerate(zip(found.points, found.supports, strict=True)):
        levels = points @ normal
        face = np.flatnonzero(levels > 1 - DEPTH)
        if i not in face or not levels.max() < 1 + DEPTH / 100:
            face = everything
        others = face[face != i]
        if len(others) > 1 and not _are_independent(points[others] - points[i]):
            yield i, _Face(others, lead[lead >= 0])


def _are_independent(edges: Floats) -> bool:
    sizes = np.linalg.svd(edges, compute_uv=False)
    return len(edges) == len(sizes) and bool(sizes[-1] > DEPTH * max(sizes[0], 1))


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
