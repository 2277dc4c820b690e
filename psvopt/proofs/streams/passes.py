"""One pass over all rows, which aggregates them and adds up the losses of some models."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

import numpy as np

from psvopt._base.arrays import Floats, Ints, Mask, slices
from psvopt.data.chunks import ChangedError, Gather, Rows, folded
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.sums import Sums
from psvopt.proofs.streams.aggregates import Aggregate, Optima, merged_together

_CELLS_AT_ONCE = 2**18  # so that the work on them stays in the cache
# Sums in another order differ by at most this share, up to a million terms at each level.
_SAME_SUM = 1e-10
_SHARE_OF_ALL = 1e-4  # so that `_SAME_SUM` of it is some ulps of a column's largest value


class Plan(Protocol):
    """How a pass aggregates. The lower bound holds whatever the `grouping`."""

    @property
    def origin(self) -> Floats: ...
    @property
    def classes(self) -> tuple[Any, ...]: ...
    @property
    def class_weights(self) -> dict[Any, float]: ...
    def grouping(self, X: Floats, codes: Ints) -> tuple[Mask, Mask]: ...


def scan(gather: Gather, plan: Plan, optima: Optima | None) -> tuple[Aggregate, list[Sums]]:
    combine = partial(_combined, plan)
    return combine(gather(partial(_of_chunk, plan, optima), combine))


def check_again(gather: Gather, plan: Plan, before: Aggregate, optima: Optima) -> Verdict:
    """Whether the rows still give the same aggregate, and its optima are those of all rows."""
    rows, losses = scan(gather, plan, optima)
    old, new = (
        np.column_stack([it.X, it.every_weight]) for it in (before.centred(), rows.centred())
    )
    allowed = _SAME_SUM * (abs(old) + abs(old).mean(axis=0))
    if old.shape != new.shape or not (abs(old - new) <= allowed).all():
        raise ChangedError
    return optima.verdict(rows, losses)


def require_same_sums(before: Aggregate, now: Aggregate, classes: tuple[Any, ...]) -> None:
    """Merging leaves each class's weight and mean as they are."""
    sums, sizes = [], 0.0
    for rows in (before.centred(), now.centred()):
        members = (rows.codes(classes) == np.arange(len(classes))[:, None]) * rows.every_weight
        sums.append(np.column_stack([members @ rows.X, members.sum(axis=1)]))
        # A centroid is summed from a point amid all classes, so it errs even where its own are 0.
        floor = _SHARE_OF_ALL * abs(rows.X).max(axis=0)
        sizes += np.column_stack([members @ (abs(rows.X) + floor), members.sum(axis=1)])
    if not (abs(sums[0] - sums[1]) <= _SAME_SUM * sizes).all():
        raise ChangedError


def _of_chunk(plan: Plan, optima: Optima | None, chunk: Rows) -> tuple[Aggregate, list[Sums]]:
    if len(parts := slices(len(chunk), _CELLS_AT_ONCE // chunk.X.shape[1] + 1)) > 1:
        combine = partial(_combined, plan)
        return combine(folded((_of_chunk(plan, optima, chunk[it]) for it in parts), combine))
    rows = Aggregate.of(chunk.weighted_by_class(plan.class_weights), plan.origin)
    losses = optima.losses(rows, plan.classes) if optima else []
    return rows.merged(plan.grouping, plan.classes), losses


def _combined(
    plan: Plan, parts: Sequence[tuple[Aggregate, list[Sums]]]
) -> tuple[Aggregate, list[Sums]]:
    losses = [sum(each[1:], each[0]) for each in zip(*(it[1] for it in parts), strict=True)]
    return merged_together(plan.grouping, plan.classes, [it[0] for it in parts]), losses
