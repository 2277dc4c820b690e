"""The proof for one pair of classes, in floats, at the numerical rank of their rows."""

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import without_offsets
from psvopt.data.class_pairs import ClassPair
from psvopt.data.sampling import first_count, first_rows
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.reduction.engine import affinely_independent, fast
from psvopt.reduction.engine.capacity import require_capacity
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.frames import find_span
from psvopt.reduction.separability import Separator
from psvopt.reduction.settings import Settings


def prove_pair(classes: ClassPair, settings: Settings, separator: Separator) -> PairProof:
    """Raises `NotSeparableError` if the two classes are not separable."""
    X = without_offsets(classes.X)
    sample = first_rows(classes.signs, first_count(X.shape[1]), settings.generator())
    require_capacity(X, sample, settings.backend)
    span, sample = find_span(X, sample)
    ledger = Ledger(Pair.of(X, classes.signs, span.columns), span, settings)
    if settings.algorithm == "paper" or not len(span.columns):
        separator.require()
    if settings.algorithm == "paper":
        kept = _algorithm_one(ledger)
    elif (independent := affinely_independent.keep_all(ledger)) is not None:
        kept = independent
    else:
        kept = fast.sift(ledger, sample, separator)
    if ledger.normals:
        separator.offer(_mean_hyperplane(classes, ledger, kept))
    if separator.hyperplane is None:
        separator.require(np.union1d(kept, sample))
    return ledger.proof(kept, separator.require())


def _algorithm_one(ledger: Ledger) -> Ints:
    """To the letter: LP (18) for each row, against the rows not yet dropped."""
    listed = np.ones(len(ledger.pair.X), bool)
    for i in range(len(listed)):
        listed[i] = not ledger.decide(i, np.flatnonzero(listed))
        ledger.settings.progress(i + 1, len(listed))
    return np.flatnonzero(listed)


def _mean_hyperplane(classes: ClassPair, ledger: Ledger, kept: Ints) -> Floats:
    """Each PSV's normal separates the classes, and so does their mean."""
    w = np.zeros(classes.X.shape[1])
    w[ledger.span.columns] = np.mean(list(ledger.normals.values()), axis=0)
    levels, is_positive = classes.X[kept] @ w, classes.signs[kept] > 0
    lowest = np.min(levels, where=is_positive, initial=np.inf)
    return np.append(w, -(lowest + np.max(levels, where=~is_positive, initial=-np.inf)) / 2)
