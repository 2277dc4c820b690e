"""The proof of a model's status, from a file's fields."""

from dataclasses import fields as fields_of
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction

import numpy as np
from scipy import sparse

from psvopt.modeling.problem import Problem
from psvopt.proofs import checking
from psvopt.proofs.certificates import KINDS, Certificate, Optimal, Status, TreeProof, Verdict
from psvopt.proofs.files.document import Fields, fingerprint
from psvopt.proofs.integer.trees import Tree


def check(
    problem: Problem, fields: Fields, exact: bool, tolerance: float | None
) -> tuple[Verdict, str]:
    # How squares are multiplied out depends on the release and the BLAS, and with it the hash.
    if problem.Q is not None and fields.content.get("status") == "optimal":
        verdict = checking.check(problem, _decode(fields), exact, tolerance=tolerance)
        if not verdict:
            fields.require_hash(name_of(problem), "another problem")
        return verdict, "the model is optimal"
    fields.require_hash(name_of(problem), "another problem")
    proof = _decode_tree(problem, fields) if "tree" in fields.content else _decode(fields)
    claim = f"the model is {proof.status}"
    if isinstance(proof, TreeProof) and proof.point and proof.bound is not None:
        outwards = Context(15, ROUND_CEILING if problem.maximize else ROUND_FLOOR)
        claim += f", and no point beats {outwards.divide(*proof.bound.as_integer_ratio()):g}"
    return checking.check(problem, proof, exact, tolerance=tolerance), claim


def _decode(fields: Fields) -> Certificate:
    kind = KINDS.get(fields.get("status", str))
    if kind is None:
        raise fields.fault("status", f"must be one of {', '.join(KINDS)}")
    return kind(*(fields.numbers(field.name, None) for field in fields_of(kind)))


def _decode_tree(problem: Problem, fields: Fields) -> TreeProof:
    status, point, bound, tree = fields.get("status", str), None, None, None
    if status not in ("optimal", "feasible", "infeasible"):
        raise fields.fault("status", "must be optimal, feasible or infeasible beside a tree")
    if status != "infeasible":
        point = Optimal(fields.numbers("x", None), fields.numbers("duals", None))
    if fields.content.get("bound") is not None:
        bound = fields.fraction("bound", fields.get("bound", str))
    if fields.content["tree"] is not None:
        steps = fields.part("tree")
        forms = _matrix(steps.part("forms"), problem.shape[1])
        count = sum(problem.shape) + 1 + forms.shape[0]
        tree = Tree(
            steps.indices("signs", -1, 2, None).astype(np.int8),
            steps.indices("indices", -(2**31), 2**31, None).astype(np.int32),
            steps.floats("values", None),
            forms,
            _matrix(steps.part("multipliers"), count),
            tuple(_exact_leaf(it, count) for it in steps.parts("fractions")),
        )
    return TreeProof(Status(status), point, bound, tree)


def _matrix(fields: Fields, width: int) -> sparse.csr_array:
    values = fields.floats("values", None)
    starts = fields.indices("starts", 0, len(values) + 1, None)
    if not len(starts) or starts[0] or (np.diff(starts) < 0).any():
        raise fields.fault("starts", "must rise from 0")
    arrays = values, fields.indices("lines", 0, width, len(values)), starts
    return sparse.csr_array(arrays, shape=(len(starts) - 1, width))


def _exact_leaf(fields: Fields, count: int) -> dict[int, Fraction]:
    values = [fields.fraction("values", str(it)) for it in fields.get("values", list)]
    return dict(zip(fields.indices("lines", 0, count, len(values)).tolist(), values, strict=True))


def name_of(problem: Problem) -> str:
    """A hash of the numbers alone: neither names nor storage change it."""
    entries = []
    for matrix in (problem.A, [[0.0]] if problem.Q is None else problem.Q):
        packed = sparse.coo_array(matrix)
        packed.sum_duplicates()
        entries += [packed.row, packed.col, packed.data]
    entries += [problem.integer] if problem.has_integers else []
    sides = problem.row_lower, problem.row_upper, problem.lower, problem.upper
    return fingerprint([problem.sign, problem.offset], problem.c, *sides, *entries)
