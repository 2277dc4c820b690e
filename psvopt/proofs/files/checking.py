"""Checking a proof file, with no solver."""

from typing import Any

from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.files import models, reductions, redundancies, summaries
from psvopt.proofs.files.document import Fields

# The kinds of proof, by what they are about: a problem, or data.
OF_PROBLEMS, _OF_DATA = ("model", redundancies.KIND), ("reduction", summaries.KIND)


def kind_of(fields: Fields) -> str:
    kind: str = fields.get("kind", str)
    if kind not in OF_PROBLEMS + _OF_DATA:
        raise fields.fault("kind", f"must be one of {', '.join(OF_PROBLEMS + _OF_DATA)}")
    return kind


def is_data(subject: Any) -> bool:
    return isinstance(subject, tuple) and len(subject) in (2, 3)


def check_fields(
    subject: Any, fields: Fields, exact: bool, tolerance: float | None = None
) -> tuple[Verdict, str]:
    """The verdict, and the claim that was judged: none, if the proof has another subject."""
    kind = kind_of(fields)
    try:
        if is_data(subject) != (kind in _OF_DATA):
            raise Refusal(f"the proof is that of a {kind}")
        if kind == "model":
            return models.check(subject, fields, exact, tolerance)
        if kind == redundancies.KIND:
            return redundancies.check(subject, fields, exact)
        return (summaries if kind == summaries.KIND else reductions).check(subject, fields, exact)
    except Refusal as refusal:
        return refusal.verdict, ""
