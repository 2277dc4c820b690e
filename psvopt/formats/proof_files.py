"""Writing proof files, and the public way in to their checks in `proofs.files`."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict
from fractions import Fraction
from typing import Any, Protocol, runtime_checkable

from flint import fmpz

from psvopt._base.arrays import Floats, Ints
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import creating, format_suffix
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.modeling.model import as_problem
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import (
    Certificate,
    TreeProof,
    Verdict,
    certificate_of,
    rounded,
    vectors_of,
)
from psvopt.proofs.files import document, models, reductions, redundancies, summaries
from psvopt.proofs.files.checking import OF_PROBLEMS, check_fields, is_data, kind_of
from psvopt.proofs.files.document import PROOF, Format
from psvopt.proofs.integer.checking import with_integers_fixed
from psvopt.proofs.integer.trees import Tree
from psvopt.proofs.lp.checking import check_strictly, exact_vectors
from psvopt.proofs.margins.summaries import Knots, Summary
from psvopt.proofs.redundancy.proof import RedundancyProof
from psvopt.proofs.rows.reductions import ReductionProof


@runtime_checkable
class Provable(Protocol):
    """An answer that has a proof file."""

    def _proof_contents(self) -> dict[str, Any]: ...


def write_proof(answer: Provable, path: str | os.PathLike[str]) -> None:
    """Write an answer's proof to a file, which `check_proof` checks later with no solver.

    Parameters
    ----------
    answer : Result, Reduction or ReducedProblem
        What `solve`, `reduce` or `remove_redundant` returned.
    path : str or path
        A name in ``.gz``, ``.bz2`` or ``.xz`` is compressed. One in ``.vipr`` gets VIPR 1.0, the
        format of the checker ``viprchk``, for a linear model that is not unbounded.

    Raises
    ------
    UnprovedError
        If the answer has no proof, as that of a heuristic.
    InputError
        If it is no such answer, or its proof has no form as a file.

    Examples
    --------
    >>> X, y = [[0], [1], [2], [3]], [0, 0, 1, 1]
    >>> psvopt.write_proof(psvopt.reduce(X, y), "proof.json")
    >>> bool(psvopt.check_proof((X, y), "proof.json"))
    True
    """
    if not isinstance(answer, Provable):
        raise InputError(f"a Result or a Reduction is needed, not {type(answer).__name__}")
    if format_suffix(path) != ".vipr":
        write_document(answer._proof_contents(), path)
    elif hasattr(answer, "_exact_tree"):
        from psvopt.formats.vipr import write_vipr

        problem, proof = answer._exact_tree()
        write_vipr(problem, proof, path)
    else:
        raise InputError("VIPR holds only the proof of a model's status: write a .json file")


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
        Check in rationals, with no tolerance. A status or a reduction must have been made so.
    tolerance : float, optional
        For a model that was solved with one. A file cannot grant it to itself.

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
    fields = document.read(path)
    is_converted = kind_of(fields) in OF_PROBLEMS and not is_data(subject)
    subject = as_problem(subject) if is_converted else subject
    return check_fields(subject, fields, exact, tolerance)[0]


def encode_status(problem: Problem, proof: Certificate | TreeProof) -> dict[str, Any]:
    content = {"kind": "model", "sha256": models.name_of(problem), "status": proof.status.value}
    if not isinstance(proof, TreeProof):
        return content | _vectors(problem, proof)
    if proof.point:
        content |= _vectors(with_integers_fixed(problem, rounded(proof.point).x), proof.point)
    return content | {"bound": proof.bound, "tree": proof.tree and _steps(proof.tree)}


def _steps(tree: Tree) -> dict[str, Any]:
    matrices = {
        name: {"starts": matrix.indptr, "lines": matrix.indices, "values": matrix.data}
        for name, matrix in (("forms", tree.forms), ("multipliers", tree.multipliers))
    }
    exact = [{"lines": [*it], "values": [*it.values()]} for it in tree.fractions]
    return vars(tree) | matrices | {"fractions": exact}


def _vectors(problem: Problem, certificate: Certificate) -> dict[str, Any]:
    """In floats, unless they have lost so much that they no longer give the same proof."""
    vectors = vectors_of(certificate)
    proof = check_strictly(problem, certificate).proof
    if proof and check_strictly(problem, type(certificate)(**vectors)).proof != proof:
        unrounded = exact_vectors(problem, certificate)
        vectors = vectors_of(certificate_of(certificate.status, unrounded, exact=True))
    return vectors


def encode_redundancy(problem: Problem, proof: RedundancyProof, kept: Ints) -> dict[str, Any]:
    return {
        "kind": redundancies.KIND,
        "sha256": models.name_of(problem),
        "kept": kept,
        "undecided": proof.undecided,
        "witnesses": [claims._asdict() for claims in proof.witnesses],
        "steps": [step._asdict() for step in proof.steps],
        "screens": [vars(screen) for screen in proof.screens],
    } | ({"conflict": proof.conflict.multipliers} if proof.conflict else {})


def encode_reduction(mapped: Samples, proof: ReductionProof, kept: Ints) -> dict[str, Any]:
    """`mapped` are the rows that the pairs' proofs are about: their monomials, if it has any."""
    optional = {"monomials": proof.monomials, "combinations": proof.combinations}
    return {
        "kind": "reduction",
        "sha256": reductions.name_of(mapped),
        "kept": kept,
        "pairs": [{"classes": codes, **asdict(pair)} for codes, pair in proof.pairs.items()],
    } | {name: vars(part) for name, part in optional.items() if part}


def encode_summary(
    samples: Samples, weights: Floats | None, class_weight: Any, summary: Summary, knots: Knots
) -> dict[str, Any]:
    """`samples` are the rows whose `weights`, which include `class_weight`, are above 0."""
    path = next(iter(knots.values()))
    if isinstance(class_weight, Mapping):
        class_weight = {str(label): float(weight) for label, weight in class_weight.items()}
    return {
        "kind": summaries.KIND,
        "sha256": summaries.name_of(samples, weights),
        "C": [path[0].C, path[-1].C],
        "class_weight": class_weight,
        **asdict(summary),
        "pairs": [
            {"classes": codes, "knots": list(map(asdict, it))} for codes, it in knots.items()
        ],
    }


def write_document(content: dict[str, Any], path: FilePath, kind: Format = PROOF) -> None:
    """JSON with a line for each field, whole or not at all."""
    fields = (kind.header | content).items()
    lines = (f"{json.dumps(key)}: {json.dumps(value, default=_plain)}" for key, value in fields)
    data = ("{\n" + ",\n".join(lines) + "\n}\n").encode()
    with creating(path) as stream:
        stream.write(data)


def _plain(value: Any) -> Any:
    if isinstance(value, Fraction):  # Python refuses to print very long integers
        whole = str(fmpz(value.numerator))
        return whole if value.denominator == 1 else f"{whole}/{fmpz(value.denominator)}"
    return value.tolist()
