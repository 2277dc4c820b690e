"""The method `aggregate`: the rows on the soft margin, and centroids of the rows inside it."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints, Mask
from psvopt._base.rounding import require_exact
from psvopt.data.class_pairs import class_pair
from psvopt.errors import UnprovedError
from psvopt.formats.proof_files import encode_summary
from psvopt.proofs.certificates import Refusal, Verdict
from psvopt.proofs.files import summaries
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.kept_rows import Machines
from psvopt.proofs.margins.knots import Knot, Optimum, Weighted, checked
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.summaries import (
    Knots,
    Summary,
    intercept_bounds,
    mark_inside,
    summarise,
    verify_summary,
    weighted_pair,
)
from psvopt.reduction.result import Choice, Evidence, Explanation, Reduction, rivals_of
from psvopt.reduction.settings import Settings
from psvopt.reduction.task import Task
from psvopt.svm.linear.path import knot_of, knots_between
from psvopt.svm.linear.rational import exact_knot
from psvopt.svm.linear.training import train


def choose(task: Task) -> Choice:
    samples, knots = task.samples, {}
    is_kept = np.zeros(len(samples.codes), bool)
    inside = np.zeros((len(is_kept), len(samples.classes)), bool)
    for pair in task.pairs():
        try:
            knots[pair.codes], first, needed = _solve(
                weighted_pair(pair, task.weights), task.settings
            )
        except (UnprovedError, Refusal) as error:
            reason = error.verdict.reason if isinstance(error, Refusal) else error
            names = " and ".join(map(repr, pair.labels))
            raise UnprovedError(
                f"no optimum was proved for the classes {names}: {reason}"
            ) from None
        is_kept[pair.numbers[needed]] = True
        mark_inside(inside, pair, first)
    summary = summarise(samples, task.weights, np.flatnonzero(is_kept), inside)
    evidence = SummaryEvidence(task.quiet(), summary, knots, inside)
    return Choice(
        summary.kept,
        False,
        evidence,
        made_up=(summary.points, tuple(samples.classes[code] for code in summary.codes)),
        weights=np.append(task.weights_of(summary.kept), summary.weights),
        promise=f"With their weights, these rows give the linear SVM of all rows {evidence.scope}.",
    )


def _solve(pair: Weighted, settings: Settings) -> tuple[tuple[Knot, ...], Optimum, Mask]:
    """The knots, the first one's optimum, and the rows to keep."""
    (low, high), trained = settings.C_range, partial(_trained, settings)
    if low < high:
        return knots_between(pair, low, high, trained, settings.threads)
    knot = (exact_knot if settings.exact else knot_of)(trained(pair, low, None), pair, low)
    optimum = checked(knot, pair, settings.threads)
    needed = (optimum.shares > 0) & (optimum.shares < 1)
    for bounds in intercept_bounds(pair, optimum):
        needed[bounds.argmax()] = True
    return (knot,), optimum, needed


def _trained(settings: Settings, pair: Weighted, C: float, start: Machine | None) -> Machine:
    backend, threads = settings.backend if settings.backend.solves_qps else "auto", settings.threads
    return train(
        pair.X, Dual(pair.signs, pair.penalties(C)), start=start, backend=backend, threads=threads
    )


@dataclass(frozen=True)
class SummaryEvidence(Evidence):
    """`inside` says for each row against which classes it lies inside the margin."""

    task: Task
    summary: Summary
    knots: Knots
    inside: Mask

    @property
    def limit(self) -> str:  # type: ignore[override]
        return f"aggregate holds {self.scope}, not for future rows. Use the method psv"

    @property
    def scope(self) -> str:
        return summaries.for_C(*self.task.settings.C_range)

    def explain(self, i: int, other: Any) -> Explanation:
        samples, margins = self.task.samples, {}
        own = int(samples.codes[i])
        for rival in rivals_of(samples, i, other):
            path = self.knots[min(own, rival), max(own, rival)]
            models = np.array([knot.model for knot in path], float)
            scores = (samples.X[[i]] @ models[:, :-1].T).ravel() + models[:, -1]
            margins[rival] = scores if own > rival else -scores
        is_kept = i in self.summary.kept
        rival = min(
            margins, key=lambda it: (abs(margins[it] - 1) if is_kept else margins[it]).min()
        )
        low, high = (f"{end:.4g}" for end in (margins[rival].min(), margins[rival].max()))
        found = f"y f(x) is {low}" if low == high else f"y f(x) runs from {low} to {high}"
        reason = f"{self._fate(i, is_kept)}: against class {samples.classes[rival]!r}, {found}"
        return Explanation(i, is_kept, None, f"{self.scope} {reason}", samples.classes[rival])

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        task = self.task
        if exact:
            require_exact(task.samples.rounded)
            if not task.settings.exact:
                return Verdict(False, summaries.IN_FLOATS)
        summary = replace(self.summary, kept=kept)
        return verify_summary(
            task.samples, task.weights, summary, self.knots, task.settings.threads
        )

    def stored(self, kept: Ints) -> dict[str, Any]:
        task, summary = self.task, replace(self.summary, kept=kept)
        class_weight = task.settings.class_weight
        return encode_summary(task.samples, task.weights, class_weight, summary, self.knots)

    def _fate(self, i: int, is_kept: bool) -> str:
        if is_kept and isinstance(self.task.settings.C, tuple):
            return "it may meet a margin"
        if is_kept:
            return "it lies on a margin or bounds an intercept"
        if self.inside[i].any():
            return "it lies inside a margin, so a centroid stands for it"
        return "it lies outside the margin, so it does not move the optimum"


def machines_of(reduction: Reduction) -> Machines:
    """The SVM of each pair of classes, for the least C."""
    evidence = reduction._evidence
    assert isinstance(evidence, SummaryEvidence)
    task, machines = evidence.task, {}
    for codes, (knot, *_) in evidence.knots.items():
        machines[codes] = knot.machine(weighted_pair(class_pair(task.samples, codes), task.weights))
    return machines
