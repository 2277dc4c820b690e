"""The proofs of a `psv` reduction, and what a user can ask of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.class_pairs import ClassPair, class_pair
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.proofs.certificates import Optimal, Verdict, rounded, vectors_of
from psvopt.proofs.files.reductions import encode
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.reductions import PairProofs, ReductionProof, in_any_pair
from psvopt.reduction.engine.certificates import certificate_of, ray_of
from psvopt.reduction.engine.rational import in_rationals
from psvopt.reduction.result import Evidence, Explanation, rivals_of
from psvopt.reduction.settings import Settings


def verify_proof(
    proof: ReductionProof, samples: Samples, kept: Ints, exact: bool, threads: int
) -> Verdict:
    """With `exact`, a float proof is offered to the checker in its rational form."""
    return proof.check(samples, kept, exact, threads, in_rationals)


@dataclass(frozen=True)
class PsvEvidence(Evidence):
    samples: Samples
    proofs: PairProofs
    settings: Settings

    @cached_property
    def kept(self) -> Ints:
        return in_any_pair(self.samples, self.proofs, "kept")

    @property
    def undecided(self) -> Ints:
        unproved = in_any_pair(self.samples, self.proofs, "undecided")
        return np.setdiff1d(unproved, in_any_pair(self.samples, self.proofs, "psvs"))

    @property
    def proof(self) -> ReductionProof:
        return ReductionProof(self.proofs)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        return verify_proof(self.proof, self.samples, kept, exact, self.settings.threads)

    def stored(self, kept: Ints) -> dict[str, Any]:
        return encode(self.samples, self.proof, kept)

    def explain(self, i: int, other: Any) -> Explanation:
        classes, proof, position = self._pair_for(i, other)
        rival = classes.labels[int(classes.signs[position] < 0)]
        is_kept = bool(np.isin(i, self.kept))
        if position in proof.undecided:
            reason = f"no proof was found either way against class {rival!r}, so it is undecided"
            return Explanation(i, is_kept, None, reason, rival)
        certificate = certificate_of(classes, proof, position, self.settings)
        if position in proof.psvs:
            reason = (
                "it is a potential support vector, since a hyperplane through it has all of its "
                f"class on one side and all of class {rival!r} strictly on the other"
            )
            return Explanation(i, True, certificate, reason, rival)
        rows = proof.supports[proof.dropped == position]
        if isinstance(certificate, Optimal):
            rows = np.delete(np.arange(len(classes.X)), position)[certificate.duals != 0]
        reason = (
            f"it lies behind other rows, seen from class {rival!r}. The following rows, of either "
            "class, show that: any hyperplane that separates them is nearer to one of its "
            "classmates among them than to it"
        )
        if is_kept:
            reason = f"another class needs it, although {reason}"
        return Explanation(i, is_kept, certificate, reason, rival, classes.numbers[rows[rows >= 0]])

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        classes, proof, position = self._pair_for(i, other)
        rival = classes.labels[int(classes.signs[position] < 0)]
        if position not in proof.psvs:
            state = "undecided" if position in proof.undecided else "discardable"
            raise InputError(f"row {i} has no witness: against class {rival!r} it is {state}")
        ray = vectors_of(rounded(ray_of(classes, proof, position)))["ray"]
        normal, gap = np.split(ray / abs(ray[:-1]).max(), [-1])
        return classes.X[position] - gap * normal / (normal @ normal), rival  # (30)

    def _pair_for(self, i: int, other: Any) -> tuple[ClassPair, PairProof, int]:
        """The pair with the class `other`, or else the one that has the most to say of row i."""
        own, found = int(self.samples.codes[i]), []
        for rival in rivals_of(self.samples, i, other):
            classes = class_pair(self.samples, (own, rival))
            found.append(
                (classes, self.proofs[classes.codes], int(np.searchsorted(classes.numbers, i)))
            )
        return max(found, key=lambda it: (it[2] in it[1].psvs, it[2] in it[1].undecided))
