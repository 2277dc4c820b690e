"""The method `aggregate`: the rows on the soft margin, and centroids of the rows inside it."""

from functools import partial

import numpy as np

from psvopt._base.arrays import Mask
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.certificates import Refusal
from psvopt.proofs.margins.dual import Dual
from psvopt.proofs.margins.knots import Knot, Optimum, Weighted, checked
from psvopt.proofs.margins.machine import Machine
from psvopt.proofs.margins.summaries import intercept_bounds, mark_inside, summarise, weighted_pair
from psvopt.reduction.evidence.summary import SummaryEvidence
from psvopt.reduction.result import Choice
from psvopt.reduction.settings import Settings
from psvopt.reduction.task import Task
from psvopt.svm.linear.path import knot_of, knots_between
from psvopt.svm.linear.rational import exact_knot
from psvopt.svm.linear.training import train


def choose(task: Task) -> Choice:
    _require_fitting(task)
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


def _require_fitting(task: Task) -> None:
    if task.kernel.name != "linear":
        raise InputError(
            "aggregate needs the linear kernel, since with another a centroid is no row; "
            "use the method working-set"
        )
    low, high = task.settings.C_range
    if task.settings.exact and low < high:
        raise InputError("exact=True proves the optimum of one C: give one number, not a range")


def _solve(pair: Weighted, settings: Settings) -> tuple[tuple[Knot, ...], Optimum, Mask]:
    """The knots, the first one's optimum, and the rows to keep."""
    (low, high), trained = settings.C_range, partial(_trained, pair, settings)
    if low < high:
        return knots_between(pair, low, high, trained, settings.threads)
    knot = (exact_knot if settings.exact else knot_of)(trained(low, None), pair, low)
    optimum = checked(knot, pair, settings.threads)
    needed = (optimum.shares > 0) & (optimum.shares < 1)
    for bounds in intercept_bounds(pair, optimum):
        needed[bounds.argmax()] = True
    return (knot,), optimum, needed


def _trained(pair: Weighted, settings: Settings, C: float, start: Machine | None) -> Machine:
    backend, threads = settings.backend if settings.backend.solves_qps else "auto", settings.threads
    return train(
        pair.X, Dual(pair.signs, pair.penalties(C)), start=start, backend=backend, threads=threads
    )
