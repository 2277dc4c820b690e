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
    """Write the proof of what `solve` or `reduce` returned. A name in .gz is compressed."""
    if not isinstance(answer, Provable):
        raise InputError(f"a Result or a Reduction is needed, not {type(answer).__name__}")
    document.write(answer._proof_contents(), path)
