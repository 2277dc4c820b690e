"""Reducing the rows of a source: whole, in passes, or by a merge tree.

In the tree, each chunk is reduced and then the survivors, a few lists at a time. Each chunk is
joined by the pilot rows, which have every class. So a chunk that lacks some is no special case.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from psvopt._base.arrays import Ints
from psvopt.data.chunks import Combine, Rows, joined
from psvopt.errors import InputError
from psvopt.proofs.streams.merge_trees import MergeTree, Step, with_pilot
from psvopt.reduction.engine.evidence import HardMarginEvidence
from psvopt.reduction.names import ORDER_FREE_METHODS
from psvopt.reduction.result import Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.batches import Moments, Solution, kept_by, on_hulls, reduce_rows
from psvopt.reduction.streams.passes import Plan, can_take_passes, solve_in_passes
from psvopt.reduction.streams.sampling import Sample

_T = TypeVar("_T")
_MAX_CELLS_WHOLE = 2**23
_MIN_CELLS = 1_500_000  # in a chunk, so that the fixed cost of a reduction counts for little


class Source(Protocol):
    """Numbered rows that can be read any number of times: data files, or Dask data."""

    @property
    def is_distributed(self) -> bool:
        """Whether Dask reads the chunks, several at once."""

    @property
    def size(self) -> float:
        """The number of values, or infinity if that is not known."""

    def pilot(self) -> Rows:
        """A few rows of every class."""

    def sample(self) -> Sample:
        """Rows that stand for all."""

    def gather(
        self, work: Callable[[Rows], _T], combine: Combine[_T], min_cells: int = 0
    ) -> list[_T]:
        """One pass: `work` on each chunk, and `combine` on neighbours until a few are left.

        Where it costs no traffic, smaller chunks are first joined to `min_cells` values.
        """

    def whole(self) -> Rows:
        """All rows, in memory."""


def is_large(source: Source) -> bool:
    """Whether it pays to read the rows several times, and not to hold them."""
    return source.is_distributed or source.size > _MAX_CELLS_WHOLE


class Outcome(NamedTuple):
    """`last` is the last reduction, which numbers its own rows. The rest is about all rows."""

    last: Reduction
    kept: Rows
    undecided: Ints
    n_rows: int
    moments: Moments
    proof: MergeTree | tuple[Solution, Plan] | None = None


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
        tree = MergeTree(pilot, _ended(left.step, found.last))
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


class Survivors(NamedTuple):
    """What is left of `n_rows` rows, whose values have these `moments`."""

    rows: Rows
    step: Step
    n_rows: int
    moments: Moments


def drops_in_parts(settings: Settings) -> bool:
    """Whether the answer is sure to be that of one batch, and can be smaller than the data."""
    return settings.method in ORDER_FREE_METHODS and settings.kernel in ("linear", "poly")


def survivors(
    source: Source,
    pilot: Rows,
    settings: Settings,
    keeps_proofs: bool = False,
    is_open: bool = False,
) -> Survivors:
    """The rows for a last reduction. If `is_open`, a further class may come and need more."""
    threads = settings.n_jobs or (1 if source.is_distributed else None)  # Dask fills the cores
    sift = partial(_sifted, replace(settings.quiet(), n_jobs=threads), keeps_proofs, is_open)
    leaf = partial(_of_chunk, sift, pilot, settings.quiet())
    return _together(source.gather(leaf, lambda parts: sift(_together(parts)), _MIN_CELLS))


def _ended(step: Step, reduction: Reduction) -> Step:
    evidence = reduction._evidence
    proof = evidence.proof if isinstance(evidence, HardMarginEvidence) else None
    return replace(step, kept=reduction.indices, proof=proof)


def _of_chunk(sift: partial[Survivors], pilot: Rows, settings: Settings, chunk: Rows) -> Survivors:
    rows = with_pilot(pilot, chunk)
    return sift(Survivors(rows, Step((), len(rows)), len(chunk), Moments.of(chunk.X, settings)))


def _together(parts: Sequence[Survivors]) -> Survivors:
    rows, steps, counts, moments = zip(*parts, strict=True)
    every = joined(rows)
    return Survivors(every, Step(steps, len(every)), sum(counts), sum(moments, Moments()))


def _sifted(settings: Settings, keeps_proofs: bool, is_open: bool, part: Survivors) -> Survivors:
    if is_open:
        return part._replace(rows=on_hulls(part.rows, settings))
    reduction = reduce_rows(part.rows, settings)
    if not reduction.lossless or len(reduction.indices) == len(part.rows):
        return part
    step = _ended(part.step, reduction) if keeps_proofs else part.step
    return part._replace(rows=part.rows[reduction.indices], step=step)
