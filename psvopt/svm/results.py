"""The papers' QPs for a trained model, each solved and checked. They are made only on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints, Matrix, dense
from psvopt.backends import Backend
from psvopt.data.kernels import Kernel, Lookup
from psvopt.proofs.margins.models import Model
from psvopt.solving.result import Result
from psvopt.svm.quadratic import checked_result


class PerPair(Sequence[Any]):
    """A list whose items are made when they are first read, so that showing it costs nothing."""

    def __init__(self, make: Callable[[int], Any], count: int) -> None:
        self._make, self._places = cache(make), range(count)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, key: Any) -> Any:
        places = self._places[key]
        return list(map(self._make, places)) if isinstance(places, range) else self._make(places)

    def __repr__(self) -> str:
        return f"<a list of {len(self)}, one for each pair of classes, made on first use>"

    def __reduce__(self) -> Any:
        return list, (list(self),)


@dataclass(frozen=True)
class QpRows:
    """Training rows that include the support vectors. `codes` count the model's classes.

    For a precomputed kernel, `X` is their own Gram matrix.
    """

    numbers: Ints
    X: Matrix
    codes: Ints

    @classmethod
    def of_support(cls, model: Model, X: Matrix) -> "QpRows":
        return cls(model.support, X, np.repeat(np.arange(len(model.classes)), model.counts))


def rows_of_pair(model: Model, rows: QpRows, k: int) -> Ints:
    return rows.numbers[_places(model, rows, k)]


def _places(model: Model, rows: QpRows, k: int) -> Ints:
    """Places among `rows`, in the order of training: the pair's support vectors, or all it has."""
    if np.array_equal(rows.numbers, model.support):
        return model.places(k)
    return np.flatnonzero(np.isin(rows.codes, model.pairs[k]))


def result_of_pair(model: Model, rows: QpRows, backend: str | Backend, k: int) -> Result:
    places, machine = _places(model, rows, k), model.machine(k)
    machine = replace(machine, support=np.searchsorted(rows.numbers[places], machine.support))
    if model.kernel.name == "precomputed":
        X: Floats = places[:, None].astype(float)
        kernel, vectors = Kernel(Lookup(rows.X)), X[machine.support]
        machine = replace(machine, kernel=kernel, origin=np.zeros(1), vectors=vectors)
    else:
        X = dense(rows.X[places])
    signs = np.where(rows.codes[places] == model.pairs[k][1], 1, -1)
    weights = (
        np.ones(len(places)) if model.weights is None or not model.C else model.weights[places]
    )
    penalties = None if model.C is None else model.C * weights
    return checked_result(machine, X, signs, penalties, backend, np.arange(len(X)))[0]
