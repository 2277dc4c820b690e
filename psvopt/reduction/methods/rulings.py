"""What a heuristic can say for its choice: the rule that it applied to each row."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt.reduction.result import Choice, Evidence, Explanation


@dataclass(frozen=True)
class Rule:
    keeps: bool
    reason: str


class Rulings(Evidence):
    """Of the rules that apply to a row, in any pair of classes, the last in `rules` decides."""

    def __init__(self, method: str, rules: tuple[Rule, ...], count: int) -> None:
        super().__init__(f"{method} is a heuristic, and has no proof")
        self.rules, self.applied = rules, np.zeros(count, np.int8)

    def apply(self, rule: Rule, rows: Ints) -> None:
        self.applied[rows] = np.maximum(self.applied[rows], self.rules.index(rule))

    def choice(self, *notes: str) -> Choice:
        keeps = np.array([rule.keeps for rule in self.rules])
        return Choice(np.flatnonzero(keeps[self.applied]), False, self, notes=notes)

    def explain(self, i: int, other: Any) -> Explanation:
        rule = self.rules[self.applied[i]]
        return Explanation(i, rule.keeps, None, f"{rule.reason}; {self.limit}")
