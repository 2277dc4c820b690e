"""Training all the machines of a model: in batches where that pays, and the others one by one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Ints
from psvopt.data.class_pairs import pairs_of
from psvopt.data.training_sets import TrainingSet
from psvopt.errors import UnprovedError
from psvopt.proofs.margins.batches import Batch
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.losses import Loss
from psvopt.proofs.margins.models import Model, within
from psvopt.svm.gathering import Proved, gathered
from psvopt.svm.kernel.batches import most_rows
from psvopt.svm.training import Trainer, side_by_side

_ENTRIES_A_BATCH = 24_000  # whose arrays the cache holds
_ROWS_A_GROUP = 2048


def train_model(
    loss: Loss,
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
    start: Model | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Model:
    """`data` is ready for the trainer's kernel, and `classes` are those that are present.

    Only a classifier has any, and a `start`.
    """
    trainer, is_pairwise = sharing(trainer, data, loss), loss.is_pairwise(len(classes))
    sizes = np.ones(1 if is_pairwise else len(data.present))  # of the machines' problems
    if is_pairwise and len(classes) > 2:
        sizes = data.sizes[pairs_of(len(classes))].sum(axis=0)
    found, shares = list[Proved](), np.zeros(len(sizes))

    def report(numbers: Ints | int, share: float) -> None:
        shares[numbers] = share
        progress(float(shares @ sizes / sizes.sum()))

    def take(proved: Proved) -> None:
        if len(proved.numbers):
            found.append(proved)
            report(proved.numbers, 1)

    def train(k: int, own: Trainer) -> None:
        rows, X, dual = loss.problem(data, C, k)
        try:
            if own.gram and not is_pairwise and len(dual.signs) <= most_rows(own.gram):
                take(_solved(np.array([k]), Batch.of(dual, rows), own))
            if not shares[k]:
                earlier = within(rows, start.machine(k)) if start else None
                take(Proved.of(k, own.train(X, dual, earlier, partial(report, k)), rows))
        except UnprovedError as error:
            if not len(classes):
                raise
            name = loss.title(classes, k) + ("" if is_pairwise else " against the rest")
            raise UnprovedError(f"no optimum was proved for {name}: {error}") from None

    if is_pairwise and (trainer.gram or len(classes) > 2):
        _pairs_in_batches(data, C, trainer, take)
    largest_first = np.argsort(-sizes, kind="stable")
    left = largest_first[shares[largest_first] == 0].tolist()
    side_by_side(train, left, trainer, len(left))
    return gathered(found, loss, data, classes, C, trainer)


def sharing(trainer: Trainer, data: TrainingSet, loss: Loss, fits: int = 1) -> Trainer:
    """With the kernel matrix of the rows, if it pays for so many fits."""
    X, count = data.samples.X, len(data.present)
    if loss.is_pairwise(count):
        pairs = count * (count - 1) // 2
        return trainer.sharing(X, fits * pairs, 2 * X.shape[0] / count, data.samples.codes)
    if loss.task == "outliers" and trainer.has_normals:  # that matrix would move the origin
        return trainer
    return trainer.sharing(X, fits * count, X.shape[0] * (2 if loss.task == "regress" else 1))


def _solved(numbers: Ints, batch: Batch, trainer: Trainer) -> Proved:
    """Those of the batch's machines that have passed the check."""
    fits = trainer.solve(batch)
    owners, is_proved = batch.owners(fits.support), fits.gaps <= trainer.tol
    figures, is_kept = (numbers, *fits[2:], batch.sum(owners)), is_proved[owners]
    fields: list[Any] = [None if it is None else it[is_proved] for it in figures]
    fields += batch.rows[fits.support[is_kept]], fits.values[is_kept]
    return Proved(*fields)


def _pairs_in_batches(
    data: TrainingSet, C: float | None, trainer: Trainer, take: Callable[[Proved], None]
) -> None:
    """Without a matrix of all rows, the classes form groups, and every two groups may have one."""
    X, codes, sizes = data.samples.X, data.samples.codes, data.sizes
    pairs = pairs_of(len(sizes))
    entries = sizes[pairs].sum(axis=0)
    if not len(small := np.flatnonzero(entries <= most_rows(trainer.gram))):
        return
    used = np.arange(len(codes)) if data.used is None else data.used
    by_class, lasts = used[np.argsort(codes[used], kind="stable")], np.cumsum(sizes)

    def rows_of(classes: Ints) -> Ints:
        ends = np.cumsum(sizes[classes])
        return by_class.take(np.arange(ends[-1]) + np.repeat(lasts[classes] - ends, sizes[classes]))

    def solve(numbers: Ints, own: Trainer) -> None:
        rows = rows_of(sides := pairs[:, numbers].T.ravel())
        signs = np.repeat(np.tile(np.array([-1, 1], np.int8), len(numbers)), sizes[sides])
        starts = np.append(0, np.cumsum(entries[numbers]))
        take(_solved(numbers, Batch(Dual(signs, data.penalties(rows, C)), rows, starts), own))

    groups = lasts // (len(codes) + 1 if trainer.gram else _ROWS_A_GROUP)
    tiles = groups[pairs[0, small]] * (groups[-1] + 1) + groups[pairs[1, small]]
    for tile in np.unique(tiles):
        numbers, own = small[tiles == tile], trainer
        if not trainer.gram:
            rows, places = rows_of(np.unique(pairs[:, numbers])), np.zeros(len(codes), int)
            places[rows] = np.arange(len(rows))
            own = trainer.sharing(X[rows], len(numbers), entries[numbers].max())
            own = replace(own, gram=own.gram and own.gram.on(places))
        if own.gram:
            shares = max(entries[numbers].sum() // _ENTRIES_A_BATCH, 4 * own.threads - 3)
            parts = np.array_split(numbers, min(shares, len(numbers)))
            side_by_side(solve, parts, own, len(parts))
