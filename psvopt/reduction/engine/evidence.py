"""The proofs of a `psv` reduction, and what a user can ask of them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.class_pairs import ClassPair, class_pair
from psvopt.data.samples import Samples
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.certificates import Refusal, Verdict, rounded, vectors_of
from psvopt.proofs.rows.proof import PairProof, refuse
from psvopt.proofs.rows.reductions import PairProofs, in_any_pair, verify_pairs
from psvopt.reduction.result import Explanation, rivals_of
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings


@dataclass(frozen=True)
class PsvEvidence:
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

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        verdict = verify_pairs(self.samples, self.proofs, kept, self.settings.threads)
        if not (verdict and exact):
            return verdict
        try:
            for codes, proof in self.proofs.items():
                if not proof.is_exact:
                    self._require_exactly_right(class_pair(self.samples, codes), proof)
        except Refusal as refusal:
            return refusal.verdict
        except (NotSeparableError, UnprovedError) as error:
            return Verdict(False, str(error))
        return verdict

    def stored(self, kept: Ints) -> dict[str, Any]:
        from psvopt.proofs.files.reductions import encode

        return encode(self.samples, self.proofs, kept)

    def explain(self, i: int, other: Any) -> Explanation:
        from psvopt.reduction.engine.certificates import checked_ray, dual_of

        classes, proof, position = self._pair_for(i, other)
        rival = classes.labels[int(classes.signs[position] < 0)]
        is_kept = bool(np.isin(i, self.kept))
        if position in proof.undecided:
            reason = f"no proof was found either way against class {rival!r}, so it is undecided"
            return Explanation(i, is_kept, None, reason, rival)
        if position in proof.psvs:
            reason = (
                "it is a potential support vector, since a hyperplane through it has all of its "
                f"class on one side and all of class {rival!r} strictly on the other"
            )
            ray = checked_ray(classes, proof, position, self.settings)
            return Explanation(i, True, ray, reason, rival)
        optimum = dual_of(classes, proof, position, self.settings)
        rows = np.delete(np.arange(len(classes.X)), position)[optimum.duals != 0]
        reason = (
            f"it lies behind other rows, seen from class {rival!r}. The following rows, of either "
            "class, show that: any hyperplane that separates them is nearer to one of its "
            "classmates among them than to it"
        )
        if is_kept:
            reason = f"another class needs it, although {reason}"
        return Explanation(i, is_kept, optimum, reason, rival, classes.numbers[rows])

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        from psvopt.reduction.engine.certificates import ray_of

        classes, proof, position = self._pair_for(i, other)
        rival = classes.labels[int(classes.signs[position] < 0)]
        if position not in proof.psvs:
            state = "undecided" if position in proof.undecided else "discardable"
            raise InputError(f"row {i} has no witness: against class {rival!r} it is {state}")
        ray = vectors_of(rounded(ray_of(classes, proof, position)))["ray"]
        normal, gap = np.split(ray / abs(ray[:-1]).max(), [-1])
        return classes.X[position] - gap * normal / (normal @ normal), rival  # (30)

    def _require_exactly_right(self, classes: ClassPair, proof: PairProof) -> None:
        """A float proof holds only up to rounding, so an exact one is made, and compared."""
        from psvopt.reduction.engine.exact import prove_pair_exactly

        truth = prove_pair_exactly(classes, self.settings)
        lost, spare = np.setdiff1d(truth.psvs, proof.kept), np.setdiff1d(proof.psvs, truth.psvs)
        refuse(classes.numbers[lost], None, "is dropped, but in exact arithmetic it is a PSV")
        refuse(classes.numbers[spare], None, "is a PSV only up to rounding")

    def _pair_for(self, i: int, other: Any) -> tuple[ClassPair, PairProof, int]:
        """The pair with the class `other`, or else the one that has the most to say of row i."""
        own, found = int(self.samples.codes[i]), []
        for rival in rivals_of(self.samples, i, other):
            classes = class_pair(self.samples, (own, rival))
            found.append(
                (classes, self.proofs[classes.codes], int(np.searchsorted(classes.numbers, i)))
            )
        return max(found, key=lambda it: (it[2] in it[1].psvs, it[2] in it[1].undecided))
