"""Proofs for files: they also say how the file was read."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, get_type_hints

from psvopt._base.rationals import nearest_floats, objects
from psvopt.formats import tables
from psvopt.formats.models import read_model
from psvopt.formats.proof_files import Provable, for_C, write_document
from psvopt.formats.tables.selection import AUTOMATIC, Selection
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.files import document, summaries
from psvopt.proofs.files.checking import OF_PROBLEMS, check_fields, kind_of
from psvopt.proofs.files.document import Fields
from psvopt.proofs.files.reductions import monomials_in


def write_file_proof(reduction: Provable, selection: Selection, path: str) -> None:
    """The proof for a data file also says which of its rows and columns were read, and how."""
    write_document({"selection": given_in(selection), **reduction._proof_contents()}, path)


def check_file(
    subject: str, path: str, selection: Selection, relax: bool, exact: bool, tolerance: float | None
) -> tuple[Verdict, str]:
    """The verdict on a proof for a model file or a data file, and what the proof claims."""
    fields = document.read(path)
    if kind_of(fields) in OF_PROBLEMS:
        problem = read_model(subject, relax=relax)
        return check_fields(problem, fields, exact, tolerance), f"{_claim_about(problem, fields)}."
    table = tables.read_table(subject, Selection(**stored_selection(fields) | given_in(selection)))
    verdict = check_fields((table.X, table.y, table.weights), fields, exact)
    return verdict, f"{_claim_about_rows(len(table.X), fields)}.\n{table.describe()}"


def given_in(selection: Selection) -> dict[str, Any]:
    return {
        key: value for key, value in asdict(selection).items() if value != getattr(AUTOMATIC, key)
    }


def stored_selection(fields: Fields) -> dict[str, Any]:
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


def _claim_about(problem: Problem, fields: Fields) -> str:
    if kind_of(fields) == "model":
        claim, bound = f"the model is {fields.get('status', str)}", fields.content.get("bound")
        if fields.get("status", str) == "infeasible" or not isinstance(bound, str):
            return claim
        value = nearest_floats(objects([fields.fraction("bound", bound)]))[0]
        return f"{claim}, and no point beats {value:.12g}"
    kept = f"{len(fields.get('kept', list)):,} of {problem.shape[0]:,} constraints"
    return f"keeping {kept} leaves the feasible region as it is"


def _claim_about_rows(count: int, fields: Fields) -> str:
    kept = len(fields.get("kept", list))
    if kind_of(fields) == summaries.KIND:
        kept += len(fields.get("points", list))
        scope = for_C(*fields.floats("C", 2))
        return f"{kept:,} weighted rows give the SVM of all {count:,} {scope}"
    return f"keeping {kept:,} of {count:,} rows is lossless{_scope(fields)}"


def _scope(fields: Fields) -> str:
    monomials = monomials_in(fields)
    if monomials is None:
        return ""
    coef0 = "of 0" if monomials.homogeneous else "above 0"
    return f" for a poly kernel of degree {monomials.degree} with a coef0 {coef0}"
