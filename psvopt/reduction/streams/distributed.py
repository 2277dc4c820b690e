"""`reduce` on Dask arrays and data frames."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt._base.pickles import migrated
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.proofs.certificates import Optimal, Refusal, Verdict
from psvopt.reduction.methods.auto import first_that_serves
from psvopt.reduction.result import Evidence, Explanation, Reduction, rivals_of
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams import steps
from psvopt.reduction.streams.candidates import SAMPLE_ROWS, drops_in_parts, sample_of, survivors
from psvopt.reduction.streams.condensed import codes_among
from psvopt.reduction.streams.partitions import Partitions
from psvopt.reduction.streams.passes import Aggregated, aggregate_in_passes, can_take_passes
from psvopt.reduction.streams.rows import (
    MADE_UP,
    ChangedError,
    Rows,
    all_classes,
    joined,
    reduce_rows,
)
from psvopt.reduction.streams.samples import Sample

_NO_PROOF_FILE = "a proof file needs all rows in memory: reduce the computed data"


def reduce_partitions(X: Any, y: Any, settings: Settings, sample_weight: Any) -> Reduction:
    """Dask has its own reports of progress."""
    return first_that_serves(settings.quiet(), partial(_reduce, X, y, sample_weight))


def _reduce(X: Any, y: Any, sample_weight: Any, settings: Settings) -> Reduction:
    evidence: _Evidence | _GapEvidence
    if can_take_passes(settings):
        reduction, kept, evidence = _aggregated(X, y, sample_weight, settings)
    elif not drops_in_parts(settings):
        raise InputError(
            "Dask data takes the methods psv and minimal, with a linear or polynomial kernel, and "
            "aggregate, with one C and without exact. For any other, call compute() on it"
        )
    elif sample_weight is not None or settings.class_weight is not None:
        raise InputError(
            "Dask data takes weights only for the method aggregate: leave out the rows of zero "
            "weight yourself"
        )
    else:
        reduction, kept, evidence = _by_candidates(X, y, settings)
    indices = kept.numbers[kept.numbers != MADE_UP]
    index = indices if len(indices) == len(kept) else np.arange(len(kept))
    return replace(
        reduction,
        indices=indices,
        X=_like(X, kept.X, index),
        y=_like(y, kept.y, index),
        n_rows=evidence.partitions.n_rows,
        n_synthetic=len(kept) - len(indices),
        _evidence=evidence,
        _subject=None,  # it holds only some rows, under other numbers
        _weights=kept.weights,
    )


def _by_candidates(X: Any, y: Any, settings: Settings) -> tuple[Reduction, Rows, "_Evidence"]:
    partitions, samples = Partitions.of(X, y, None, settings.exact, _pilot_sample)
    all_classes(rows.classes() for rows in samples)
    sample = joined(
        rows.after(start) for rows, start in zip(samples, partitions.starts, strict=False)
    )
    proof, rows = steps.prove(partitions, survivors([sample], settings), settings)
    reduction = reduce_rows(rows, settings)
    kept = rows[reduction.indices]
    evidence = _Evidence(partitions, kept, settings, proof.ended_by(reduction))
    return replace(reduction, undecided=rows.numbers[reduction.undecided]), kept, evidence


def _pilot_sample(rows: Rows, n_partitions: int) -> Rows:
    return sample_of(rows, SAMPLE_ROWS // n_partitions)


def _aggregated(
    X: Any, y: Any, sample_weight: Any, settings: Settings
) -> tuple[Reduction, Rows, "_GapEvidence"]:
    partitions, samples = Partitions.of(X, y, sample_weight, False, _weighted_sample)
    numbered = zip(samples, partitions.starts, strict=False)
    sample = Sample.joined([replace(it, rows=it.rows.after(start)) for it, start in numbered])
    found = aggregate_in_passes(partitions.read, sample, settings)
    kept = found.summary.kept()
    return found.summary.reduction, kept, _GapEvidence(partitions, kept, found)


def _weighted_sample(rows: Rows, n_partitions: int) -> Sample:
    return Sample.of(rows, len(rows) * n_partitions)


def _like(data: Any, values: Any, index: Ints) -> Any:
    """A frame gives a pandas frame."""
    if not hasattr(data, "index") or isinstance(data, list | tuple):
        return values.copy()
    import pandas as pd

    if values.ndim == 2:
        return pd.DataFrame(values, index, data.columns, copy=True)
    return pd.Series(values, index, name=getattr(data, "name", None), copy=True)


@migrated("reduction:options")
@dataclass(frozen=True)
class _Evidence(Evidence):
    """Of psv and minimal. A certificate for one row is made when it is asked for."""

    partitions: Partitions
    kept: Rows
    settings: Settings
    proofs: steps.Proof | None = None

    def explain(self, i: int, other: Any) -> Explanation:
        rows, reduction, position = self._with_row(i)
        local = reduction.explain(position, other)
        proof = local.certificate
        if isinstance(proof, Optimal):
            proof = self._on_all_rows(proof, rows, position, local.other_class)
        return replace(local.renumbered(rows.numbers), certificate=proof)

    def witness(self, i: int, other: Any) -> tuple[Floats, Any]:
        if i not in self.kept.numbers:
            raise InputError(f"row {i} has no witness: it is dropped")
        _, reduction, position = self._with_row(i)
        return reduction.witness(position, other)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        try:
            proof = self.proofs or self._proof_of_old_pickle()
            needed = proof.check(self.partitions, exact, self.settings)
        except Refusal as refusal:
            return refusal.verdict
        except ChangedError as error:
            return Verdict(False, str(error))
        lost = np.setdiff1d(needed.numbers, kept)
        return (
            Verdict(False, f"row {lost[0]} is dropped without a proof")
            if len(lost)
            else Verdict(True)
        )

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError(_NO_PROOF_FILE)

    def _proof_of_old_pickle(self) -> steps.Proof:
        """The first release kept no proofs, so they have to be found before they are checked."""
        proof, rows = steps.prove(self.partitions, self.kept, self.settings)
        return proof.ended_by(reduce_rows(rows, self.settings))

    def _with_row(self, i: int) -> tuple[Rows, Reduction, int]:
        rows = self.kept if i in self.kept.numbers else joined([self.kept, self.partitions.row(i)])
        return rows, reduce_rows(rows, self.settings), int(np.searchsorted(rows.numbers, i))

    def _on_all_rows(self, proof: Optimal, rows: Rows, position: int, rival: Any) -> Optimal:
        """(18) has a dual for each other row of the two classes: zero for those not at hand."""
        labels, own = self.partitions.labels(), rows.y[position]
        others = np.flatnonzero((labels == own) | (labels == rival))
        others = others[others != rows.numbers[position]]
        duals = np.zeros(len(others), proof.duals.dtype)
        duals[np.isin(others, rows.numbers)] = proof.duals
        return Optimal(proof.x, duals)


@dataclass(frozen=True)
class _GapEvidence(Evidence):
    """Of aggregate."""

    partitions: Partitions
    kept: Rows
    found: Aggregated

    @property
    def limit(self) -> str:
        return "aggregate on Dask data holds for one C, by a duality gap in floats"

    def explain(self, i: int, other: Any) -> Explanation:
        guesses, row = self.found.guesses, self.partitions.row(i)
        if not len(row.weighted_by_class(guesses.class_weights)):
            return Explanation(i, False, None, "its weight is zero")
        samples = Samples(
            row.X - guesses.origin, codes_among(row, guesses.classes), guesses.classes
        )
        own, margins = int(samples.codes[0]), {}
        for rival in rivals_of(samples, 0, other):
            machine = self.found.summary.machines[min(own, rival), max(own, rival)]
            margins[samples.classes[rival]] = machine.scores(samples.X)[0] * np.sign(own - rival)
        label = min(margins, key=margins.__getitem__)
        reason = (
            f"at the soft-margin optimum against class {label!r}, y f(x) is {margins[label]:.4g}. "
            "Rows above 1 cost nothing, and a centroid stands for those below"
        )
        return Explanation(i, i in self.kept.numbers, None, reason, label)

    def verify(self, kept: Ints, exact: bool) -> Verdict:
        if exact:
            return Verdict(False, f"there is no exact proof: {self.limit}")
        if not np.array_equal(kept, self.kept.numbers[self.kept.numbers != MADE_UP]):
            return Verdict(False, "the kept rows are not those of the proof")
        try:
            return self.found.verify(self.partitions.read)
        except ChangedError as error:
            return Verdict(False, str(error))

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError(_NO_PROOF_FILE)
