"""Training an SVM for each pair of classes, and gathering them into one model."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.rows import taken
from psvopt.data.kernels import Kernel, Lookup
from psvopt.data.training_sets import TrainingSet
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.models import Model, orientation, within
from psvopt.svm.training import Task, Trainer


def train_model(
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
    start: Model | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Model:
    """`data` is ready for the trainer's kernel, and `classes` are those that are present."""
    tasks, numbers = [], []
    for k, codes in enumerate(combinations(range(len(classes)), 2)):
        pair = data.pair(*codes)
        rows = None if pair.X is data.samples.X else pair.numbers
        earlier = None if start is None else within(pair.numbers, start.machine(k))
        name = "the classes " + " and ".join(map(repr, pair.labels))
        tasks.append(Task(rows, Dual(pair.signs, data.penalties(pair, C)), earlier, name))
        numbers.append(pair.numbers)
    found = zip(trainer.train_all(data.samples.X, tasks, progress), numbers, strict=True)
    machines = [replace(it, support=rows.take(it.support)) for it, rows in found]
    return _gathered(machines, data, classes, C, trainer)


def _gathered(
    machines: list[Machine],
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
) -> Model:
    X, sign = data.samples.X, orientation(classes)
    rows = (
        machines[0].support
        if len(machines) == 1
        else np.unique(np.concatenate([machine.support for machine in machines]))
    )
    ranks = np.searchsorted(data.present, np.arange(len(data.samples.classes)))
    codes = ranks.astype(np.min_scalar_type(len(classes))).take(data.samples.codes.take(rows))
    order = np.argsort(codes, kind="stable")
    support = rows[order]

    def packed(columns: list[Floats | None]) -> Floats:
        if len(columns) == 1 and columns[0] is not None:
            return columns[0].take(order)[None]
        table = np.zeros((len(classes) - 1, len(rows)))
        pairs = combinations(range(len(classes)), 2)
        for (first, second), machine, column in zip(pairs, machines, columns, strict=True):
            places: Ints = np.searchsorted(rows, machine.support)
            if column is not None:
                table[np.where(codes[places] == first, second - 1, first), places] = sign * column
        return table[:, order]

    is_gram, remainders = isinstance(trainer.kernel.name, Lookup), [m.remainders for m in machines]
    return Model(
        Kernel("precomputed") if is_gram else trainer.kernel,
        C,
        data.class_weight,
        trainer.tol,
        classes,
        X.shape[0] if is_gram else X.shape[1],
        support,
        np.diff(np.searchsorted(codes.take(order), np.arange(len(classes) + 1, dtype=codes.dtype))),
        np.zeros((0, X.shape[0])) if is_gram else taken(X, support, trainer.threads),
        packed([machine.coefficients for machine in machines]),
        sign * np.array([machine.intercept for machine in machines]),
        np.array([machine.objective for machine in machines]),
        np.array([machine.gap for machine in machines]),
        sign * np.array([machine.normal for machine in machines]) if trainer.has_normals else None,
        packed(remainders) if any(it is not None for it in remainders) else None,
        None if data.weights is None else data.weights[support],
    )
