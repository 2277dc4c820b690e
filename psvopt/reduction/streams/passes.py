"""`aggregate` on rows that can be read again, but not held: aggregate, solve, disaggregate.

The SVM of a sample is the first iterate. Each pass keeps a band of rows near the margins of the
iterates so far, and merges the others by their sides of all those margins. The SVM of what is left
is the next iterate, and the same pass checks the last one on all rows. The groups only ever get
finer, so the lower bound rises until it meets the objective.
"""

from contextlib import suppress

from psvopt._base.pickles import forward
from psvopt.data.chunks import Gather
from psvopt.errors import UnprovedError
from psvopt.proofs.streams.aggregates import Aggregate
from psvopt.proofs.streams.passes import require_same_sums, scan
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.bands import Bands
from psvopt.reduction.streams.batches import Solution
from psvopt.reduction.streams.sampling import Sample, band_size

forward(__name__)

_MAX_PASSES = 30


def can_take_passes(settings: Settings) -> bool:
    """One C, in floats. A range, or a proof in rationals, needs all rows in memory."""
    low, high = settings.C_range
    is_linear = settings.method == "aggregate" and settings.kernel == "linear"
    return is_linear and low == high and not settings.exact


def solve_in_passes(gather: Gather, sample: Sample, settings: Settings) -> tuple[Solution, Bands]:
    """The optimum of all rows, and the bands by which its rows were aggregated."""
    class_weights = sample.class_weights(settings.class_weight)
    sample = sample.weighted(class_weights)
    drawn = Aggregate.of(sample.rows)
    room = band_size(sample.n_rows, len(drawn.origin))
    bands = Bands(drawn.origin, drawn.classes(), class_weights)
    bands = bands.adding(Solution.of(drawn, settings).optima, sample, room)
    rows = scan(gather, bands, None)[0]
    for _ in range(_MAX_PASSES):
        solution = Solution.of(rows, settings)
        further = bands.adding(solution.optima, sample, room // 8)
        with suppress(UnprovedError):  # it only saves passes
            further = further.adding(
                Solution.of(bands.with_sample(rows, sample), settings).optima, sample, room
            )
        rows, losses = scan(gather, further, solution.optima)
        require_same_sums(solution.rows, rows, bands.classes)
        if verdict := solution.optima.verdict(solution.rows, losses):
            return solution, bands
        bands = further
        del solution  # it holds the last band twice
    raise UnprovedError(
        f"no optimum was proved in {_MAX_PASSES} passes over the rows: {verdict.reason}"
    )
