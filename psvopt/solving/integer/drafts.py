"""A tree while it is being written: the compiled log, and the leaves in rationals."""

from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq
from scipy import sparse

from psvopt._base.rationals import rationals
from psvopt._native.branching import Log
from psvopt.proofs.integer.trees import Tree

_FRACTION_ENTRIES = 25  # what a multiplier in rationals counts for


class Draft:
    def __init__(self, rows: int, columns: int) -> None:
        self.log, self.columns = Log(rows + columns), columns
        self._fractions: list[dict[int, Fraction]] = []
        self._entries = 0  # of those
        self._bounds: list[fmpq] = []  # the least that one of those gives

    @property
    def entries(self) -> int:
        """Its size in memory, at 12 bytes each."""
        return int(self.log.steps.size + self.log.multipliers.size + self._entries)

    def close(self, multipliers: dict[int, Fraction], bound: fmpq | None = None) -> None:
        self._fractions.append(multipliers)
        self._entries += _FRACTION_ENTRIES * len(multipliers)
        self.log.leaf(-len(self._fractions))
        if bound is not None:
            self._bounds = [min([*self._bounds, bound])]

    def mark(self) -> tuple[Any, ...]:
        counts = self.log.steps.close() + 1, self.log.multipliers.count, len(self._fractions)
        return *counts, self._entries, self.log.weakest, self._bounds

    def rewind(self, mark: tuple[Any, ...]) -> None:
        steps, multipliers, fractions, self._entries, self.log.weakest, self._bounds = mark
        self.log.steps.truncate(steps)
        self.log.multipliers.truncate(multipliers)
        del self._fractions[fractions:]

    def tree(self) -> tuple[Tree, list[fmpq]]:
        """A copy, with the weakest bounds of its leaves."""
        log = self.log
        log.steps.close()
        values, codes, _ = log.steps.arrays()
        signs, lines = np.sign(codes).astype(np.int8), log.objective + 1 + log.forms.count
        tree = Tree(
            signs,
            np.where(signs, abs(codes) - 1, values).astype(np.int32),
            np.where(signs, values, 0.0),
            sparse.csr_array(log.forms.arrays(), shape=(log.forms.count, self.columns)),
            sparse.csr_array(log.multipliers.arrays(), shape=(log.multipliers.count, lines)),
            tuple(self._fractions),
        )
        return tree, [*self._bounds, *rationals(np.array([log.weakest] * (log.weakest < np.inf)))]
