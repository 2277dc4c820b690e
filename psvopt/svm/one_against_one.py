"""Training an SVM for each pair of classes, and gathering them into one model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints
from psvopt._base.rows import taken
from psvopt.data.kernels import Kernel, Lookup
from psvopt.data.training_sets import TrainingSet
from psvopt.proofs.margins.batches import Batch
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.models import Model, orientation, within
from psvopt.svm.kernel.batches import most_rows
from psvopt.svm.training import Task, Trainer, side_by_side

_ENTRIES_A_BATCH = 24_000  # whose arrays the cache holds
_ROWS_A_GROUP = 2048


class _Proved(NamedTuple):
    """Machines, end to end."""

    pairs: Ints  # their numbers
    intercepts: Floats
    objectives: Floats
    gaps: Floats
    normals: Floats | None
    counts: Ints  # of their support vectors
    support: Ints  # positions among all rows
    coefficients: Floats
    remainders: Floats | None = None


def train_model(
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
    start: Model | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Model:
    """`data` is ready for the trainer's kernel, and `classes` are those that are present."""
    X, count = data.samples.X, len(classes)
    pairs = np.array(np.triu_indices(count, 1))
    trainer = trainer.sharing(X, pairs.shape[1], 2 * X.shape[0] / count, data.samples.codes)
    found: list[_Proved] = []
    is_left = np.ones(pairs.shape[1], bool)

    def take(proved: _Proved) -> None:
        found.append(proved)
        is_left[proved.pairs] = False
        progress(1 - is_left.mean())

    if trainer.gram or count > 2:
        _in_batches(data, pairs, C, trainer, take)
    left, tasks, numbers = np.flatnonzero(is_left).tolist(), [], []
    for k in left:
        pair = data.pair(*pairs[:, k])
        rows = None if pair.X is X else pair.numbers
        earlier = None if start is None else within(pair.numbers, start.machine(k))
        name = "the classes " + " and ".join(map(repr, pair.labels))
        tasks.append(Task(rows, Dual(pair.signs, data.penalties(pair, C)), earlier, name))
        numbers.append(pair.numbers)
    share = is_left.mean()
    machines = replace(trainer, gram=None).train_each(
        X, tasks, lambda done: progress(1 - share + share * done)
    )
    for k, it, rows in zip(left, machines, numbers, strict=True):
        own = k, it.intercept, it.objective, it.gap, it.normal, len(it.support)
        fields: list[Any] = [np.array([value]) for value in own]
        fields += rows.take(it.support), it.coefficients, it.remainders
        found.append(_Proved(*fields))
    return _gathered(found, pairs, data, classes, C, trainer)


def _in_batches(
    data: TrainingSet,
    pairs: Ints,
    C: float | None,
    trainer: Trainer,
    take: Callable[[_Proved], None],
) -> None:
    """Without a matrix of all rows, the classes form groups, and every two groups may have one."""
    X, codes = data.samples.X, data.samples.codes
    used = np.arange(len(codes)) if data.used is None else data.used
    sizes = np.bincount(codes if data.used is None else codes[used])[data.present]
    entries = sizes[pairs].sum(axis=0)
    if not len(small := np.flatnonzero(entries <= most_rows(trainer.gram))):
        return
    by_class, lasts = used[np.argsort(codes[used], kind="stable")], np.cumsum(sizes)

    def rows_of(classes: Ints) -> Ints:
        ends = np.cumsum(sizes[classes])
        return by_class.take(np.arange(ends[-1]) + np.repeat(lasts[classes] - ends, sizes[classes]))

    def solve(numbers: Ints, own: Trainer) -> None:
        rows = rows_of(sides := pairs[:, numbers].T.ravel())
        signs = np.repeat(np.tile(np.array([-1, 1], np.int8), len(numbers)), sizes[sides])
        costs = C if C is None or data.weights is None else C * data.weights[rows]
        batch = Batch(Dual(signs, costs), rows, np.append(0, np.cumsum(entries[numbers])))
        fits = own.solve(batch)
        owners, is_proved = batch.owners(fits.support), fits.gaps <= own.tol
        figures, is_kept = (numbers, *fits[2:], batch.sum(owners)), is_proved[owners]
        fields: list[Any] = [None if it is None else it[is_proved] for it in figures]
        fields += rows[fits.support[is_kept]], fits.values[is_kept]
        take(_Proved(*fields))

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


def _gathered(
    found: list[_Proved],
    pairs: Ints,
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
) -> Model:
    def joined(field: str) -> Any:
        parts = [getattr(it, field) for it in found]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    X, sign, rows = data.samples.X, orientation(classes), joined("support")
    ranks = np.searchsorted(data.present, np.arange(len(data.samples.classes)))
    ranks, by_pair = ranks.astype(np.min_scalar_type(len(classes))), np.argsort(joined("pairs"))
    support = rows if len(classes) == 2 else np.flatnonzero(np.bincount(rows))
    codes = ranks.take(data.samples.codes.take(support))
    order = np.argsort(codes, kind="stable")
    support, codes = support.take(order), codes.take(order)

    def packed(values: Floats) -> Floats:
        if len(classes) == 2:
            return values.take(order)[None]
        table, places = np.zeros((len(classes) - 1, len(support))), np.zeros(X.shape[0], int)
        places[support] = np.arange(len(support))
        (first, second), places = (
            pairs[:, joined("pairs")].repeat(joined("counts"), 1),
            places[rows],
        )
        table[np.where(codes[places] == first, second - 1, first), places] = sign * values
        return table

    remainders = None
    if any(it.remainders is not None for it in found):
        rests = [0 * it.coefficients if it.remainders is None else it.remainders for it in found]
        remainders = packed(np.concatenate(rests))
    counts = np.diff(np.searchsorted(codes, np.arange(len(classes) + 1, dtype=codes.dtype)))
    return model_on(support, counts, data, classes, C, trainer)(
        packed(joined("coefficients")),
        sign * joined("intercepts")[by_pair],
        joined("objectives")[by_pair],
        joined("gaps")[by_pair],
        sign * joined("normals")[by_pair] if trainer.has_normals else None,
        remainders,
        None if data.weights is None else data.weights[support],
    )


def model_on(
    support: Ints,
    counts: Ints,
    data: TrainingSet,
    classes: NDArray[Any],
    C: float | None,
    trainer: Trainer,
) -> Callable[..., Model]:
    """A `Model` with these support vectors, which still takes its machines' numbers."""
    X, is_gram = data.samples.X, isinstance(trainer.kernel.name, Lookup)
    return partial(
        Model,
        Kernel("precomputed") if is_gram else trainer.kernel,
        C,
        data.class_weight,
        trainer.tol,
        classes,
        X.shape[0] if is_gram else X.shape[1],
        support,
        counts,
        np.zeros((0, X.shape[0])) if is_gram else taken(X, support, trainer.threads),
    )
