"""Adding many rows that can be read again, such as large files, to a stream of `aggregate`.

Their order must not cost the proof. So their optimum is found first, and they are then forgotten
for a region around it.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from psvopt.proofs.margins.ellipsoids import Region
from psvopt.reduction.streams.condensed import Condensed, merged_together, together
from psvopt.reduction.streams.forgetting import region_around
from psvopt.reduction.streams.passes import Pass, aggregate_in_passes
from psvopt.reduction.streams.rows import Rows
from psvopt.reduction.streams.samples import Sample
from psvopt.reduction.streams.stream import Stream

_T = TypeVar("_T")


def with_backlog(stream: Stream, read: Pass, sample: Sample) -> Stream:
    """`stream` holds the earlier rows, and the new ones are numbered after them."""
    assert stream.forgotten is not None
    before = stream.forgotten.beside(stream.held)
    earlier = before.centred()
    earlier = replace(earlier, X=earlier.X + before.origin, numbers=np.arange(len(earlier)))

    def read_all(work: Callable[[Rows], _T], combine: Callable[[Sequence[_T]], _T]) -> _T:
        return combine([work(earlier), read(work, combine)])

    whole = Sample(earlier, np.ones(len(earlier)), Counter(earlier.y.tolist()))
    summary = aggregate_in_passes(read_all, Sample.joined([whole, sample]), stream.settings).summary
    squares = stream.forgotten.squares + float((sample.rows.every_weight**2 / sample.counts).sum())
    region = region_around(summary.rows, summary.machines, summary.C, squares)
    new = read(partial(_forget, region), partial(merged_together, region.sides, region.classes))
    rows = together([new, before]).measured_from(region.origin)
    forgotten = replace(
        stream.forgotten.holding(rows),
        regions=(*stream.forgotten.regions, region),
        weight=rows.weight,
        squares=squares,
    )
    return replace(stream, held=rows.band, forgotten=forgotten).reduced()


def _forget(region: Region, chunk: Rows) -> Condensed:
    return Condensed.of(chunk.weighted(), region.origin).merged(region.sides, region.classes)
