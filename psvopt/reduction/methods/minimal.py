"""The method `minimal`: the first copy of each PSV that is a vertex of its class's hull.

No smaller set of rows has the same version space.
"""

from dataclasses import replace

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.duplicates import first_copies
from psvopt._base.pickles import forward
from psvopt.proofs.rows.combinations import Combinations
from psvopt.reduction.evidence.hard_margin import HardMarginEvidence
from psvopt.reduction.methods.psv import NUMERICAL_RANK, psvs_in
from psvopt.reduction.result import Choice
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import Space, space_of
from psvopt.reduction.task import Task
from psvopt.reduction.vertices import non_vertices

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
            found |= {rows[i]: rows[s] for i, s in non_vertices(X[rows], settings).items()}
    supports = np.full((len(distinct), max(map(len, found.values()), default=1)), -1)
    supports[:, 0] = distinct
    for i, support in found.items():
        supports[np.searchsorted(distinct, i), : len(support)] = support
    supports = supports[np.searchsorted(distinct, first)]
    is_needless = supports[:, 0] != psvs
    return Combinations(psvs[is_needless], supports[is_needless])
