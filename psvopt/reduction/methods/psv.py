"""The method `psv`: Algorithm 1, in the kernel's feature space."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt import formulations
from psvopt._base.arrays import Ints
from psvopt.data.class_pairs import ClassPair, class_pair
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Certificate, Optimal, Unbounded, Verdict
from psvopt.proofs.files.reductions import encode
from psvopt.proofs.lp.checking import check
from psvopt.proofs.rows.ranks import monomials_outrank
from psvopt.proofs.rows.reductions import ReductionProof
from psvopt.reduction.engine import method
from psvopt.reduction.engine.evidence import PsvEvidence, verify_proof
from psvopt.reduction.evidence.independent import IN_FEATURE_SPACE, keep_every_row
from psvopt.reduction.evidence.unclear_rank import keep_undecided
from psvopt.reduction.result import Choice, Evidence, Explanation
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.spaces import Space, space_of
from psvopt.reduction.task import Task
from psvopt.solving.proving import prove

NUMERICAL_RANK = (
    "The drops rest on a numerical rank of the feature space, so the result is not marked lossless."
)


def choose(task: Task) -> Choice:
    return psvs_in(space_of(task), task)


def psvs_in(space: Space, task: Task) -> Choice:
    if space.is_independent:
        return keep_every_row(space, task.quiet())
    if not space.has_clear_rank:
        return keep_undecided(space, task.quiet())
    try:
        choice = method.choose(space.samples, task.settings, exact_rank=space.is_exact)
    except NotSeparableError as error:
        if not space.is_factor:
            raise
        rank = space.samples.X.shape[1]
        remark = f"That is so at the numerical rank of the Gram matrix, {rank}. "
        raise error._restated(remark=remark) from None
    if task.kernel.name == "linear":
        return choice
    assert isinstance(choice.evidence, PsvEvidence)
    keeps_all = len(choice.indices) == len(space.samples.X)
    lossless = keeps_all or space.is_exact or not _may_hide_rank(space, task, choice.evidence)
    evidence = _InSpace(choice.evidence, space, task.quiet(), lossless)
    notes = () if lossless else (NUMERICAL_RANK,)
    return replace(choice, lossless=lossless, evidence=evidence, notes=notes)


def _may_hide_rank(space: Space, task: Task, evidence: PsvEvidence) -> bool:
    """Whether a proof may have taken features for dependent that are only ill conditioned."""
    return space.monomials is None or any(
        monomials_outrank(space.monomials, class_pair(task.samples, codes).X, len(span.columns))
        for codes, proof in evidence.proofs.items()
        if (span := proof.span)
    )


@dataclass(frozen=True)
class _InSpace(Evidence):
    """Certificates are those of (24) on the monomials, or of (25) on the Gram matrix."""

    evidence: PsvEvidence
    space: Space
    task: Task
    lossless: bool

    @property
    def limit(self) -> str:
        return IN_FEATURE_SPACE

    @property
    def proof(self) -> ReductionProof:
        is_numerical = self.space.is_factor or not self.lossless
        return ReductionProof(self.evidence.proofs, None, self.space.monomials, is_numerical)

    def explain(self, i: int, other: Any) -> Explanation:
        found = self.evidence.explain(i, other)
        if not self.space.is_factor or found.certificate is None:
            return found
        samples = self.task.samples
        own, rival = int(samples.codes[i]), samples.classes.index(found.other_class)
        pair = class_pair(samples, (own, rival))
        return replace(found, certificate=self._for_gram(found.certificate, pair, i))

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        samples = self.task.samples if self.space.monomials else self.space.samples
        return verify_proof(self.proof, samples, kept, exact, self.task.settings.threads)

    def stored(self, kept: Ints) -> dict[str, Any]:
        if self.space.monomials is None or not self.lossless:
            raise UnprovedError("there is no proof to write: it would rest on a numerical rank")
        return encode(self.space.samples, self.proof, kept)

    def _for_gram(self, found: Certificate, pair: ClassPair, i: int) -> Certificate | None:
        """The same verdict on (25), or None where rounding in the Gram matrix stands in the way."""
        K, origin = self.task.kernel.gram(pair.X), np.zeros(len(pair.X) + 1)
        position = int(np.searchsorted(pair.numbers, i))
        problem = formulations.kernel_discardability(K, pair.signs, position)
        if isinstance(found, Unbounded):
            c = np.linalg.lstsq(self.space.samples.X[pair.numbers].T, found.ray[:-1])[0]
            found = Unbounded(origin, np.append(c, found.ray[-1]))  # K c = F w
        elif isinstance(found, Optimal):
            found = Optimal(origin, found.duals)
        if check(problem, found):
            return found
        proof = prove(problem, self.task.settings.backend)[1]
        return proof.certificate if proof and proof.certificate.status == found.status else None
