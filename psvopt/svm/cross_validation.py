"""Cross-validation along a path of penalties, each fit starting from the one before."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from psvopt._base.arrays import Floats, Ints, Matrix
from psvopt._base.turns import in_turn
from psvopt.data.kernel_blocks import MAX_FEATURES
from psvopt.data.kernels import Kernel
from psvopt.data.samples import Samples
from psvopt.data.training_sets import TrainingSet, weighted
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.margins.models import Model, Scaling
from psvopt.svm.kernel.dual import Memory
from psvopt.svm.one_against_one import train_model
from psvopt.svm.training import Trainer, side_by_side

Scaler: TypeAlias = Callable[[Matrix, Floats | None], Scaling]  # from rows and their weights
_FEW_ROWS = 5000


@dataclass
class Fold:
    """`gamma` and balanced class weights come from its training rows alone, as in a grid search."""

    data: TrainingSet
    classes: NDArray[Any]
    trainer: Trainer
    train: Ints
    test: Ints
    test_X: Matrix
    model: Model | None = None  # the latest
    scores: list[float] = field(default_factory=list)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Path:
    """The penalties `Cs` ascend. `progress` is called with the number of fits that are done."""

    def __init__(
        self,
        Cs: Floats,
        score: Callable[[Model, Fold, int], float],
        progress: Callable[[float], object],
    ) -> None:
        self.Cs, self.score, self.progress = Cs, score, progress
        self.failures: dict[float, Exception] = {}
        self.starts: dict[float, Model] = {}  # for each C, a fold's model, on all rows' numbers
        self._done, self._turn = 0, threading.Lock()
        self._first: Fold | None = None

    def scores(self, folds: Iterator[Fold], threads: int) -> Floats:
        """A row for each fold, with NaN where `failures` says why.

        The threads take turns at one fold more than there are of them, so that none waits for long.
        """
        found: list[list[float]] = []
        while group := list(islice(folds, threads + (threads > 1))):
            trainer, self._first = group[0].trainer, None if found else group[0]
            side_by_side(self._advance, group * len(self.Cs), trainer, most=len(group))
            found += [fold.scores for fold in group]
        return np.array(found)

    def _advance(self, fold: Fold, shared: Trainer) -> None:
        def report(share: float) -> None:
            self.progress(self._done + share)

        trainer = replace(fold.trainer, deadline=shared.deadline, threads=shared.threads)
        with fold.lock, in_turn(self._turn if _is_light(fold) else None):
            C = float(self.Cs[len(fold.scores)])
            try:
                fold.model = train_model(fold.data, fold.classes, C, trainer, fold.model, report)
                if fold is self._first:
                    self.starts[C] = replace(fold.model, support=fold.train[fold.model.support])
                score = self._scored(C, fold.model, fold, trainer.threads)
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


def _is_light(fold: Fold) -> bool:
    """Whether all that is long in a fit is a compiled loop."""
    count, width = fold.data.samples.X.shape
    return fold.trainer.kernel.name == "rbf" and count <= _FEW_ROWS and width <= MAX_FEATURES


def fold_of(
    data: TrainingSet,
    y: NDArray[Any],
    weights: Floats | None,
    split: tuple[Ints, Ints],
    kernel: Kernel,
    trainer_for: Callable[[Kernel, TrainingSet], Trainer],
    scaler: Scaler | None,
) -> Fold:
    """`weights` are those of the rows alone, and `split` has the training and the test rows."""
    samples, (train, test) = data.samples, (np.arange(len(y))[rows] for rows in split)
    X, test_X = samples.X[train], samples.X[test]
    weights = None if weights is None else weights[train]
    if scaler:
        scaling = scaler(X, weights)
        X, test_X = scaling.of(X), scaling.of(test_X)
    if kernel.name == "precomputed":
        X, test_X = X[:, train], test_X[:, train]
    present, codes = np.unique(samples.codes[train], return_inverse=True)
    if len(present) < 2:
        raise InputError("the training rows of a fold have only one class: use fewer folds, or SVM")
    own = Samples(X, codes, tuple(samples.classes[code] for code in present))
    class_weight = data.class_weight
    if isinstance(class_weight, dict):  # it may name a class that this fold lacks
        class_weight = {label: class_weight.get(label, 1.0) for label in own.classes}
    subset = weighted(own, weights, class_weight)
    fitted, ready = subset.ready_for(kernel)
    memory = Memory() if len(ready.present) == 2 else None  # each pair would need its own
    trainer = replace(trainer_for(fitted, ready), polishes=False, memory=memory)
    return Fold(ready, subset.labels(y.dtype), trainer, train, test, test_X)
