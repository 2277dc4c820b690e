"""Saving the proof of an answer, and checking it later with no solver."""

import os
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, get_type_hints

from psvopt.arrays import Ints
from psvopt.errors import InputError, UnprovedError
from psvopt.io import tables
from psvopt.io.tables.selection import AUTOMATIC, Selection
from psvopt.modeling.model import as_problem
from psvopt.monomials import Monomials
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.checking import check
from psvopt.proofs.files import document, models
from psvopt.proofs.files.document import Fields
from psvopt.samples import Samples, as_samples
from psvopt.threads import thread_count

if TYPE_CHECKING:
    from psvopt.reduction.result import Reduction
    from psvopt.solving.result import Result


def write_proof(answer: "Result | Reduction", path: str | os.PathLike[str]) -> None:
    """Write the proof of what `solve` or `reduce` returned. A name in .gz is compressed."""
    document.write(contents(answer), path)


def check_proof(subject: Any, path: str | os.PathLike[str], exact: bool = False) -> Verdict:
    """Check a proof file against a `Problem` or a `Model`, or against the data ``(X, y)``."""
    return check_fields(subject, document.read(path), exact)


def write_file_proof(reduction: "Reduction", selection: Selection, path: str) -> None:
    """The proof for a data file also says which of its rows and columns were read, and how."""
    document.write({"selection": given_in(selection), **contents(reduction)}, path)


def check_file(
    subject: str, path: str, selection: Selection, relax: bool, exact: bool
) -> tuple[Verdict, str]:
    """The verdict on a proof for an MPS file or a data file, and what the proof claims."""
    from psvopt.io.mps.reader import read_mps

    fields = document.read(path)
    if kind_of(fields) == "model":
        verdict = check_fields(read_mps(subject, relax=relax), fields, exact)
        return verdict, f"the model is {fields.get('status', str)}."
    table = tables.read_table(subject, Selection(**_stored_selection(fields) | given_in(selection)))
    verdict, kept = check_fields((table.X, table.y), fields, exact), fields.get("kept", list)
    return (
        verdict,
        f"keeping {len(kept):,} of {len(table.X):,} rows is lossless{_scope(fields)}.\n"
        f"{table.describe()}",
    )


def given_in(selection: Selection) -> dict[str, Any]:
    return {
        key: value for key, value in asdict(selection).items() if value != getattr(AUTOMATIC, key)
    }


def _stored_selection(fields: Fields) -> dict[str, Any]:
    if "selection" not in fields.content:
        return {}
    stored, hints = fields.part("selection"), get_type_hints(Selection)
    for key, value in stored.content.items():
        if value is None:
            raise stored.fault(key, "must not be null")
        is_names = type(value) is list and all(type(name) is str for name in value)
        kind: Any = Sequence[str] if is_names else type(value)
        if key not in hints or hints[key] not in (kind, kind | None):
            raise stored.fault(key, "is not a flag with such a value")
    return dict(stored.content)


def contents(answer: "Result | Reduction") -> dict[str, Any]:
    from psvopt.reduction.result import Reduction
    from psvopt.solving.result import Result

    if isinstance(answer, Reduction):
        return answer._evidence.stored(answer.indices)
    if not isinstance(answer, Result):
        raise InputError(f"a Result or a Reduction is needed, not {type(answer).__name__}")
    if answer.certificate is None:
        raise UnprovedError("there is no proof to write: the status is unknown")
    return models.encode(answer.problem, answer.certificate)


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
    from psvopt.proofs.files import reductions
    from psvopt.proofs.rows.reductions import in_any_pair, verify_pairs

    samples, is_exact = as_samples(*data), True
    if monomials := _monomials(fields):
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
    from psvopt.proofs.rows.combinations import Combinations, require_covered

    rows = fields.indices("rows", 0, len(samples.X), None)
    supports = fields.indices("supports", -1, len(samples.X), len(rows), None)
    try:
        require_covered(samples, psvs, kept, Combinations(rows, supports))
    except Refusal as refusal:
        return refusal.verdict
    return Verdict(True)


def _monomials(fields: Fields) -> Monomials | None:
    """The feature map of a proof for a polynomial kernel."""
    if "monomials" not in fields.content:
        return None
    part = fields.part("monomials")
    return Monomials(part.get("degree", int), part.get("homogeneous", bool))


def _scope(fields: Fields) -> str:
    monomials = _monomials(fields)
    if monomials is None:
        return ""
    coef0 = "of 0" if monomials.homogeneous else "above 0"
    return f" for a poly kernel of degree {monomials.degree} with a coef0 {coef0}"
