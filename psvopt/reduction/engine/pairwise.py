"""The proof for one pair of classes, in floats."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import without_offsets
from psvopt.data.class_pairs import ClassPair, first_count, first_rows
from psvopt.proofs.rows.hyperplanes import unseparated
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.reduction.engine import affinely_independent as simplices
from psvopt.reduction.engine import fast, paper
from psvopt.reduction.engine.capacity import require_capacity
from psvopt.reduction.engine.ledger import Ledger
from psvopt.reduction.frames import find_span
from psvopt.reduction.separability import Clash, not_separable, separate
from psvopt.reduction.settings import Settings


def prove_pair(classes: ClassPair, settings: Settings) -> PairProof:
    """Raises `NotSeparableError` if the two classes are not separable."""
    found: list[NDArray[Any]] = []

    def separator(start: Ints | None = None) -> NDArray[Any]:
        if not found:
            outcome = separate(classes.X, classes.signs, settings, start)
            if isinstance(outcome, Clash):
                raise not_separable(classes, outcome)
            found.append(outcome)
        return found[0]

    X = without_offsets(classes.X)
    sample = first_rows(classes.signs, first_count(X.shape[1]), settings.generator())
    require_capacity(X, sample, settings.backend)
    span, sample = find_span(X, sample)
    if settings.algorithm == "paper" or not len(span.columns):
        separator()
    ledger = Ledger(Pair.of(X, classes.signs, span.columns), span, settings)
    kept = paper.sift(ledger) if settings.algorithm == "paper" else simplices.keep_all(ledger)
    if kept is None:
        kept = fast.sift(ledger, sample, separator)
    if not found and ledger.normals:
        guess = _mean_hyperplane(classes, ledger, kept)
        if not len(unseparated(classes.X, classes.signs, guess, settings.threads)):
            found.append(guess)
    return ledger.proof(kept, separator(np.union1d(kept, sample)))


def _mean_hyperplane(classes: ClassPair, ledger: Ledger, kept: Ints) -> Floats:
    """Each PSV's normal separates the classes, and so does their mean."""
    w = np.zeros(classes.X.shape[1])
    w[ledger.span.columns] = np.mean(list(ledger.normals.values()), axis=0)
    levels, is_positive = classes.X[kept] @ w, classes.signs[kept] > 0
    lowest = np.min(levels, where=is_positive, initial=np.inf)
    return np.append(w, -(lowest + np.max(levels, where=~is_positive, initial=-np.inf)) / 2)
