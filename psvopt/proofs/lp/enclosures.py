"""The proof of a QP's optimum in floats alone, for a loop in which the matrices stay."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from psvopt._base.arrays import nonzeros
from psvopt._native.check_enclosures import Enclosure, System
from psvopt.proofs.certificates import Optimal, Verdict
from psvopt.proofs.lp.convexity import require_semidefinite

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem


class Kkt:
    """The KKT matrix of a QP. Making one raises `Refusal` unless the QP is convex."""

    def __init__(self, problem: "Problem", last: "Kkt | None" = None) -> None:
        self.problem, Q = problem, sparse.csr_array(problem.Q) * problem.sign
        is_known = last and last.problem.Q is problem.Q and last.problem.sign == problem.sign
        self.is_rounded: bool = last.is_rounded if last and is_known else require_semidefinite(Q, 0)
        n, (i, j, a), (k, h, q) = len(problem.c), nonzeros(problem.A), nonzeros(Q)
        places = np.concatenate([k, j, n + i]), np.concatenate([h, n + i, j])
        self.matrix = sparse.csr_array(
            (np.concatenate([q, a, a]), places), (sum(problem.shape),) * 2
        )
        self.system = System(self.matrix, n)

    def fits(self, problem: "Problem") -> bool:
        """A problem's arrays are frozen, so the same objects hold the same numbers."""
        own = self.problem
        return problem.A is own.A and problem.Q is own.Q and problem.maximize == own.maximize

    def verdict(self, problem: "Problem", certificate: Optimal, enclosure: Enclosure) -> Verdict:
        """Whether an exact optimum lies within the enclosure of the certificate's floats."""
        fits = self.fits(problem) and enclosure.system is self.system
        if not (fits and (proof := enclosure.proof(problem, certificate.x, certificate.duals))):
            return Verdict(False, "the enclosure leaves a sign in doubt")
        return Verdict(True, proof="nearby" if self.is_rounded or problem.rounded else proof)
