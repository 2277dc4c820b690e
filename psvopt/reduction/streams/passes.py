"""`aggregate` on rows that can be read again, but not held: files, and Dask data.

One pass draws a sample, whose SVM is the first guess. Each further pass keeps a band of rows near
the margins of the guesses so far, and merges the others by their sides of all those margins. The
SVM of what is left is the next guess, and the same pass checks the last one on all rows. The groups
only ever get finer, so the lower bound rises until it meets the objective.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

import numpy as np

from psvopt._base.arrays import Floats, slices
from psvopt.errors import UnprovedError
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins import merging
from psvopt.proofs.margins.sums import Sums
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.condensed import (
    Condensed,
    Summary,
    codes_among,
    lower_bounds,
    merged_together,
)
from psvopt.reduction.streams.guesses import Guesses
from psvopt.reduction.streams.rows import ChangedError, Rows
from psvopt.reduction.streams.samples import Sample, band_size

_T = TypeVar("_T")
_MOST_PASSES = 30
_PARTS_AT_ONCE = 64
_CELLS_AT_ONCE = 2**18  # so that the work on them stays in the cache
_SAME_SUM = 1e-10


class Pass(Protocol):
    def __call__(self, work: Callable[[Rows], _T], combine: Callable[[Sequence[_T]], _T]) -> _T:
        """Read all rows once. `combine` joins what `work` makes of each chunk, in their order."""


@dataclass(frozen=True, eq=False)
class Aggregated:
    """A summary, and the guesses by which its rows were condensed."""

    summary: Summary
    guesses: Guesses

    def verify(self, read: Pass) -> Verdict:
        """Condense all rows anew, which gives the lower bounds, and add up their losses."""
        rows, losses = _read(read, self.guesses, self.summary)
        _require_same_rows(self.summary.rows.centred(), rows.centred())
        verdicts = _verdicts(self.summary, rows, losses)
        worst = max(verdicts, key=lambda verdict: (not verdict, verdict.residual))
        return worst and self.summary.reduction.verify() and worst


def in_turn(results: Iterable[_T], combine: Callable[[Sequence[_T]], _T]) -> _T:
    """`combine` of all results, of which few are held at a time."""
    held: list[_T] = []
    for result in results:
        held = [*held, result] if len(held) < _PARTS_AT_ONCE else [combine(held), result]
    return combine(held)


def can_take_passes(settings: Settings) -> bool:
    """One C, in floats. A range, or a proof in rationals, needs all rows in memory."""
    low, high = settings.C_range
    is_linear = settings.method == "aggregate" and settings.kernel == "linear"
    return is_linear and low == high and not settings.exact


def aggregate_in_passes(read: Pass, sample: Sample, settings: Settings) -> Aggregated:
    class_weights = sample.class_weights(settings.class_weight)
    sample = sample.weighted(class_weights)
    drawn = Condensed.of(sample.rows)
    room = band_size(sample.n_rows, len(drawn.origin))
    guesses = Guesses(drawn.origin, drawn.classes(), class_weights)
    guesses = guesses.adding(Summary.of(drawn, settings), sample, room)
    rows = _read(read, guesses, None)[0]
    for _ in range(_MOST_PASSES):
        summary = Summary.of(rows, settings)
        further = guesses.adding(summary, sample, room // 8)
        with suppress(UnprovedError):  # it is only a guess
            further = further.adding(
                Summary.of(guesses.with_sample(rows, sample), settings), sample, room
            )
        rows, losses = _read(read, further, summary)
        _require_same_sums(summary.rows, rows, guesses.classes)
        verdicts = _verdicts(summary, summary.rows, losses)
        if all(verdicts):
            return Aggregated(summary, guesses)
        guesses = further
        del summary  # it holds the last band twice
    reason = next(verdict.reason for verdict in verdicts if not verdict)
    raise UnprovedError(f"no optimum was proved in {_MOST_PASSES} passes over the rows: {reason}")


def _read(read: Pass, guesses: Guesses, summary: Summary | None) -> tuple[Condensed, list[Sums]]:
    """The condensed rows, and the losses of the summary's models."""
    models, C = (summary.models, summary.C) if summary else ([], 1.0)
    return read(partial(_of_chunk, guesses, models, C), partial(_combined, guesses))


def _of_chunk(
    guesses: Guesses, models: list[tuple[tuple[int, int], Floats, float]], C: float, chunk: Rows
) -> tuple[Condensed, list[Sums]]:
    if len(parts := slices(len(chunk), _CELLS_AT_ONCE // chunk.X.shape[1] + 1)) > 1:
        found = (_of_chunk(guesses, models, C, chunk[part]) for part in parts)
        return in_turn(found, partial(_combined, guesses))
    rows = chunk.weighted_by_class(guesses.class_weights)
    X, codes, losses = rows.X - guesses.origin, codes_among(rows, guesses.classes), []
    for (first, second), normal, level in models:
        own = slice(None) if len(guesses.classes) == 2 else (codes == first) | (codes == second)
        signs, penalties = np.where(codes[own] == second, 1, -1), C * rows.every_weight[own]
        losses.append(merging.losses(X[own], signs, penalties, normal, level))
    return Condensed.of(rows, guesses.origin).merged(guesses.grouping, guesses.classes), losses


def _combined(
    guesses: Guesses, parts: Sequence[tuple[Condensed, list[Sums]]]
) -> tuple[Condensed, list[Sums]]:
    losses = [sum(each[1:], each[0]) for each in zip(*(it[1] for it in parts), strict=True)]
    return merged_together(guesses.grouping, guesses.classes, [it[0] for it in parts]), losses


def _verdicts(summary: Summary, rows: Condensed, losses: list[Sums]) -> list[Verdict]:
    lower = lower_bounds(rows, summary.machines, summary.C)
    checked = zip(summary.models, losses, strict=True)
    return [
        merging.near_optimal(sums, normal, lower[codes]) for (codes, normal, _), sums in checked
    ]


def _require_same_rows(before: Rows, now: Rows) -> None:
    old, new = (np.column_stack([it.X, it.every_weight]) for it in (before, now))
    if (
        old.shape != new.shape
        or (abs(old - new) > _SAME_SUM * (abs(old) + abs(old).mean(axis=0))).any()
    ):
        raise ChangedError


def _require_same_sums(before: Condensed, now: Condensed, classes: tuple[Any, ...]) -> None:
    """Merging leaves each class's weight and mean as they are."""
    sums, sizes = [], 0.0
    for rows in (before.centred(), now.centred()):
        members = (
            codes_among(rows, classes) == np.arange(len(classes))[:, None]
        ) * rows.every_weight
        sums.append(np.column_stack([members @ rows.X, members.sum(axis=1)]))
        sizes += np.column_stack([members @ abs(rows.X), members.sum(axis=1)])
    if (abs(sums[0] - sums[1]) > _SAME_SUM * sizes).any():
        raise ChangedError
