"""Which of some distinct points are exact convex combinations of the others."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import differences, without_offsets
from psvopt.proofs.certificates import Infeasible, Optimal
from psvopt.proofs.rows.combinations import convex_weights
from psvopt.reduction.hulls import DEPTH, Hull, one_class, spanning_columns
from psvopt.reduction.settings import Settings
from psvopt.solving.caller import Deadline
from psvopt.solving.proving import prove
from psvopt.solving.rational.simplex import solve_exactly


class _Face(NamedTuple):
    """The other rows on a face that holds some row, and a few that may combine to it."""

    others: Ints
    lead: Ints


def non_vertices(X: Floats, settings: Settings) -> dict[int, Ints]:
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
    hull = Hull(one_class(moved, columns), everything, settings)
    claims = hull.lowest(hull.points, -np.inf)
    for i, (normal, lead) in enumerate(zip(claims.points, claims.supports, strict=True)):
        levels = hull.points @ normal
        face = np.flatnonzero(levels < -1 + DEPTH)
        if i not in face or not levels.min() > -1 - DEPTH / 100:
            face = everything
        others = face[face != i]
        if len(others) > 1 and not _are_independent(hull.points[others] - hull.points[i]):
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
