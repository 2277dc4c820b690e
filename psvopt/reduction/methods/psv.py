"""The method `psv`: Algorithm 1 in feature space. A row is kept if any pair of classes keeps it."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.blas import one_blas_thread
from psvopt._base.pickles import forward
from psvopt._base.text import listed
from psvopt.data.class_pairs import ClassPair, class_pair, class_pairs
from psvopt.data.samples import Samples
from psvopt.proofs.rows.combinations import point_with_two_labels
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.ranks import inexact_columns
from psvopt.proofs.rows.reductions import PairProofs, monomials_fault
from psvopt.reduction import forecast
from psvopt.reduction.engine.evidence import HardMarginEvidence
from psvopt.reduction.engine.exact import prove_pair_exactly
from psvopt.reduction.engine.near_null import keep_rows_in_doubt
from psvopt.reduction.engine.pairwise import prove_pair
from psvopt.reduction.result import Choice, Evidence
from psvopt.reduction.separability import Clash, NotSeparableError, Separator, not_separable
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import Space, space_of
from psvopt.reduction.task import Task

forward(__name__)

NUMERICAL_RANK = (
    "The drops rest on a numerical rank of the feature space, or on the rounding of its features, "
    "so the result is not marked lossless."
)
_UNCLEAR_RANK = "the Gram matrix has no clear rank, since its eigenvalues fade into rounding errors"
UNCLEAR = Evidence(f"the data is not proved separable: {_UNCLEAR_RANK}")
# With fewer features BLAS starts no threads, and with more the factorisations gain by them.
_NARROW, _WIDE = 2, 200


def choose(task: Task) -> Choice:
    return psvs_in(space_of(task), task)


def psvs_in(space: Space, task: Task) -> Choice:
    if space.is_independent or not space.has_clear_rank:
        return _every_row(space, task.quiet())
    try:
        choice = choose_linear(space.samples, task.settings, exact_rank=space.is_exact)
    except NotSeparableError as error:
        if not space.is_factor:
            raise
        rank = space.samples.X.shape[1]
        remark = f"That is so at the numerical rank of the Gram matrix, {rank}. "
        raise error._restated(_remark=remark) from None
    if task.kernel.name == "linear":
        return choice
    evidence = choice.evidence
    assert isinstance(evidence, HardMarginEvidence)
    keeps_all = len(choice.indices) == len(space.samples.X)
    lossless = keeps_all or space.is_exact or _hold_unrounded(space, task, evidence.proofs)
    evidence = replace(evidence, space=space, task=task.quiet(), lossless=lossless)
    notes = () if lossless else (NUMERICAL_RANK,)
    return replace(choice, lossless=lossless, evidence=evidence, notes=notes)


def choose_linear(samples: Samples, settings: Settings, exact_rank: bool = False) -> Choice:
    """Without `exact_rank` the numerical rank is believed, as it must be for rounded features."""
    proofs, near_null, done = {}, set[int](), 0
    total, width = len(samples.X) * (len(samples.classes) - 1), samples.X.shape[1]
    # A wild lead may overflow; its check then refuses it.
    with (
        one_blas_thread() if _NARROW < width <= _WIDE else nullcontext(),
        np.errstate(all="ignore"),
    ):
        hyperplanes = _early_hyperplanes(samples, settings)
        for classes in class_pairs(samples):

            def report(rows: int, _: int, before: int = done) -> None:
                settings.progress(before + rows, total)

            own = settings if len(samples.classes) == 2 else replace(settings, progress=report)
            separator = Separator(classes, own, hyperplanes.get(classes.codes))
            proof = (prove_pair_exactly if own.exact else prove_pair)(classes, own, separator)
            if exact_rank and (columns := _near_null_columns(classes, proof)):
                proof = keep_rows_in_doubt(classes, proof, np.array(columns), own)
                near_null.update(columns)
            proofs[classes.codes], done = proof, done + len(classes.X)
    evidence = HardMarginEvidence(samples, proofs, settings.quiet())
    notes = _null_directions(list(proofs.values()), samples.X.shape[1], near_null)
    return Choice(evidence.kept, True, evidence, evidence.undecided, notes)


def _near_null_columns(classes: ClassPair, proof: PairProof) -> list[int]:
    if proof.span is None or len(proof.kept) == len(classes.X):
        return []
    return list(map(int, inexact_columns(classes.X, proof.span.columns)))


def _null_directions(proofs: list[PairProof], width: int, near_null: set[int]) -> tuple[str, ...]:
    spans = [proof.span for proof in proofs if proof.span and proof.span.coefficients.size]
    notes = []
    null = {int(k) for span in spans for k in span.dependents(width)[span.coefficients.any(axis=0)]}
    if null:
        notes.append(
            "Null directions were left out: these features depend on others: "
            f"{listed(sorted(null), 10)}."
        )
    if near_null:
        notes.append(
            f"These features depend on others up to rounding, but not exactly: "
            f"{listed(sorted(near_null), 10)}. The rows that their last digits may make PSVs "
            "are kept as undecided. Leave those features out to keep fewer rows."
        )
    return tuple(notes)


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


def _early_hyperplanes(samples: Samples, settings: Settings) -> dict[tuple[int, int], Any]:
    """With many classes, a clash in the last pair should not wait for the others' reductions."""
    found = {}
    for pair in class_pairs(samples) if len(samples.classes) > 2 else ():
        # Rows no more than the features are separable as a rule, and then need no LP.
        if len(pair.X) > pair.X.shape[1] + 1:
            separator = Separator(pair, settings)
            separator.look()
            found[pair.codes] = separator.hyperplane
    return found
