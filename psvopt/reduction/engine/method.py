"""The method `psv`: a row is kept if any pair of classes keeps it."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from psvopt._base.blas import one_blas_thread
from psvopt._base.text import listed
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.samples import Samples
from psvopt.proofs.rows.proof import PairProof
from psvopt.proofs.rows.ranks import inexact_columns
from psvopt.reduction.engine.exact import prove_pair_exactly
from psvopt.reduction.engine.near_null import keep_rows_in_doubt
from psvopt.reduction.engine.pairwise import prove_pair
from psvopt.reduction.evidence.hard_margin import HardMarginEvidence
from psvopt.reduction.result import Choice
from psvopt.reduction.separability import Separator, early_hyperplanes
from psvopt.reduction.settings import Settings

# With fewer features BLAS starts no threads, and with more the factorisations gain by them.
_NARROW, _WIDE = 2, 200


def choose(samples: Samples, settings: Settings, exact_rank: bool = False) -> Choice:
    """Without `exact_rank` the numerical rank is believed, as it must be for rounded features."""
    proofs, near_null, done = {}, set[int](), 0
    total, width = len(samples.X) * (len(samples.classes) - 1), samples.X.shape[1]
    # A wild lead may overflow; its check then refuses it.
    with (
        one_blas_thread() if _NARROW < width <= _WIDE else nullcontext(),
        np.errstate(all="ignore"),
    ):
        hyperplanes = early_hyperplanes(samples, settings)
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
    spans, notes = (
        [proof.span for proof in proofs if proof.span and proof.span.coefficients.size],
        [],
    )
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
