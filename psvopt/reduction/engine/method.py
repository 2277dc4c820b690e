"""The method `psv`: a row is kept if any pair of classes keeps it."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from psvopt._base.blas import one_blas_thread
from psvopt.data.class_pairs import ClassPair, class_pairs
from psvopt.data.samples import Samples
from psvopt.proofs.rows.proof import PairProof
from psvopt.reduction.engine.evidence import PsvEvidence
from psvopt.reduction.engine.pairwise import prove_pair
from psvopt.reduction.result import Choice
from psvopt.reduction.settings import Settings, ignore_progress

_WIDE = 200  # features, from which the factorisations gain by threads of their own


def choose(samples: Samples, settings: Settings) -> Choice:
    proofs, done, total = {}, 0, len(samples.X) * (len(samples.classes) - 1)
    for classes in class_pairs(samples):

        def report(rows: int, _: int, before: int = done) -> None:
            settings.progress(before + rows, total)

        proofs[classes.codes] = _prove(classes, replace(settings, progress=report))
        done += len(classes.X)
    evidence = PsvEvidence(samples, proofs, replace(settings, progress=ignore_progress))
    notes = _null_directions(list(proofs.values()), samples.X.shape[1])
    return Choice(evidence.kept, True, evidence, evidence.undecided, notes)


def _prove(classes: ClassPair, settings: Settings) -> PairProof:
    if settings.exact:
        from psvopt.reduction.engine.exact import prove_pair_exactly

        return prove_pair_exactly(classes, settings)
    is_wide = classes.X.shape[1] > _WIDE
    with nullcontext() if is_wide else one_blas_thread(), np.errstate(all="ignore"):
        return prove_pair(classes, settings)  # a wild lead may overflow; its check refuses it


def _null_directions(proofs: list[PairProof], width: int) -> tuple[str, ...]:
    spans = [proof.span for proof in proofs if proof.span]
    columns = sorted(
        {int(k) for s in spans for k in s.dependents(width)[s.coefficients.any(axis=0)]}
    )
    if not columns:
        return ()
    shown = ", ".join(map(str, columns[:10])) + (", ..." if len(columns) > 10 else "")
    return (
        f"Null directions were left out: up to rounding, these features depend on others: {shown}. "
        "An exact reduction uses the exact rank.",
    )
