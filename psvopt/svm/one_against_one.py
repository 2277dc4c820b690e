"""Training an SVM for each pair of classes, and gathering them into one model."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.blas import one_blas_thread
from psvopt._base.rows import taken
from psvopt._base.threads import in_threads
from psvopt.data.kernels import Kernel, Lookup
from psvopt.data.training_sets import TrainingSet
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.models import Model, orientation, within
from psvopt.solving.caller import Deadline
from psvopt.svm.training import Trainer

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class _Shared(Deadline):
    """It also passes when another thread has failed, or has met Ctrl-C."""

    outer: Deadline = field(default_factory=Deadline)
    stopped: threading.Event = field(default_factory=threading.Event)

    def passed(self) -> bool:
        return self.stopped.is_set() or self.outer.passed()


def side_by_side(
    work: Callable[[_Item, Trainer], _Result], items: Sequence[_Item], trainer: Trainer, most: int
) -> list[_Result]:
    """Share the trainer's threads among `most` items at a time. The first error stops them all."""
    is_ours = trainer.backend == "auto" and trainer.kernel.suits_threads
    count = min(trainer.threads, most) if is_ours else 1
    deadline, errors = _Shared(trainer.deadline.at, trainer.deadline), list[Exception]()
    own = replace(trainer, threads=trainer.threads // count, deadline=deadline)

    def attempt(item: _Item) -> Any:
        try:
            return None if errors else work(item, own)
        except Exception as error:
            errors.append(error)
            deadline.stopped.set()
            return None

    with one_blas_thread() if count > 1 else nullcontext():
        results = in_threads(attempt, items, count, deadline.stopped.set)
    if errors:
        raise errors[0]
    return results


def train_model(
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
    start: Model | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Model:
    """`data` is ready for the trainer's kernel, and `classes` are those that are present."""
    pairs = list(combinations(range(len(classes)), 2))
    counts = np.bincount(data.samples.codes)[data.present] if len(pairs) > 1 else [1, 1]
    sizes = np.array([counts[first] + counts[second] for first, second in pairs])
    shares, total = np.zeros(len(pairs)), int(sizes.sum())

    def train(k: int, own: Trainer) -> Machine:
        def report(share: float) -> None:
            shares[k] = share
            progress(float(shares @ sizes) / total)

        pair = data.pair(*pairs[k])
        earlier = None if start is None else within(pair, start.machine(k))
        try:
            machine = own.train(pair.X, Dual(pair.signs, data.penalties(pair, C)), earlier, report)
        except UnprovedError as error:
            names = " and ".join(map(repr, pair.labels))
            raise UnprovedError(f"no optimum was proved for the classes {names}: {error}") from None
        report(1.0)
        return replace(machine, support=pair.numbers.take(machine.support))

    largest_first = np.argsort(-sizes, kind="stable")
    found = side_by_side(train, largest_first.tolist(), trainer, len(pairs))
    return _gathered([found[k] for k in np.argsort(largest_first)], data, classes, C, trainer)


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
