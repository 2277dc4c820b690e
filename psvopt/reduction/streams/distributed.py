"""`reduce` on Dask arrays and data frames."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Floats, Ints
from psvopt.errors import InputError, UnprovedError
from psvopt.proofs.certificates import Optimal, Verdict
from psvopt.reduction.result import Evidence, Explanation, Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings, with_settings
from psvopt.reduction.streams.candidates import drops_in_parts, survivors
from psvopt.reduction.streams.partitions import Partitions
from psvopt.reduction.streams.rows import Rows, joined, reduce_rows


def reduce_partitions(X: Any, y: Any, settings: Settings, sample_weight: Any) -> Reduction:
    """Dask has its own reports of progress."""
    settings = settings.quiet()
    if sample_weight is not None or settings.class_weight is not None:
        raise InputError("Dask data takes no weights: leave out the rows of zero weight yourself")
    if not drops_in_parts(settings):
        raise InputError(
            "Dask data takes the methods psv and minimal, with a linear or polynomial kernel. "
            "For any other, call compute() on it, or give its partitions to Reducer.partial_fit"
        )
    partitions = Partitions.of(X, y, settings.exact)
    rows = partitions.candidates(survivors([partitions.sample], settings), settings)
    reduction = reduce_rows(rows, settings)
    kept = rows[reduction.indices]
    return replace(
        reduction,
        indices=kept.numbers,
        X=_like(X, kept.X, kept.numbers),
        y=_like(y, kept.y, kept.numbers),
        n_rows=partitions.n_rows,
        undecided=rows.numbers[reduction.undecided],
        _evidence=_Evidence(partitions, kept, settings),
        _subject=None,  # it holds only the candidates, under other numbers
    )


def _like(data: Any, values: Any, numbers: Ints) -> Any:
    """A frame gives a pandas frame, with the rows' numbers for its index."""
    if not hasattr(data, "index") or isinstance(data, list | tuple):
        return values.copy()
    import pandas as pd

    if values.ndim == 2:
        return pd.DataFrame(values, numbers, data.columns, copy=True)
    return pd.Series(values, numbers, name=getattr(data, "name", None), copy=True)


@dataclass(frozen=True)
class _Evidence(Evidence):
    """Each proof was checked where its row was, and is made again when it is asked for."""

    partitions: Partitions
    kept: Rows
    settings: Settings

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(with_settings(state))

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
        """Screen every partition with the kept rows: none may survive beside them."""
        settings = replace(self.settings, exact=exact or self.settings.exact)
        try:
            rows = self.partitions.candidates(self.kept, settings)
            reduction = reduce_rows(rows, settings)
        except (NotSeparableError, UnprovedError) as error:
            return Verdict(False, str(error))
        lost = np.setdiff1d(rows.numbers[reduction.indices], kept)
        if len(lost):
            return Verdict(False, f"row {lost[0]} is dropped without a proof")
        return reduction.verify(exact)

    def stored(self, kept: Ints) -> dict[str, Any]:
        raise InputError("a proof file needs all rows in memory: reduce the computed data")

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
