"""Saving the proof of an answer."""

import os
from typing import Any, Protocol, runtime_checkable

from psvopt.errors import InputError
from psvopt.proofs.files import document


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
        A name in ``.gz``, ``.bz2`` or ``.xz`` is compressed.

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
    document.write(answer._proof_contents(), path)
