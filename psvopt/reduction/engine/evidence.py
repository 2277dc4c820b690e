"""The evidence of `psv`, `minimal` and `hull`: a proof of each row's verdict."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt import formulations
from psvopt._base.arrays import Floats, Ints
from psvopt._base.decimals import differences, without_offsets
from psvopt._base.pickles import forward
from psvopt._base.rationals import fractions, rationals
from psvopt.data.class_pairs import ClassPair, class_pair
from psvopt.data.samples import Samples
from psvopt.errors import InputError, UnprovedError
from psvopt.formats.proof_files import encode_reduction
from psvopt.proofs.certificates import (
    Certificate,
    Optimal,
    Status,
    Unbounded,
    Verdict,
    rounded,
    vectors_of,
)
from psvopt.proofs.lp.checking import check
from psvopt.proofs.rows.combinations import Combinations, check_every_row_kept, convex_weights
from psvopt.proofs.rows.drops import DropChecker
from psvopt.proofs.rows.exact import ExactPair
from psvopt.proofs.rows.pair import Pair
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.reductions import PairProofs, ReductionProof, in_any_pair
from psvopt.reduction.engine.exact import in_rationals
from psvopt.reduction.engine.fast import VersionSpace
from psvopt.reduction.result import Evidence, Explanation, rivals_of
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import Space
from psvopt.reduction.task import Task
from psvopt.solving.proving import prove

forward(__name__)

_MAX_ROWS_FOR_A_RAY = 2000


@dataclass(frozen=True)
class HardMarginEvidence(Evidence):
    """`samples` are the rows in feature space. Without `proofs`, all are PSVs by theorem.

    A kernel's certificates are those of (24) on the monomials, or of (25) on the Gram matrix.
    """

    samples: Samples
    proofs: PairProofs
    settings: Settings
    space: Space | None = None  # and the task, unless the kernel is linear
    task: Task | None = None
    lossless: bool = True
    combinations: Combinations | None = None  # minimal: the PSVs that kept rows cover
    boundary: Ints | None = None  # hull: the rows that it keeps, needed or not

    @cached_property
    def kept(self) -> Ints:
        """The rows that `psv` keeps."""
        if not self.proofs:
            return np.arange(len(self.samples.X))
        return in_any_pair(self.samples, self.proofs, "kept")

    @property
    def undecided(self) -> Ints:
        unproved = in_any_pair(self.samples, self.proofs, "undecided")
        if len(self.proofs) == 1:  # no other pair can have proved them
            return unproved
        return np.setdiff1d(unproved, in_any_pair(self.samples, self.proofs, "psvs"))

    @property
    def proof(self) -> ReductionProof:
        """Without its rows. An empty list of combinations allows needless rows to be kept."""
        none = None if self.boundary is None else Combinations(self.kept[:0], self.kept[:0, None])
        monomials = self.space.monomials if self.space else None
        is_numerical = self._is_gram or not self.lossless
        return ReductionProof(self.proofs, self.combinations or none, monomials, is_numerical)

    @property
    def _is_gram(self) -> bool:
        return bool(self.space and self.space.is_factor)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if exact and self._is_gram:
            return Verdict(False, "there is no exact proof: the rank is numerical")
        proof = self.proof
        if not self.proofs:
            return check_every_row_kept(self.samples, kept, proof.combinations)
        samples = self.task.samples if self.task and proof.monomials else self.samples
        return proof.check(samples, kept, exact, self.settings.threads, in_rationals)

    def stored(self, kept: Ints) -> dict[str, Any]:
        if not self.proofs:
            raise InputError("there is no proof to write: every row is a PSV by theorem")
        if self.space and (self.space.monomials is None or not self.lossless):
            raise UnprovedError("there is no proof to write: it would rest on a numerical rank")
        return encode_reduction(self.samples, self.proof, kept)

    def explain(self, i: int, other: Any) -> Explanation:
        found = self._by_proof(i, other) if self.proofs else self._by_theorem(i, other)
        if self.combinations and i in self.combinations.rows:
            return self._by_combination(i, self.combinations, found.other_class)
        if self.boundary is None or found.kept:
            return found
        if i in self.boundary:
            reason = f"it is on the boundary of its class's hull, although {found.reason}"
            return replace(found, kept=True, reason=reason)
        return replace(found, reason=f"it is inside its class's hull, so {found.reason}")

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        if self.space:
            raise InputError(
                "there is no witness: it would lie in feature space, so only the linear kernel "
                "has one"
            )
        if self.combinations and i in self.combinations.rows:
            raise InputError(f"row {i} has no witness: it is a combination of kept rows")
        classes, proof, position, rival = self._pair_for(i, other)
        if position not in proof.psvs:
            state = "undecided" if position in proof.undecided else "discardable"
            raise InputError(f"row {i} has no witness: against class {rival!r} it is {state}")
        ray = vectors_of(rounded(_ray_of(classes, proof, position)))["ray"]
        normal, gap = np.split(ray / abs(ray[:-1]).max(), [-1])
        return classes.X[position] - gap * normal / (normal @ normal), rival  # (30)

    def _pair_for(self, i: int, other: Any) -> tuple[ClassPair, PairProof, int, Any]:
        """The pair with the class `other`, or else the one that has the most to say of row i."""
        own, found = int(self.samples.codes[i]), []
        for rival in rivals_of(self.samples, i, other):
            classes = class_pair(self.samples, (own, rival))
            position = int(np.searchsorted(classes.numbers, i))
            found.append(
                (classes, self.proofs[classes.codes], position, self.samples.classes[rival])
            )
        return max(found, key=lambda it: (it[2] in it[1].psvs, it[2] in it[1].undecided))

    def _by_proof(self, i: int, other: Any) -> Explanation:
        classes, proof, position, rival = self._pair_for(i, other)
        is_kept = i in self.kept
        if position in proof.undecided:
            reason = f"no proof was found either way against class {rival!r}, so it is undecided"
            return Explanation(i, is_kept, None, reason, rival)
        found = _certificate_of(classes, proof, position, self.settings)
        certificate = self._for_gram(found, classes, position) if self._is_gram else found
        if position in proof.psvs:
            reason = (
                "it is a potential support vector, since a hyperplane through it has all of its "
                f"class on one side and all of class {rival!r} strictly on the other"
            )
            return Explanation(i, True, certificate, reason, rival)
        rows = proof.supports[proof.dropped == position]
        if isinstance(found, Optimal):
            rows = np.delete(np.arange(len(classes.X)), position)[found.duals != 0]
        reason = (
            f"it lies behind other rows, seen from class {rival!r}. The following rows, of either "
            "class, show that: any hyperplane that separates them is nearer to one of its "
            "classmates among them than to it"
        )
        if is_kept:
            reason = f"another class needs it, although {reason}"
        return Explanation(i, is_kept, certificate, reason, rival, classes.numbers[rows[rows >= 0]])

    def _by_theorem(self, i: int, other: Any) -> Explanation:
        """With a ray of (25), if floats can hold one."""
        rival, ray = rivals_of(self.samples, i, other)[0], None
        pair = class_pair(self.samples, (int(self.samples.codes[i]), rival))
        if len(pair.X) <= _MAX_ROWS_FOR_A_RAY:
            K, k = self._gram(pair), int(np.searchsorted(pair.numbers, i))
            levels = np.where((K[k] == K).all(axis=1), 0, pair.signs * pair.signs[k])
            ray = Unbounded(np.zeros(len(K) + 1), np.append(np.linalg.lstsq(K, levels)[0], 0.5))
            ray = ray if check(formulations.kernel_discardability(K, pair.signs, k), ray) else None
        reason = "distinct rows are independent in feature space, so each is a PSV, by theorem"
        return Explanation(i, True, ray, reason, self.samples.classes[rival])

    def _by_combination(self, i: int, combinations: Combinations, rival: Any) -> Explanation:
        """(18) is unbounded for this row, so none of its certificates would speak for the drop."""
        support = combinations.supports[combinations.rows == i][0]
        support, reason = support[support >= 0], "it is a copy of a kept row"
        if len(support) > 1:
            weights = convex_weights(self.samples.X, i, support)
            assert weights is not None
            shown = ", ".join(map(str, fractions(weights)))
            reason = f"it is exactly the mean of kept rows of its class, with the weights {shown}"
        return Explanation(i, False, None, reason, rival, support)

    def _for_gram(self, found: Certificate | None, pair: ClassPair, i: int) -> Certificate | None:
        """The same verdict on (25), or None where rounding in the Gram matrix stands in the way."""
        origin = np.zeros(len(pair.X) + 1)
        if isinstance(found, Unbounded):
            c = np.linalg.lstsq(pair.X.T, found.ray[:-1])[0]
            found = Unbounded(origin, np.append(c, found.ray[-1]))  # K c = F w
        elif isinstance(found, Optimal):
            found = Optimal(origin, found.duals)
        else:
            return None
        problem = formulations.kernel_discardability(self._gram(pair), pair.signs, i)
        if check(problem, found):
            return found
        proof = prove(problem, self.settings.backend)[1]
        return proof.certificate if proof and proof.certificate.status == found.status else None

    def _gram(self, pair: ClassPair) -> Floats:
        assert self.task is not None
        return self.task.kernel.gram(self.task.samples.X[pair.numbers])


def _certificate_of(
    classes: ClassPair, proof: PairProof, i: int, settings: Settings
) -> Certificate | None:
    """One that passes `check`, or None where (18), whose differences are rounded, has none."""
    problem, is_psv = formulations.discardability(classes.X, classes.signs, i), i in proof.psvs
    # A normal was checked on the kept rows and a support on the span's columns; (18) has all.
    for lead in [_ray_of(classes, proof, i)] if is_psv else _optima(classes, proof, i, settings):
        if check(problem, lead):
            return lead
    solved, wanted = prove(problem, settings.backend)[1], (Status.OPTIMAL, Status.UNBOUNDED)[is_psv]
    return solved.certificate if solved and solved.certificate.status == wanted else None


def _ray_of(classes: ClassPair, proof: PairProof, i: int) -> Unbounded:
    """For a PSV. Its omega is half of the gap to the other class, to be clear of rounding."""
    X, sign = classes.X, int(classes.signs[i])
    w, others = proof.normals[proof.psvs == i][0], proof.kept[classes.signs[proof.kept] != sign]
    if proof.span is None:
        gaps = fractions((rationals(X[i]) - rationals(X[others])).dot(rationals(w)))
    else:
        w, normal = np.zeros(X.shape[1]), w
        w[proof.span.columns] = normal
        gaps = -differences(X[others], X[i]) @ w
    return Unbounded(np.zeros(len(w) + 1), np.append(sign * w, (sign * gaps).min() / 2))


def _optima(classes: ClassPair, proof: PairProof, i: int, settings: Settings) -> Iterator[Optimal]:
    """For a dropped row: the weights of its support in floats, and then in rationals."""
    support = proof.supports[proof.dropped == i]
    if proof.span is not None:
        pair = Pair.of(without_offsets(classes.X), classes.signs, proof.span.columns)
        if not len(support):  # it was screened out
            support = VersionSpace(pair, proof.kept).test(np.array([i]), settings)[1]
        proved, weights = DropChecker(pair).check(np.array([i]), support)
        if proved[0]:
            yield _optimum(classes, i, support[weights > 0], weights[weights > 0])
    rows = support[support >= 0]
    exact = ExactPair(classes.X[[*rows, i]], classes.signs[[*rows, i]])
    if found := exact.drop_weights(len(rows), np.arange(len(rows))):
        yield _optimum(classes, i, rows, fractions(np.array(found[1])))


def _optimum(classes: ClassPair, i: int, rows: Ints, weights: NDArray[Any]) -> Optimal:
    duals = np.zeros(len(classes.X), weights.dtype)
    duals[rows] = weights / weights[classes.signs[rows] != classes.signs[i]].sum()
    return Optimal(np.zeros(classes.X.shape[1] + 1), np.delete(duals, i))
