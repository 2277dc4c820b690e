"""Checking a proof file, with no solver."""

from collections.abc import Callable
from typing import Any, TypeAlias

from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files import models, reductions, redundancies, summaries
from psvopt.proofs.files.document import Fields

_Check: TypeAlias = Callable[[Any, Fields, bool], Verdict]

# The kinds of proof, by what they are about: a problem, or data.
OF_PROBLEMS: dict[str, _Check] = {"model": models.check, redundancies.KIND: redundancies.check}
OF_DATA: dict[str, _Check] = {"reduction": reductions.check, summaries.KIND: summaries.check}


def kind_of(fields: Fields) -> str:
    kind: str = fields.get("kind", str)
    if kind not in OF_PROBLEMS | OF_DATA:
        raise fields.fault("kind", f"must be one of {', '.join(OF_PROBLEMS | OF_DATA)}")
    return kind


def is_data(subject: Any) -> bool:
    return isinstance(subject, tuple) and len(subject) in (2, 3)


def check_fields(
    subject: Any, fields: Fields, exact: bool, tolerance: float | None = None
) -> Verdict:
    kind = kind_of(fields)
    if is_data(subject) != (kind in OF_DATA):
        return Verdict(False, f"the proof is that of a {kind}")
    if kind in OF_DATA:
        return OF_DATA[kind](subject, fields, exact)
    if kind == "model":
        return models.check(subject, fields, exact, tolerance)
    return OF_PROBLEMS[kind](subject, fields, exact)
