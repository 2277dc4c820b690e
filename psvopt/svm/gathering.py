"""Gathering proved machines into one model, laid out as in scikit-learn's `SVC`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.doubled import two_sum
from psvopt._base.rows import taken
from psvopt.data.class_pairs import pairs_of
from psvopt.data.kernels import Kernel, Lookup
from psvopt.data.training_sets import TrainingSet
from psvopt.proofs.margins.losses import Loss
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.models import Model
from psvopt.svm.training import Trainer


class Proved(NamedTuple):
    """Machines, end to end."""

    numbers: Ints  # among the model's
    intercepts: Floats
    objectives: Floats
    gaps: Floats
    normals: Floats | None
    counts: Ints  # of their support vectors
    support: Ints  # positions among all rows
    coefficients: Floats
    remainders: Floats | None = None

    @classmethod
    def of(cls, number: int, machine: Machine, rows: Ints) -> "Proved":
        """One that was trained on these rows, which a regression goes through twice."""
        support = rows.take(machine.support, mode="wrap")
        own = (
            number,
            machine.intercept,
            machine.objective,
            machine.gap,
            machine.normal,
            len(support),
        )
        fields: list[Any] = [np.array([value]) for value in own]
        fields += support, machine.coefficients, machine.remainders
        return cls(*fields)

    def netted(self, count: int) -> "Proved":
        """A regression's two entries for a row added up, which can only raise the dual's value."""
        parts = np.zeros((2, count))
        parts[(self.coefficients < 0).astype(int), self.support] = self.coefficients
        support = np.flatnonzero(parts[0] != -parts[1])
        values, rests = two_sum(parts[0, support], parts[1, support])
        if self.remainders is not None:
            rests += np.bincount(self.support, self.remainders, count)[support]
            values, rests = two_sum(values, rests)
        return self._replace(
            support=support, coefficients=values, remainders=rests if rests.any() else None
        )


def gathered(
    found: list[Proved],
    loss: Loss,
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
) -> Model:
    def joined(field: str) -> Any:
        parts = [getattr(it, field) for it in found]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    X, count, sign = data.samples.X, len(data.present), loss.orientation(len(classes))
    if loss.task == "regress":
        found = [it.netted(X.shape[0]) for it in found]
    rows, in_order = joined("support"), np.argsort(joined("numbers"))
    support = rows if count <= 2 else np.flatnonzero(np.bincount(rows))
    ranks = np.searchsorted(data.present, np.arange(data.present[-1] + 1))
    codes = ranks.astype(np.min_scalar_type(count)).take(data.samples.codes.take(support))
    order = np.argsort(codes, kind="stable")
    support, codes = support.take(order), codes.take(order)

    def packed(values: Floats) -> Floats:
        """A line for each rival of a vector's class, or else for each machine."""
        if count <= 2:
            return values.take(order)[None]
        places, lines = np.zeros(X.shape[0], int), joined("numbers").repeat(joined("counts"))
        places[support], height = np.arange(len(support)), count
        if loss.is_pairwise(count):
            first, second = pairs_of(count)[:, lines]
            lines, height = np.where(codes[places[rows]] == first, second - 1, first), count - 1
        table = np.zeros((height, len(support)))
        table[lines, places[rows]] = sign * values
        return table

    coefficients, remainders = packed(joined("coefficients")), None
    if trainer.has_normals and any(it.remainders is not None for it in found):
        rests = [0 * it.coefficients if it.remainders is None else it.remainders for it in found]
        remainders = packed(np.concatenate(rests))
    is_gram = isinstance(trainer.kernel.name, Lookup)
    return Model(
        Kernel("precomputed") if is_gram else trainer.kernel,
        C,
        data.class_weight,
        trainer.tol,
        classes,
        X.shape[0] if is_gram else X.shape[1],
        support,
        np.diff(np.searchsorted(codes, np.arange(count + 1, dtype=codes.dtype))),
        np.zeros((0, X.shape[0])) if is_gram else taken(X, support, trainer.threads),
        coefficients,
        sign * joined("intercepts")[in_order],
        joined("objectives")[in_order],
        joined("gaps")[in_order],
        sign * joined("normals")[in_order] if trainer.has_normals else None,
        remainders,
        data.weights[support] if data.weights is not None and loss.is_pairwise(count) else None,
        loss=loss,
    )
