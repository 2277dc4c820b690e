"""The papers' QPs for a trained model, each solved and checked. They are made only on demand."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints, Matrix, dense
from psvopt.backends import Backend
from psvopt.proofs.certificates import Optimal, Status
from psvopt.proofs.lp.checking import check_strictly
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.models import Model
from psvopt.solving.attempt import Attempt
from psvopt.solving.caller import Deadline
from psvopt.solving.recovery import Remedy
from psvopt.solving.result import Result
from psvopt.svm.quadratic import features_of, primal, solve_on_features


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
    """A linear machine is its own certificate, if it passes. Else the backend solves the QP."""
    places, machine = _places(model, rows, k), model.machine(k)
    signs = np.where(rows.codes[places] == model.pairs[k][1], 1, -1)
    weights = 1.0 if model.weights is None or not model.C else model.weights[places]
    dual = Dual(signs, model.C and model.C * weights)
    if model.kernel.name == "precomputed":
        X = features_of(model.kernel, rows.X[np.ix_(places, places)])
    else:
        X = features_of(model.kernel, dense(rows.X[places]))
    if model.kernel.name == "linear" and machine.normal is not None and backend == "auto":
        started, problem, alpha = time.perf_counter(), primal(X, dual), np.zeros(len(X))
        alpha[np.searchsorted(rows.numbers[places], machine.support)] = abs(machine.coefficients)
        slack = np.maximum(1 - signs * machine.scores(X), 0) * (alpha >= dual.costs())
        point = np.concatenate([machine.normal, [machine.intercept], slack if model.C else []])
        if verdict := check_strictly(problem, certificate := Optimal(point, alpha)):
            seconds = time.perf_counter() - started
            attempt = Attempt("band", Status.OPTIMAL, "optimal", "", Remedy.NONE, 0.0, 0.0, seconds)
            return Result(problem, certificate, verdict.residual, (attempt,), _verdict=verdict)
    return solve_on_features(X, dual, backend, Deadline()).result
