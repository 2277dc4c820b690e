"""`reduce` on Dask arrays and data frames, which are read again for each question of a result."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.pickles import forward
from psvopt._base.threads import thread_count
from psvopt.data.chunks import ChangedError, Rows, joined
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.proofs.certificates import Optimal, Refusal, Verdict
from psvopt.proofs.streams.merge_trees import MergeTree
from psvopt.proofs.streams.passes import check_again
from psvopt.reduction.engine.exact import in_rationals
from psvopt.reduction.methods.working_set import least_margin
from psvopt.reduction.result import Evidence, Explanation, Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.batches import Moments, Solution, reduce_rows
from psvopt.reduction.streams.driver import reduce_source, require_parts
from psvopt.reduction.streams.partitions import Partitions
from psvopt.reduction.streams.passes import Plan

forward(__name__)

_NO_PROOF_FILE = "a proof file needs all rows in memory: reduce the computed data"


@dataclass(frozen=True)
class MergeTreeEvidence(Evidence):
    """Of psv and minimal. A certificate for one row is made when it is asked for."""

    partitions: Partitions
    kept: Rows
    settings: Settings
    tree: MergeTree
    moments: Moments

    def explain(self, i: int, other: Any) -> Explanation:
        rows, reduction, position = self._with_row(i)
        local = reduction.explain(position, other)
        if isinstance(proof := local.certificate, Optimal):
            # (18) has a dual for each other row of the two classes: zero for those not at hand.
            labels = self.partitions.labels()
            others = np.flatnonzero((labels == rows.y[position]) | (labels == local.other_class))
            others = others[others != i]
            duals = np.zeros(len(others), proof.duals.dtype)
            duals[np.isin(others, rows.numbers)] = proof.duals
            proof = Optimal(proof.x, duals)
        return replace(local.renumbered(rows.numbers), certificate=proof)

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        if i not in self.kept.numbers:
            raise InputError(f"row {i} has no witness: it is dropped")
        _, reduction, position = self._with_row(i)
        return reduction.witness(position, other)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        each, threads = replace(self.partitions, exact=exact).each, self.settings.n_jobs or 1
        try:
            self.tree.require_kept(
                kept, each, exact=exact, threads=thread_count(threads), rational=in_rationals
            )
        except Refusal as refusal:
            return refusal.verdict
        except ChangedError as error:
            return Verdict(False, str(error))
        return Verdict(True)

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError(_NO_PROOF_FILE)

    def _with_row(self, i: int) -> tuple[Rows, Reduction, int]:
        rows = self.kept if i in self.kept.numbers else joined([self.kept, self.partitions.row(i)])
        return rows, reduce_rows(rows, self.settings), int(np.searchsorted(rows.numbers, i))


@dataclass(frozen=True)
class PassesEvidence(Evidence):
    """Of aggregate."""

    partitions: Partitions
    kept: Rows
    solution: Solution
    bands: Plan

    limit = "aggregate on Dask data holds for one C, by a duality gap in floats"

    def explain(self, i: int, other: Any) -> Explanation:
        bands, row = self.bands, self.partitions.row(i)
        if not len(row.weighted_by_class(bands.class_weights)):
            return Explanation(i, False, None, "its weight is zero")
        samples = Samples(row.X - bands.origin, row.codes(bands.classes), bands.classes)
        found, label = least_margin(self.solution.optima.machines, samples, 0, other)
        reason = f"{found}. Rows above 1 cost nothing, and a centroid stands for those below"
        return Explanation(i, i in self.kept.numbers, None, reason, label)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if exact:
            return Verdict(False, f"there is no exact proof: {self.limit}")
        if not np.array_equal(kept, self.kept.indices):
            return Verdict(False, "the kept rows are not those of the proof")
        solution = self.solution
        try:
            gap = check_again(self.partitions.gather, self.bands, solution.rows, solution.optima)
        except ChangedError as error:
            return Verdict(False, str(error))
        return gap and solution.reduction.verify() and gap

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError(_NO_PROOF_FILE)


def reduce_partitions(X: Any, y: Any, sample_weight: Any, settings: Settings) -> Reduction:
    require_parts(settings, "Dask data", "call compute() on it")
    has_weights = sample_weight is not None or settings.class_weight is not None
    if has_weights and settings.method != "aggregate":
        raise InputError(
            "Dask data takes weights only for the method aggregate: leave out the rows of zero "
            "weight yourself"
        )
    partitions = Partitions.of(X, y, sample_weight, settings.exact)
    found = reduce_source(partitions, settings, keeps_proofs=True)
    kept, indices = found.kept, found.kept.indices
    assert found.proof is not None
    evidence: Evidence = (
        MergeTreeEvidence(partitions, kept, settings, found.proof, found.moments)
        if isinstance(found.proof, MergeTree)
        else PassesEvidence(partitions, kept, *found.proof)
    )
    index = indices if len(indices) == len(kept) else np.arange(len(kept))
    return replace(
        found.last,
        indices=indices,
        X=_like(X, kept.X, index),
        y=_like(y, kept.y, index),
        n_rows=found.n_rows,
        n_synthetic=len(kept) - len(indices),
        undecided=found.undecided,
        _evidence=evidence,
        _subject=None,  # it holds only some rows, under other numbers
        _weights=kept.weights,
        _svm_params=settings.svm_params(found.moments.gamma(settings, kept.X.shape[1])),
    )


def _like(data: Any, values: Any, index: Ints) -> Any:
    """A frame gives a pandas frame."""
    if not hasattr(data, "index") or isinstance(data, list | tuple):
        return values.copy()
    import pandas as pd

    if values.ndim == 2:
        return pd.DataFrame(values, index, data.columns, copy=True)
    return pd.Series(values, index, name=getattr(data, "name", None), copy=True)
