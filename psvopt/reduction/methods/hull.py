"""The method `hull`: Algorithm 2, which drops the interior of each class's convex hull.

Interior rows are discardable only if the data is separable (Cor. 10). The proof of `psv` shows
that, and is the proof of every drop as well: a row that it keeps is never dropped here.
"""

from dataclasses import replace

import numpy as np

from psvopt._base.decimals import without_offsets
from psvopt._base.pickles import forward
from psvopt.reduction.engine.evidence import HardMarginEvidence
from psvopt.reduction.hulls import boundary, spanning_columns
from psvopt.reduction.methods.psv import psvs_in
from psvopt.reduction.result import Choice
from psvopt.reduction.spaces import space_of
from psvopt.reduction.task import Task

forward(__name__)


def choose(task: Task) -> Choice:
    space = space_of(task)
    psvs = psvs_in(space, task)
    if len(psvs.indices) == len(space.samples.X):
        return psvs
    assert isinstance(psvs.evidence, HardMarginEvidence)
    X = without_offsets(space.samples.X)
    columns, kept = spanning_columns(X), psvs.indices
    for code in range(len(space.samples.classes)):
        rows = np.flatnonzero(space.samples.codes == code)
        kept = np.union1d(kept, rows[boundary(X[np.ix_(rows, columns)], task.settings)])
    choice = replace(psvs, indices=kept, evidence=replace(psvs.evidence, boundary=kept))
    return replace(choice, lossless=True, notes=()) if len(kept) == len(X) else choice
