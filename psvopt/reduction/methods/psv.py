"""The method `psv`: Algorithm 1, in the kernel's feature space."""

from dataclasses import replace

import numpy as np

from psvopt._base.pickles import forward
from psvopt.data.class_pairs import class_pair
from psvopt.proofs.rows.independence import point_with_two_labels
from psvopt.proofs.rows.reductions import PairProofs, monomials_fault
from psvopt.reduction import forecast
from psvopt.reduction.engine import method
from psvopt.reduction.evidence.hard_margin import HardMarginEvidence
from psvopt.reduction.result import Choice, Evidence
from psvopt.reduction.separability import Clash, NotSeparableError, not_separable
from psvopt.reduction.spaces import Space, space_of
from psvopt.reduction.task import Task

forward(__name__)

NUMERICAL_RANK = (
    "The drops rest on a numerical rank of the feature space, or on the rounding of its features, "
    "so the result is not marked lossless."
)
_UNCLEAR_RANK = "the Gram matrix has no clear rank, since its eigenvalues fade into rounding errors"
UNCLEAR = Evidence(f"the data is not proved separable: {_UNCLEAR_RANK}")


def choose(task: Task) -> Choice:
    return psvs_in(space_of(task), task)


def psvs_in(space: Space, task: Task) -> Choice:
    if space.is_independent or not space.has_clear_rank:
        return _every_row(space, task.quiet())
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
    evidence = choice.evidence
    assert isinstance(evidence, HardMarginEvidence)
    keeps_all = len(choice.indices) == len(space.samples.X)
    lossless = keeps_all or space.is_exact or _hold_unrounded(space, task, evidence.proofs)
    evidence = replace(evidence, space=space, task=task.quiet(), lossless=lossless)
    notes = () if lossless else (NUMERICAL_RANK,)
    return replace(choice, lossless=lossless, evidence=evidence, notes=notes)


def independence_note(space: Space) -> str:
    cause = "The Gram matrix has full rank, so" if space.is_factor else "With an RBF kernel,"
    return (
        f"{cause} every row is a potential support vector, by theorem. To train on fewer rows, "
        "use the method working-set or relabel."
    )


def _every_row(space: Space, task: Task) -> Choice:
    """Where distinct rows are independent, ``K c`` can take any values on them, so all are PSVs.

    Where the rank is unclear, cutting it off would hide directions in which a row is a PSV.
    """
    samples, rows = space.samples, np.arange(len(space.samples.X))
    if (twins := point_with_two_labels(samples)) is not None:
        pair = class_pair(samples, tuple(samples.codes[twins].tolist()))
        raise not_separable(pair, Clash(np.searchsorted(pair.numbers, twins), np.full(2, -0.5)))
    if space.is_independent:
        forecast.warn(note := independence_note(space))
        evidence = HardMarginEvidence(samples, {}, task.settings, space, task)
        return Choice(rows, True, evidence, notes=(note,))
    note = (
        f"Every row is kept as undecided, and separability is not proved: {_UNCLEAR_RANK}. Scale "
        "the features and compute it in float64; for a kernel like rbf, use the method working-set "
        "or relabel."
    )
    forecast.warn(note)
    return Choice(rows, False, UNCLEAR, rows, (note,))


def _hold_unrounded(space: Space, task: Task, proofs: PairProofs) -> bool:
    """Whether the proofs, which are about rounded features, are shown to hold for the true ones."""
    return space.monomials is not None and not any(
        monomials_fault(space.monomials, class_pair(task.samples, codes).X, mapped, proof)
        for codes, proof in proofs.items()
        if len(proof.kept) < len((mapped := class_pair(space.samples, codes)).X)
    )
