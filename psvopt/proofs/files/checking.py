"""Checking a proof file, with no solver."""

import os
from dataclasses import replace
from typing import Any

from psvopt._base.arrays import Ints
from psvopt._base.threads import thread_count
from psvopt.data.monomials import Monomials
from psvopt.data.samples import Samples, as_samples
from psvopt.modeling.model import as_problem
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.files import document, models, reductions
from psvopt.proofs.files.document import Fields
from psvopt.proofs.lp.checking import check
from psvopt.proofs.rows.combinations import Combinations, require_covered
from psvopt.proofs.rows.reductions import in_any_pair, verify_pairs


def check_proof(subject: Any, path: str | os.PathLike[str], exact: bool = False) -> Verdict:
    """Check a proof file against a `Problem` or a `Model`, or against the data ``(X, y)``."""
    return check_fields(subject, document.read(path), exact)


def kind_of(fields: Fields) -> str:
    kind: str = fields.get("kind", str)
    if kind not in ("model", "reduction"):
        raise fields.fault("kind", "must be model or reduction")
    return kind


def check_fields(subject: Any, fields: Fields, exact: bool) -> Verdict:
    is_data = isinstance(subject, tuple) and len(subject) == 2
    if is_data != (kind_of(fields) == "reduction"):
        return Verdict(False, f"the proof is that of a {kind_of(fields)}")
    if is_data:
        return _check_reduction(subject, fields, exact)
    problem, certificate = as_problem(subject), models.decode(fields)
    if fields.get("sha256", str) != models.name_of(problem):
        return Verdict(False, "the proof is that of another problem: the hashes differ")
    return check(problem, certificate, exact)


def _check_reduction(data: tuple[Any, Any], fields: Fields, exact: bool) -> Verdict:
    samples, is_exact = as_samples(*data), True
    if monomials := monomials_in(fields):
        if not monomials.suit(*samples.X.shape):
            raise fields.fault("monomials", "must have a degree from 1 that suits the data")
        mapped, is_exact = monomials.of(samples.X)
        samples = replace(samples, X=mapped)
    if fields.get("sha256", str) != reductions.name_of(samples):
        return Verdict(False, "the proof is that of other data: the hashes differ")
    proofs, kept = reductions.decode(fields, samples)
    if exact and not (is_exact and all(proof.is_exact for proof in proofs.values())):
        return Verdict(False, "the proof is in floats; an exact reduction writes an exact one")
    if "combinations" not in fields.content or not proofs:
        return verify_pairs(samples, proofs, kept, thread_count(None))
    # The methods hull and minimal keep other rows than the PSVs, which must cover them.
    psvs = in_any_pair(samples, proofs, "kept")
    verdict = verify_pairs(samples, proofs, psvs, thread_count(None))
    return verdict and _check_cover(samples, psvs, kept, fields.part("combinations"))


def _check_cover(samples: Samples, psvs: Ints, kept: Ints, fields: Fields) -> Verdict:
    rows = fields.indices("rows", 0, len(samples.X), None)
    supports = fields.indices("supports", -1, len(samples.X), len(rows), None)
    try:
        require_covered(samples, psvs, kept, Combinations(rows, supports))
    except Refusal as refusal:
        return refusal.verdict
    return Verdict(True)


def monomials_in(fields: Fields) -> Monomials | None:
    """The feature map of a proof for a polynomial kernel."""
    if "monomials" not in fields.content:
        return None
    part = fields.part("monomials")
    return Monomials(part.get("degree", int), part.get("homogeneous", bool))
