"""Checking a proof file, with no solver."""

import os
from collections.abc import Callable
from typing import Any, TypeAlias

from psvopt.modeling.model import as_problem
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files import document, models, reductions, redundancies, summaries
from psvopt.proofs.files.document import Fields

_Check: TypeAlias = Callable[[Any, Fields, bool], Verdict]

# The kinds of proof, by what they are about: a problem, or data.
OF_PROBLEMS: dict[str, _Check] = {"model": models.check, redundancies.KIND: redundancies.check}
OF_DATA: dict[str, _Check] = {"reduction": reductions.check, summaries.KIND: summaries.check}


def check_proof(
    subject: Any,
    path: str | os.PathLike[str],
    exact: bool = False,
    *,
    tolerance: float | None = None,
) -> Verdict:
    """Check a proof file, with no solver.

    Parameters
    ----------
    subject : Problem, Model or tuple
        What the proof is about: the problem that was solved or given to `remove_redundant`, or the
        data ``(X, y)`` or ``(X, y, sample_weight)`` that was reduced.
    path : str or path
        The file that `write_proof` wrote.
    exact : bool, default False
        Check in rationals, with no tolerance. The proof must have been made with `exact`.
    tolerance : float, optional
        For an optimum that was solved with one. A file cannot grant it to itself.

    Returns
    -------
    Verdict
        Truthy if the proof holds, and otherwise falsy with a `reason`.

    Raises
    ------
    InputError
        If the file is no whole proof file, or is of a later version.

    Examples
    --------
    >>> problem = psvopt.Problem(c=[1], A=[[3]], row_lower=[1])
    >>> psvopt.write_proof(psvopt.solve(problem, exact=True), "proof.json")
    >>> bool(psvopt.check_proof(problem, "proof.json", exact=True))
    True
    """
    return check_fields(subject, document.read(path), exact, tolerance)


def kind_of(fields: Fields) -> str:
    kind: str = fields.get("kind", str)
    if kind not in OF_PROBLEMS | OF_DATA:
        raise fields.fault("kind", f"must be one of {', '.join(OF_PROBLEMS | OF_DATA)}")
    return kind


def check_fields(
    subject: Any, fields: Fields, exact: bool, tolerance: float | None = None
) -> Verdict:
    kind, is_data = kind_of(fields), isinstance(subject, tuple) and len(subject) in (2, 3)
    if is_data != (kind in OF_DATA):
        return Verdict(False, f"the proof is that of a {kind}")
    if is_data:
        return OF_DATA[kind](subject, fields, exact)
    if kind == "model":
        return models.check(as_problem(subject), fields, exact, tolerance)
    return OF_PROBLEMS[kind](as_problem(subject), fields, exact)
