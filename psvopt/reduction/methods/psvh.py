"""The method `psvh`: Algorithm 3, which keeps the support vectors and the PSVs of the rest."""

from contextlib import suppress

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.data.samples import Samples
from psvopt.errors import UnprovedError
from psvopt.reduction.methods.hull import boundary
from psvopt.reduction.methods.psv import choose_linear, independence_note, psvs_in
from psvopt.reduction.methods.rulings import Rule, Rulings
from psvopt.reduction.result import Choice
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import space_of
from psvopt.reduction.task import Task

_DISCARDABLE = Rule(False, "it is no support vector, and is discardable once those are set aside")
_PSV = Rule(True, "it may become a support vector of the rows that are separable")
_SUPPORT = Rule(True, "it is a support vector of the soft margin")


def choose(task: Task) -> Choice:
    space = space_of(task)
    with suppress(NotSeparableError, UnprovedError):
        return psvs_in(space, task)
    rulings = Rulings("psvh", (_DISCARDABLE, _PSV, _SUPPORT), len(task.samples.X))
    if space.is_independent:
        rulings.apply(_PSV, np.arange(len(task.samples.X)))
        return rulings.choice(independence_note(space))
    settings, is_only_pair = task.quiet().settings, len(task.samples.classes) == 2
    for pair in task.pairs():
        X, rest = space.samples.X[pair.numbers], np.arange(len(pair.X))
        psvs = None if is_only_pair else _psvs(X, pair.signs, settings)
        if psvs is None:
            support = task.train(pair).support
            rulings.apply(_SUPPORT, pair.numbers[support])
            rest = np.delete(rest, support)
            psvs = _psvs(X[rest], pair.signs[rest], settings)
        rulings.apply(_PSV, pair.numbers[rest if psvs is None else rest[psvs]])
    return rulings.choice()


def _psvs(X: Floats, signs: Ints, settings: Settings) -> Ints | None:
    """None if the rows are not proved separable."""
    if len(np.unique(signs)) < 2:  # the other class may yet turn up on any side
        return boundary(X, settings)
    with suppress(NotSeparableError, UnprovedError):
        return choose_linear(Samples(X, (signs > 0).astype(np.int8), (-1, 1)), settings).indices
    return None
