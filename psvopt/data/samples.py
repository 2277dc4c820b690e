"""Training data as users pass it, turned into finite floats and numbered classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from psvopt._base.arrays import (
    Floats,
    Ints,
    Matrix,
    as_floats,
    as_matrix,
    column_names,
    require_finite,
    unmasked,
)
from psvopt._base.labels import aligned
from psvopt._base.rounding import first_rounded, require_exact, require_wholes_unrounded
from psvopt.errors import InputError

MAX_DENSE_BYTES = 8 * 2**30
_FEW_CLASSES = 16


@dataclass(frozen=True)
class Samples:
    """Row i of `X` has the label ``classes[codes[i]]``.

    `rounded` names a number of the user's that `X` does not hold exactly, if there is one.
    """

    X: Floats
    codes: Ints
    classes: tuple[Any, ...]
    rounded: str | None = None

    def signs(self) -> Floats:
        """-1 for the first of two classes, and 1 for the second."""
        if len(self.classes) != 2:
            raise InputError(f"two classes are needed, but y has {describe(self.classes)}")
        return 2.0 * self.codes - 1


def as_samples(X: Any, y: Any, exact: bool = False, keep_sparse: bool = False) -> Samples:
    """With `exact`, a number that a float would change is refused."""
    (y,) = along_rows(X, y=y)
    rows, rounded = as_rows(X, keep_sparse=keep_sparse), first_rounded(X, "X")
    if exact:
        require_exact(rounded)
    codes, classes = encode(y)
    if len(codes) != rows.shape[0]:
        raise InputError(f"X has {rows.shape[0]:,} rows, but y has {len(codes):,} labels")
    if len(classes) < 2:
        raise InputError(f"y has only one class, {classes[0]!r}; at least two are needed")
    return Samples(rows, codes, classes, rounded)


def along_rows(X: Any, **vectors: Any) -> list[Any]:
    """The vectors, of which those from pandas are put in the order of the labels of `X`."""
    return aligned({"X": (X, "mn")} | {name: (it, "m") for name, it in vectors.items()})[0][1:]


def as_rows(X: Any, what: str = "X", keep_sparse: bool = False) -> Matrix:
    """Finite floats in C order or, if `X` is sparse and may stay so, a canonical CSR array."""
    stays_sparse = keep_sparse and sparse.issparse(X) and X.ndim == 2
    if (
        sparse.issparse(X)
        and not stays_sparse
        and 8 * np.prod(X.shape, dtype=float) > MAX_DENSE_BYTES
    ):
        raise InputError(
            f"{what}, of shape {X.shape}, would take more than {MAX_DENSE_BYTES >> 30} GiB as a "
            "dense array. Leave out the features that are seldom used, or train ReducedSVC on it"
        )
    rows = as_matrix(X, what) if stays_sparse else as_floats(X, what)
    if rows.ndim and not rows.shape[0]:
        raise InputError(f"{what} has no rows")
    if rows.ndim != 2:
        raise InputError(
            f"{what} must have two dimensions, rows by features, but its shape is {rows.shape}; "
            f"for a single feature use {what}.reshape(-1, 1)"
        )
    if not rows.shape[1]:
        raise InputError(f"{what} has no columns")
    require_finite(rows, what, column_names(X))
    require_wholes_unrounded(X, what)
    return rows if stays_sparse else np.ascontiguousarray(rows)


def for_validation(X: Any, what: str = "X") -> Any:
    """`X`, ready for scikit-learn's validation, which ignores masks and names no column.

    What is neither a frame nor all numbers is left for scikit-learn to refuse in its own words.
    """
    X = unmasked(X, np.nan)
    try:
        if column_names(X) and not _is_numeric(X):
            as_floats(X, what)
    except InputError:
        raise
    except (TypeError, ValueError):
        pass
    return X


def _is_numeric(frame: Any) -> bool:
    kinds = {getattr(dtype, "kind", "O") for dtype in getattr(frame, "dtypes", [None])}
    return kinds <= set("biufc")


def as_labels(y: Any) -> np.ndarray:
    """One label a row, each with its own type: NumPy alone would turn 1 and "1" into one.

    A masked label becomes None.
    """
    y = unmasked(y, None)
    if isinstance(y, list | tuple):
        kinds = set(map(type, y))
        if tuple in kinds or (len(kinds) > 1 and not kinds <= {int, float}):
            return np.fromiter(y, dtype=object, count=len(y))
    try:
        labels = np.asarray(y)
    except ValueError:
        raise InputError("y must hold one label a row") from None
    if labels.ndim == 2 and labels.shape[1] == 1:
        return as_labels([row[0] for row in y]) if isinstance(y, list | tuple) else labels[:, 0]
    if labels.ndim != 1:
        raise InputError(f"y must hold one label a row, but its shape is {labels.shape}")
    if isinstance(y, list | tuple) and labels.dtype.kind in "fUS" and labels.tolist() != list(y):
        return np.fromiter(y, dtype=object, count=len(y))  # such as 2**63 + 1 beside -1
    return labels


def encode(y: Any) -> tuple[Ints, tuple[Any, ...]]:
    """The number of each row's class, and the classes: sorted, where they can be."""
    labels = as_labels(y)
    codes, found = _by_comparison(labels) or _by_hashing(labels)
    for code, label in enumerate(found):
        if _is_missing(label):
            shown = "NaN" if isinstance(label, float) and np.isnan(label) else label
            raise InputError(f"y has no label at row {int(np.argmax(codes == code))}: {shown}")
    try:
        order = sorted(range(len(found)), key=found.__getitem__)
    except TypeError:
        return codes, tuple(found)
    if order != list(range(len(found))):
        codes = 1 - codes if len(found) == 2 else np.argsort(order).astype(codes.dtype)[codes]
    return codes, tuple(found[code] for code in order)


def describe(classes: tuple[Any, ...]) -> str:
    shown = ", ".join(map(repr, classes[:10]))
    return f"{len(classes):,}: {shown}{', ...' if len(classes) > 10 else ''}"


def _by_comparison(labels: np.ndarray) -> tuple[Ints, list[Any]] | None:
    """A pass for each class beats hashing, where the classes are few."""
    if labels.dtype.kind not in "biufUS" or not len(labels):
        return None
    codes, found = np.zeros(len(labels), np.int8), [labels[0].item()]
    is_left = labels != labels[0]
    while is_left.any():
        label = labels[is_left.argmax()]
        if len(found) == _FEW_CLASSES or label != label:
            return None
        is_equal = labels == label
        codes += is_equal.view(np.int8) * np.int8(len(found))
        found.append(label.item())
        is_left ^= is_equal
    return codes if len(found) == 2 else codes.astype(np.int32), found


def _by_hashing(labels: np.ndarray) -> tuple[Ints, list[Any]]:
    numbers: dict[Any, int] = {}
    values = list(labels) if labels.dtype.kind in "mM" else labels.tolist()
    try:
        codes = [numbers.setdefault(label, len(numbers)) for label in values]
    except TypeError as error:
        raise InputError(f"y must hold one plain label a row ({error})") from None
    return np.array(codes, dtype=np.int32), list(numbers)


def _is_missing(label: Any) -> bool:
    try:
        return bool(label is None or label != label or label in (np.inf, -np.inf))
    except TypeError:  # pandas' NA has no truth value
        return True
