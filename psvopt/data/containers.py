"""Chosen rows, in the kind of container that the user's rows came in."""

from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, column_names


def rows_of(data: Any, indices: Ints) -> Any:
    """A list gives an array."""
    if sparse.issparse(data):
        return data.tocsr()[indices]
    if isinstance(data, np.ndarray) or not hasattr(data, "shape"):
        return np.asarray(data)[indices]
    if hasattr(data, "iloc"):
        return data.iloc[indices]
    return data.take(indices) if hasattr(data, "column_names") else data[indices]


def columns_of(data: Any, indices: Ints) -> Any:
    if hasattr(data, "iloc"):
        return data.iloc[:, indices]
    return (data if sparse.issparse(data) else np.asarray(data))[:, indices]


def with_points(data: Any, points: Floats) -> Any:
    """The rows, then made-up ones. A pandas frame is numbered anew; another gives an array."""
    if sparse.issparse(data):
        return sparse.vstack([data, type(data)(points)], format="csr")
    stacked = np.vstack([np.asarray(data, float), points])
    return type(data)(stacked, columns=data.columns) if hasattr(data, "iloc") else stacked


def feature_names(X: Any) -> tuple[str, ...] | None:
    """As in scikit-learn, the names of a frame's columns count only if all of them are text."""
    names = column_names(X)
    return names if names and all(isinstance(name, str) for name in names) else None
