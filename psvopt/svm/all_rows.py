"""Training machines that each have all rows: a regression, one class, or one against the rest."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.doubled import two_sum
from psvopt.data.training_sets import TrainingSet
from psvopt.proofs.margins.losses import Loss
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.models import Model, within
from psvopt.svm.one_against_one import model_on, train_model
from psvopt.svm.training import Task, Trainer


def train_for(
    loss: Loss,
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
    start: Model | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Model:
    """As `train_model`, for any loss. Only a classifier has `classes`, and a `start`."""
    if loss.is_pairwise(len(classes)):
        return replace(train_model(data, classes, C, trainer, start, progress), loss=loss)
    X, codes = data.samples.X, data.samples.codes
    rows = np.arange(len(codes)) if data.used is None else data.used
    names = [f"the class {label!r} against the rest" for label in classes.tolist()] or [""]
    tasks = [
        Task(data.used, dual, within(rows, start.machine(k)) if start else None, names[k])
        for k, dual in enumerate(loss.duals(data, C))
    ]
    machines = trainer.train_all(X, tasks, progress)
    places, coefficients, remainders = _by_row(machines, len(rows))
    order = np.argsort(codes[rows[places]], kind="stable")
    support = rows[places[order]]
    counts = np.bincount(codes[support], minlength=data.present[-1] + 1)[data.present]
    return model_on(support, counts, data, classes, C, trainer)(
        coefficients[:, order],
        np.array([machine.intercept for machine in machines]),
        np.array([machine.objective for machine in machines]),
        np.array([machine.gap for machine in machines]),
        np.array([machine.normal for machine in machines]) if trainer.has_normals else None,
        remainders[:, order] if trainer.has_normals and remainders.any() else None,
        loss=loss,
    )


def _by_row(machines: list[Machine], count: int) -> tuple[Ints, Floats, Floats]:
    """The rows that some machine uses, and each machine's coefficients and remainders for them.

    A regression's two entries for a row are added up, which can only raise the dual's value.
    """
    parts = np.zeros((len(machines), 2, count))
    rests = np.zeros((len(machines), count))
    for own, rest, machine in zip(parts, rests, machines, strict=True):
        own.ravel()[machine.support] = machine.coefficients
        if machine.remainders is not None:
            np.add.at(rest, machine.support % count, machine.remainders)
    used = np.flatnonzero((parts[:, 0] != -parts[:, 1]).any(axis=0))
    values, errors = two_sum(parts[:, 0, used], parts[:, 1, used])
    return used, *two_sum(values, errors + rests[:, used])
