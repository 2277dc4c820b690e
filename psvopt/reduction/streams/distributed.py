"""`reduce` on Dask arrays and data frames."""

from dataclasses import replace
from typing import Any

import numpy as np

from psvopt._base.arrays import Ints
from psvopt._base.pickles import forward
from psvopt.errors import InputError
from psvopt.proofs.streams.merge_trees import MergeTree
from psvopt.reduction.evidence.partitions import MergeTreeEvidence, PassesEvidence
from psvopt.reduction.result import Evidence, Reduction
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.driver import reduce_source, require_parts
from psvopt.reduction.streams.partitions import Partitions

forward(__name__)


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
