"""The proof of a model's status, from a file's fields."""

from dataclasses import fields as fields_of

from scipy import sparse

from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import KINDS, Certificate, Verdict
from psvopt.proofs.files.document import Fields, fingerprint
from psvopt.proofs.lp import checking


def check(problem: Problem, fields: Fields, exact: bool, tolerance: float | None = None) -> Verdict:
    certificate, verdict = _decode(fields), check_name(problem, fields)
    return verdict and checking.check(problem, certificate, exact, tolerance=tolerance)


def check_name(problem: Problem, fields: Fields) -> Verdict:
    if fields.get("sha256", str) != name_of(problem):
        return Verdict(False, "the proof is that of another problem: the hashes differ")
    return Verdict(True)


def _decode(fields: Fields) -> Certificate:
    kind = KINDS.get(fields.get("status", str))
    if kind is None:
        raise fields.fault("status", f"must be one of {', '.join(KINDS)}")
    return kind(*(fields.numbers(field.name, None) for field in fields_of(kind)))


def name_of(problem: Problem) -> str:
    """A hash of the numbers alone: neither names nor storage change it."""
    entries = []
    for matrix in (problem.A, [[0.0]] if problem.Q is None else problem.Q):
        packed = sparse.coo_array(matrix)
        packed.sum_duplicates()
        entries += [packed.row, packed.col, packed.data]
    sides = problem.row_lower, problem.row_upper, problem.lower, problem.upper
    return fingerprint([problem.sign, problem.offset], problem.c, *sides, *entries)
