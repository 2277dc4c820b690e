"""A proof file or a saved stream as a JSON object, read with distrust."""

import hashlib
import json
import os
import re
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.inputs import InputFile
from psvopt.errors import InputError
from psvopt.proofs.certificates import Refusal

_FREE_UNPACKED_BYTES = 2**31
_FRACTION = re.compile(r"(-?[0-9]{1,200000})(?:/([1-9][0-9]{0,200000}))?")


class Format(NamedTuple):
    title: str
    name: str
    version: int

    @property
    def header(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}


PROOF = Format("proof file", "psvopt-proof", 1)


class Fields:
    """One JSON object. Each getter names the field if it is missing or of the wrong kind."""

    def __init__(self, content: Any, where: str) -> None:
        if not isinstance(content, dict):
            raise InputError(f"{where} must be a JSON object")
        self.content, self.where = content, where

    def get(self, name: str, kind: type) -> Any:
        if type(self.content.get(name)) is not kind:
            raise self.fault(name, f"must be present, and of the type {kind.__name__}")
        return self.content[name]

    def part(self, name: str) -> "Fields":
        return Fields(self.content.get(name), f"{self.where}: {name!r}")

    def parts(self, name: str) -> list["Fields"]:
        return [
            Fields(it, f"{self.where}: {name!r}[{i}]") for i, it in enumerate(self.get(name, list))
        ]

    def numbers(self, name: str, *shape: int | None) -> NDArray[Any]:
        """Floats, or `Fraction`s if the file has them as text. None in `shape` is any length."""
        values = self._array(name, shape)
        if values.size and all(type(value) is str for value in values.flat):
            exact = [self.fraction(name, value) for value in values.flat]
            return np.array(exact, dtype=object).reshape(values.shape)
        return self.floats(name, *shape)

    def floats(self, name: str, *shape: int | None) -> Floats:
        values = self._array(name, shape)
        if not all(type(v) in (int, float) and abs(v) < 1.79e308 for v in values.flat):
            raise self.fault(name, "must hold finite numbers")
        return values.astype(float)

    def indices(self, name: str, least: int, end: int, *shape: int | None) -> Ints:
        values = self._array(name, shape)
        if not all(type(value) is int and least <= value < end for value in values.flat):
            raise self.fault(name, f"must hold whole numbers from {least} to {end - 1}")
        return values.astype(np.int64)

    def require_hash(self, name: str, otherwise: str) -> None:
        if self.get("sha256", str) != name:
            raise Refusal(f"the proof is that of {otherwise}: the hashes differ", 0.0)

    def fault(self, name: str, cause: str) -> InputError:
        return InputError(f"{self.where}: {name!r} {cause}")

    def _array(self, name: str, shape: tuple[int | None, ...]) -> NDArray[Any]:
        rows = self.get(name, list)
        found = [len(rows)]
        if len(shape) == 2:
            widths = {len(row) if type(row) is list else -1 for row in rows} or {shape[1] or 0}
            found.append(widths.pop() if len(widths) == 1 else -1)
        if -1 in found or any(n not in (None, f) for n, f in zip(shape, found, strict=True)):
            raise self.fault(name, f"must have the shape {shape}".replace("None", "any"))
        flat = rows if len(shape) == 1 else [value for row in rows for value in row]
        return np.fromiter(flat, dtype=object, count=len(flat)).reshape(found)

    def fraction(self, name: str, text: str) -> Fraction:
        match = _FRACTION.fullmatch(text)
        if not match:
            raise self.fault(name, f"has {text[:40]!r}, which is no fraction")
        return Fraction(int(fmpz(match[1])), int(fmpz(match[2] or "1")))


def read(path: FilePath, kind: Format = PROOF) -> Fields:
    """The fields of a file of this format, in this version or an earlier one."""
    try:
        content = json.loads(InputFile(path, _FREE_UNPACKED_BYTES).read())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a whole {kind.title}: {error}") from None
    if not isinstance(content, dict) or content.get("format") != kind.name:
        raise InputError(f'{path} is not a {kind.title}: it lacks "format": "{kind.name}"')
    fields = Fields(content, os.fspath(path))
    if not 1 <= fields.get("version", int) <= kind.version:
        known = "1" if kind.version == 1 else f"up to {kind.version}"
        raise fields.fault(
            "version", f"is {content['version']}, but this psvopt reads only {known}"
        )
    return fields


def fingerprint(*arrays: Any) -> str:
    """SHA-256 of each array's length and entries, all as little-endian doubles, with -0 as 0."""
    digest = hashlib.sha256()
    for array in arrays:
        for part in ([np.size(array)], array):
            digest.update((np.asarray(part, dtype=float) + 0.0).astype("<f8", order="C").tobytes())
    return digest.hexdigest()
