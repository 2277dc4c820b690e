"""Reducing the rows of a source: whole, by a merge tree, or in passes."""

from typing import NamedTuple

from psvopt._base.arrays import Ints
from psvopt.data.chunks import Rows
from psvopt.errors import InputError
from psvopt.proofs.streams.merge_trees import MergeTree
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.bands import Bands
from psvopt.reduction.streams.batches import Moments, Solution, kept_by, reduce_rows
from psvopt.reduction.streams.merge_tree import drops_in_parts, ended, survivors
from psvopt.reduction.streams.passes import can_take_passes, solve_in_passes
from psvopt.reduction.streams.sources import Source, is_large


class Outcome(NamedTuple):
    """`last` is the last reduction, which numbers its own rows. The rest is about all rows."""

    last: Reduction
    kept: Rows
    undecided: Ints
    n_rows: int
    moments: Moments
    proof: MergeTree | tuple[Solution, Bands] | None = None


def reduce_source(source: Source, settings: Settings, keeps_proofs: bool = False) -> Outcome:
    """Large data is read in parts, if the method allows."""
    if is_large(source) and can_take_passes(settings):
        sample = source.sample()
        solution, _ = proof = solve_in_passes(source.gather, sample, settings)
        last = solution.reduction
        return Outcome(last, solution.kept(), last.undecided, sample.n_rows, Moments(), proof)
    if is_large(source) and drops_in_parts(settings):
        pilot = source.pilot()
        pilot = pilot[reduce_rows(pilot, settings.quiet()).indices]
        left = survivors(source, pilot, settings, keeps_proofs)
        found = reduce_whole(left.rows, settings)
        tree = MergeTree(pilot, ended(left.step, found.last))
        return found._replace(n_rows=left.n_rows, moments=left.moments, proof=tree)
    return reduce_whole(source.whole(), settings)


def reduce_whole(rows: Rows, settings: Settings) -> Outcome:
    last, moments = reduce_rows(rows, settings), Moments.of(rows.X, settings)
    undecided = rows.numbers[last.undecided]
    return Outcome(last, kept_by(last, rows.numbers), undecided, len(rows), moments)


def require_parts(settings: Settings, what: str, advice: str) -> None:
    if not (drops_in_parts(settings) or can_take_passes(settings)):
        raise InputError(
            f"{what} takes the methods psv and minimal, with a linear or polynomial kernel, and "
            f"aggregate, with one C and without exact. For any other, {advice}"
        )
