"""The verdicts on one pair of classes. A verdict enters only through its check."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.duplicates import distinct
from psvopt.backends import Backend, Claim
from psvopt.modeling.problem import Problem
from psvopt.proofs.rows.drops import DropChecker
from psvopt.proofs.rows.hyperplanes import check_keeps
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.screens import Screen
from psvopt.proofs.rows.spans import Span, typical_sizes
from psvopt.reduction.settings import Settings
from psvopt.solving.caller import Caller, Deadline
from psvopt.solving.proving import prove

_ROUNDED_ZERO = 1e-11  # of a normal's largest entry


class Ledger:
    def __init__(self, pair: Pair, span: Span, settings: Settings) -> None:
        self.pair, self.span, self.settings = pair, span, settings
        self.screens: list[Screen] = []
        self.normals: dict[int, Floats] = {}
        self._checker = DropChecker(pair, settings.threads)
        self._copies: list[Ints] = [np.zeros((2, 0), np.int64)]
        self._width = len(pair.columns) + 1
        self._dropped: list[Ints] = [np.zeros(0, np.int64)]
        self._supports = [np.zeros((0, self._width), np.int32)]

    def without_copies(self, rows: Ints) -> Ints:
        """Set aside each row that repeats an earlier one, whose verdict it will share."""
        firsts, copies = distinct(self.pair.features(rows), self.pair.signs[rows])
        originals = rows[firsts[copies]]
        self._copies.append(np.stack([rows, originals])[:, rows != originals])
        return rows[firsts]

    def drop(self, rows: Ints, supports: Ints) -> Mask:
        """Record the rows that their supports prove discardable, and say which those are."""
        padded = np.full((len(rows), self._width), -1, np.int32)
        padded[:, : supports.shape[1]] = supports
        proved, weights = self._checker.check(rows, padded)
        self._dropped.append(rows[proved])
        self._supports.append(np.where(weights > 0, padded, -1)[proved])
        return proved

    def keep(self, rows: Ints, normals: Floats, among: Ints) -> Mask:
        """Record the rows that their normals prove to be PSVs, and say which those are."""
        proved = check_keeps(self.pair, rows, normals, among, self.settings.threads)
        if not proved.all():  # an entry that should be zero breaks a tie however small it is
            features = self.pair.features(among)
            sizes = abs(normals) * typical_sizes(features - features[0])
            is_zero = (sizes < _ROUNDED_ZERO * sizes.max(axis=1, keepdims=True)) & ~proved[:, None]
            normals = np.where(is_zero, 0.0, normals)
            proved[~proved] = check_keeps(self.pair, rows[~proved], normals[~proved], among)
        self.normals.update(zip(rows[proved].tolist(), normals[proved], strict=True))
        return proved

    def decide(self, i: int, among: Ints) -> bool:
        """Solve (18) for one of the rows `among`, which are in order. True if it is dropped."""
        pair, row, position = self.pair, np.array([i]), int(np.searchsorted(among, i))
        problem = formulations.discardability(pair.features(among), pair.signs[among], position)
        for answer in _answers(problem, self.settings.backend):
            if answer.ray is not None:
                if self.keep(row, pair.signs[i] * answer.ray[None, :-1], among)[0]:
                    break
            elif answer.duals is not None:
                support = np.flatnonzero(answer.duals)
                if len(support) > self._width:
                    support = support[_basic(problem.A[support])][: self._width]
                if self.drop(row, np.delete(among, position)[None, support])[0]:
                    return True
        return False

    def proof(self, kept: Ints, separator: NDArray[np.float64]) -> PairProof:
        is_psv = np.array([i in self.normals for i in kept.tolist()], bool)
        normals = np.array([self.normals[i] for i in kept[is_psv].tolist()])
        return PairProof(
            separator,
            self.span,
            kept[is_psv],
            normals.reshape(-1, self._width - 1),
            kept[~is_psv],
            np.concatenate(self._dropped),
            np.concatenate(self._supports),
            tuple(self.screens),
        ).with_copies(*np.hstack(self._copies))


def _answers(problem: Problem, backend: Backend) -> Iterator[Claim]:
    """The backend's word serves as a rule, since a verdict has its own check."""
    yield Caller(backend, Deadline()).ask(problem)
    if proof := prove(problem, backend)[1]:
        yield Claim(proof.certificate.status, **vars(proof.certificate))


def _basic(rows: Floats) -> Mask:
    """Independent rows of (18) that still balance its objective, from an interior dual's many."""
    from scipy.optimize import nnls  # slow to import, and seldom needed

    units = np.maximum(abs(rows).max(axis=0), 1e-300)
    try:
        used: Mask = nnls((rows / units).T, np.eye(len(units))[-1])[0] > 0
    except RuntimeError:
        return np.zeros(len(rows), bool)
    return used
