"""The method `relabel`, of Cervantes et al.: an SVM learns where the support vectors lie."""

import numpy as np

from psvopt._base.arrays import Ints, Mask
from psvopt.data.class_pairs import ClassPair
from psvopt.data.sampling import sample_of_each
from psvopt.reduction import forecast
from psvopt.reduction.methods.rulings import Rule, Rulings
from psvopt.reduction.result import Choice
from psvopt.reduction.task import Task
from psvopt.svm import training

_FAR = Rule(False, "the second SVM places it away from the support vectors of the sample")
_NEAR = Rule(True, "the second SVM places it among the support vectors of the sample")
_SUPPORT = Rule(True, "it is a support vector of the sample")
_NEEDS_A_CURVE = (
    "relabel looks for a band around the border, which a linear kernel cannot enclose. "
    "Give it the kernel rbf, or use the method working-set."
)


def choose(task: Task) -> Choice:
    rulings = Rulings("relabel", (_FAR, _NEAR, _SUPPORT), len(task.samples.X))
    generator = task.settings.generator()
    is_linear = task.kernel.name == "linear"
    if is_linear:
        forecast.warn(_NEEDS_A_CURVE)
    for pair in task.pairs():
        sample = sample_of_each(pair.signs, task.settings.sample_size, generator)
        support = sample[task.train(pair, sample).support]
        rulings.apply(_SUPPORT, pair.numbers[support])
        rulings.apply(_NEAR, pair.numbers[_recovered(task, pair, sample, support)])
    return rulings.choice(_NEEDS_A_CURVE) if is_linear else rulings.choice()


def _recovered(task: Task, pair: ClassPair, sample: Ints, support: Ints) -> Mask:
    """The rows that an SVM, trained to tell support vectors from the rest, takes for such."""
    is_support = np.isin(sample, support)
    if is_support.all():
        return np.ones(len(pair.X), bool)
    # Without balance, the few support vectors would be given up as errors.
    balance = len(sample) / (2 * np.where(is_support, len(support), len(sample) - len(support)))
    labels, threads = np.where(is_support, 1, -1), task.settings.threads
    second = training.fit(task.kernel, pair.X[sample], labels, task.C, balance, threads)
    return second.scores(pair.X, rough=True, threads=threads) > 0
