"""`aggregate` in one pass: rows far from the margin are forgotten, and centroids stand for them.

Rows are forgotten for a region of models, which is drawn so that the optimum of a shuffled stream
will hardly ever leave it.
"""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from psvopt.data.chunks import Gather, Rows
from psvopt.proofs.certificates import Verdict
from psvopt.proofs.margins.kept_rows import Machines
from psvopt.proofs.margins.sums import shifted_intercept
from psvopt.proofs.streams.aggregates import Aggregate, merged_together, together
from psvopt.proofs.streams.ellipsoids import Region
from psvopt.proofs.streams.forgotten import Forgotten
from psvopt.reduction.methods.aggregate import machines_of
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.batches import Solution
from psvopt.reduction.streams.confidence import MIN_BAND, ellipsoid_around
from psvopt.reduction.streams.passes import solve_in_passes
from psvopt.reduction.streams.sampling import Sample

_GROWTH = 1.2  # of the rows' weight, between two regions
_WORTHWHILE = 0.95  # of the band, at most, may be left by a new region


def step(
    band: Rows, forgotten: Forgotten, settings: Settings, may_forget: bool
) -> tuple[Rows, Forgotten, Solution, Verdict]:
    """What to hold, and the answer so far. `band` has the new rows too, and two classes or more."""
    rows = forgotten.beside(band)
    latest = forgotten.regions[-1] if may_forget and forgotten.regions else None
    if latest and latest.classes == rows.classes() and np.array_equal(latest.origin, rows.origin):
        rows = rows.merged(latest.sides, latest.classes, forgotten.is_settled)
    else:
        rows, latest = replace(rows, band=band.without_copies()), None
    solution = Solution.of(rows, settings)
    verdict = forgotten.verdict(rows, solution.optima)
    band, forgotten = rows.band, replace(forgotten.holding(rows), is_settled=bool(verdict))
    if may_forget and (not (latest and verdict) or rows.weight > _GROWTH * forgotten.weight):
        band, forgotten = _with_new_region(rows, forgotten, solution.optima.machines, solution.C)
    return band, forgotten, solution, verdict


def after_passes(
    band: Rows, forgotten: Forgotten, gather: Gather, sample: Sample, settings: Settings
) -> tuple[Rows, Forgotten]:
    """What to hold after many rows that can be read again, whose order must not cost the proof.

    So the optimum is found first, and they are then forgotten for a region around it.
    """
    before = forgotten.beside(band)
    earlier = before.centred()
    earlier = replace(earlier, X=earlier.X + before.origin, numbers=np.arange(len(earlier)))
    whole = Sample(earlier, np.ones(len(earlier)), Counter(earlier.y.tolist()))
    solution, _ = solve_in_passes(
        lambda work, combine: [work(earlier), *gather(work, combine)],
        Sample.joined([whole, sample]),
        settings,
    )
    squares = forgotten.squares + float((sample.rows.every_weight**2 / sample.counts).sum())
    region = _region_around(solution.rows, solution.optima.machines, solution.C, squares)

    def forget(chunk: Rows) -> Aggregate:
        return Aggregate.of(chunk.weighted(), region.origin).merged(region.sides, region.classes)

    combine = partial(merged_together, region.sides, region.classes)
    rows = together([combine(gather(forget, combine)), before]).measured_from(region.origin)
    regions = (*forgotten.regions, region)
    return rows.band, replace(
        forgotten.holding(rows), regions=regions, weight=rows.weight, squares=squares
    )


def after_batch(batch: Rows, reduction: Reduction, C: float) -> tuple[Rows, Forgotten]:
    """What a stream must hold to go on from rows that have been reduced."""
    rows = Aggregate.of(batch)
    machines = {
        codes: replace(it, intercept=shifted_intercept(it.normal, it.intercept, rows.origin))
        for codes, it in machines_of(reduction).items()
        if it.normal is not None
    }
    band, forgotten = _with_new_region(rows, Forgotten.nothing_of(batch), machines, C)
    return band.copy(), forgotten


def _with_new_region(
    rows: Aggregate, forgotten: Forgotten, machines: Machines, C: float
) -> tuple[Rows, Forgotten]:
    """The band that is left by a region around the rows' machines, unless it gains too little."""
    if len(rows.band) > 2 * MIN_BAND:
        region = _region_around(rows, machines, C, forgotten.squares)
        fewer = rows.merged(region.sides, region.classes, forgotten.is_settled)
        if len(fewer) < _WORTHWHILE * len(rows):
            regions = (*forgotten.regions, region)
            return fewer.band, replace(
                forgotten.holding(fewer), regions=regions, weight=rows.weight
            )
    return rows.band, forgotten


def _region_around(rows: Aggregate, machines: Machines, C: float, squares: float) -> Region:
    """`squares` is the sum of all rows' squared weights."""
    ellipsoids, row_weight = {}, squares / rows.weight
    for pair, weights in rows.pairs(1.0):
        is_real, model = pair.numbers < len(rows.band), machines[pair.codes].hyperplane
        ellipsoids[pair.codes] = ellipsoid_around(pair, weights, is_real, model, C, row_weight)
    return Region(rows.origin, rows.classes(), ellipsoids)
