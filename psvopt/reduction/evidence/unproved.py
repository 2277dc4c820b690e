"""What a heuristic can say for its choice: the rule that it applied to each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.certificates import Verdict
from psvopt.reduction.result import Choice, Explanation


@dataclass(frozen=True)
class Rule:
    keeps: bool
    reason: str


class Rulings:
    """Of the rules that apply to a row, in any pair of classes, the last in `rules` decides."""

    def __init__(self, method: str, rules: tuple[Rule, ...], count: int) -> None:
        self.method, self.rules, self.applied = method, rules, np.zeros(count, np.int8)

    def apply(self, rule: Rule, rows: Ints) -> None:
        self.applied[rows] = np.maximum(self.applied[rows], self.rules.index(rule))

    def choice(self, *notes: str) -> Choice:
        keeps = np.array([rule.keeps for rule in self.rules])
        return Choice(np.flatnonzero(keeps[self.applied]), False, self, notes=notes)

    def explain(self, i: int, other: Any) -> Explanation:
        rule = self.rules[self.applied[i]]
        return Explanation(i, rule.keeps, None, f"{rule.reason}; {self._disclaimer()}")

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        raise InputError(f"there is no witness: {self._disclaimer()}. Use the method psv")

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        return Verdict(False, self._disclaimer())

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise UnprovedError(f"there is no proof to write: {self._disclaimer()}")

    def _disclaimer(self) -> str:
        return f"{self.method} is a heuristic, and has no proof"
