"""Cross-validation along a path of penalties, whose fits share what they can."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt.data.kernel_blocks import MAX_FEATURES
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples
from psvopt.data.training_sets import TrainingSet, weighted
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.margins.losses import Loss
from psvopt.proofs.margins.models import Model, Scaling
from psvopt.svm.fitting import sharing, train_model
from psvopt.svm.kernel import batches
from psvopt.svm.kernel.dual import Memory
from psvopt.svm.prediction import predicted
from psvopt.svm.training import Trainer, side_by_side

Scaler: TypeAlias = Callable[[Matrix, Floats | None], Scaling]  # from rows and their weights


@dataclass
class Fold:
    """`gamma` and balanced class weights come from its training rows alone, as in a grid search."""

    number: int
    data: TrainingSet
    classes: NDArray[Any]
    trainer: Trainer
    train: Ints
    test: Ints
    train_X: Matrix
    test_X: Matrix
    test_values: Floats | None  # the kernel's, with the training rows, if they are worth keeping
    model: Model | None = None  # the latest
    scores: list[float] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def predictions(self, model: Model, threads: int) -> NDArray[Any]:
        """For the test rows."""
        if self.test_values is None:
            return predicted(model, self.test_X, threads, rough=True)
        model = replace(model, kernel=Kernel("precomputed"), n_features=len(self.train))
        return predicted(model, self.test_values)


class Path:
    """The penalties `Cs` ascend. `progress` is called with the number of fits that are done."""

    def __init__(
        self,
        Cs: Floats,
        loss: Loss,
        score: Callable[[Model, Fold, int], float],
        progress: Callable[[float], object],
    ) -> None:
        self.Cs, self.loss, self.score, self.progress = Cs, loss, score, progress
        self.failures: dict[float, Exception] = {}
        self.starts: dict[float, Model] = {}  # for each C, a fold's model, on all rows' numbers
        self._done = 0

    def scores(self, folds: Iterator[Fold], threads: int) -> Floats:
        """A row for each fold, with NaN where `failures` says why.

        The threads take turns at one fold more than there are of them, so that none waits for long,
        or at fewer if their own kernel matrices are large.
        """
        found: list[list[float]] = []
        group: list[Fold] = []

        def finish() -> None:
            side_by_side(self._advance, group * len(self.Cs), group[0].trainer, most=len(group))
            group.clear()

        for fold in folds:
            found.append(fold.scores)
            group.append(fold)
            sizes = {id(gram.K): gram.K.size for it in group if (gram := it.trainer.gram)}
            is_large = sum(sizes.values()) + max(sizes.values(), default=0) > batches.MAX_ROWS**2
            if len(group) == threads + (threads > 1) or is_large:
                finish()
        if group:
            finish()
        return np.array(found)

    def _advance(self, fold: Fold, shared: Trainer) -> None:
        def report(share: float) -> None:
            self.progress(self._done + share)

        trainer = replace(fold.trainer, deadline=shared.deadline, threads=shared.threads)
        with fold.lock:
            C = float(self.Cs[len(fold.scores)])
            try:
                model = fold.model = train_model(
                    self.loss, fold.data, fold.classes, C, trainer, fold.model, report
                )
                if fold.number == 0:
                    self.starts[C] = replace(model, support=fold.train[model.support])
                score = self._scored(C, model, fold, trainer.threads)
            except UnprovedError as error:
                if trainer.deadline.passed():
                    raise
                self.failures[C], score = error, np.nan
            fold.scores.append(score)
        self._done += 1

    def _scored(self, C: float, model: Model, fold: Fold, threads: int) -> float:
        try:
            return self.score(model, fold, threads)
        except Exception as error:  # as a grid search treats a scorer's failure
            self.failures[C] = error
            return np.nan


def folds_of(
    data: TrainingSet,
    y: NDArray[Any],
    weights: Floats | None,
    splits: list[tuple[Ints, Ints]],
    kernel: Kernel,
    trainer_for: Callable[[Kernel, TrainingSet], Trainer],
    scaler: Scaler | None,
    path: Path,
) -> Iterator[Fold]:
    """`weights` are those of the rows alone, and each split has the training and the test rows."""
    samples, gram = data.samples, None
    if not (
        scaler or kernel.name == "precomputed" or (kernel.has_gamma and kernel.gamma == "scale")
    ):
        trainer = trainer_for(kernel.fitted(samples.X), data)
        gram = _sharing(trainer, data, path.loss, len(splits) * len(path.Cs)).gram
    for number, split in enumerate(splits):
        train, test = (np.arange(len(y))[rows] for rows in split)
        X, test_X = samples.X[train], samples.X[test]
        own_weights = None if weights is None else weights[train]
        if scaler:
            scaling = scaler(X, own_weights)
            X, test_X = scaling.of(X), scaling.of(test_X)
        if kernel.name == "precomputed":
            X, test_X = X[:, train], test_X[:, train]
        subset = _subset(data, X, train, own_weights)
        fitted, ready = subset.ready_for(kernel)
        trainer = replace(trainer_for(fitted, ready), polishes=False, gram=gram and gram.on(train))
        trainer = _sharing(trainer, ready, path.loss, len(path.Cs))
        if len(ready.present) == 2 and not trainer.gram:  # each pair would need its own
            trainer = replace(trainer, memory=Memory())
        values, is_costly = None, X.shape[1] > MAX_FEATURES and not trainer.has_normals
        if is_costly and gram:
            values = gram.K[np.ix_(gram.places[train], gram.places[test])].T
        elif is_costly and trainer.gram and len(test) <= len(train):
            values = fitted.between(X, test_X, False, trainer.threads).T
        yield Fold(number, ready, subset.labels(y.dtype), trainer, train, test, X, test_X, values)


def _sharing(trainer: Trainer, data: TrainingSet, loss: Loss, fits: int) -> Trainer:
    """With no matrix, a fit of two classes goes on from the last one's scores, at half the cost."""
    has_memory = len(data.present) == 2 and not trainer.has_normals
    return sharing(trainer, data, loss, fits // 2 + 1 if has_memory else fits)


def _subset(data: TrainingSet, X: Matrix, rows: Ints, weights: Floats | None) -> TrainingSet:
    present, codes = np.unique(data.samples.codes[rows], return_inverse=True)
    if len(present) < 2:
        raise InputError("the training rows of a fold have only one class: use fewer folds, or SVM")
    own = Samples(X, codes, tuple(data.samples.classes[code] for code in present))
    class_weight = data.class_weight
    if isinstance(class_weight, dict):  # it may name a class that this fold lacks
        class_weight = {label: class_weight.get(label, 1.0) for label in own.classes}
    return weighted(own, weights, class_weight)
