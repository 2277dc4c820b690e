"""Gram matrices: whether one is valid and fits in memory, and its factor."""

from typing import NamedTuple

import numpy as np
from flint import nmod_mat
from scipy.linalg import lapack

from psvopt._base.arrays import EPSILON, Floats, slices
from psvopt._base.decimals import as_wholes
from psvopt._base.duplicates import first_copies
from psvopt.data.samples import MAX_DENSE_BYTES
from psvopt.errors import InputError

_SINGLE_PRECISION = 2e-7  # a Gram matrix may have been stored in float32
_DOUBLE_PRECISION = 1e-13
_OF_CENTRED = 1e-4  # of a centred matrix's norm, or of the margin of 1, may pass for rounding
_COPIES_TO_FACTOR = 4
_CLEAR_GAP = 1e3
_PRIME = 524_287  # so small that a row's sum of products stays exact in floats


def require_square(K: Floats) -> None:
    if K.shape[0] != K.shape[1]:
        raise InputError(
            "a precomputed kernel is a square matrix, with a value for each pair of rows, "
            f"but X has the shape {K.shape}"
        )


def require_room_for_gram(rows: int, copies: int = 1) -> None:
    if 8 * copies * rows**2 > MAX_DENSE_BYTES:
        raise InputError(
            f"the Gram matrix of {rows:,} rows would take more than {MAX_DENSE_BYTES >> 30} GiB "
            "of memory to work on; the methods working-set and relabel do without it"
        )


def require_room_for_factor(rows: int) -> None:
    require_room_for_gram(rows, _COPIES_TO_FACTOR)


def require_semidefinite(K: Floats) -> None:
    """Refuse a matrix that is not symmetric positive semidefinite, up to single precision."""
    require_square(K)
    _require_symmetric(K)
    unit = float(abs(K).max()) or 1.0
    size = max(float(np.linalg.norm(scaled := K / unit)), 1)
    _require_eigenvalues_above(scaled, -_SINGLE_PRECISION * size, unit, "it")
    # An SVM does not notice a constant, so a large one must not widen the allowance.
    scaled -= scaled.mean(axis=0)
    scaled -= scaled.mean(axis=1, keepdims=True)
    allowed = _OF_CENTRED * max(float(np.linalg.norm(scaled)), 1 / unit) + _DOUBLE_PRECISION * size
    if allowed < _SINGLE_PRECISION * size:
        _require_eigenvalues_above(scaled, -allowed, unit, "centred, it")


def require_plausible(K: Floats, step: int) -> None:
    """Quick tests of every entry, and the full one on every `step`-th row."""
    require_square(K)
    _require_symmetric(K)
    _require_bounded_by_diagonal(K)
    require_semidefinite(K[::step, ::step])


class Factor(NamedTuple):
    """``rows @ rows.T`` is the matrix. The columns are orthogonal, and there is at least one."""

    rows: Floats
    has_clear_rank: bool  # its least eigenvalue stands far above those that were taken for zero


def factor(K: Floats) -> Factor:
    """With as many columns as the numerical rank. Equal rows of `K` get equal rows."""
    require_room_for_factor(len(K))
    require_semidefinite(K)
    values, vectors = np.linalg.eigh(K)
    # A negative eigenvalue is rounding, and shows how large a positive one may be by chance.
    rounding = len(K) * EPSILON * values[-1]
    noise = max(rounding, -4 * values[0], 0)
    real = values > noise
    if not real.any():
        return Factor(np.zeros((len(K), 1)), True)
    F = (vectors[:, real] * np.sqrt(values[real]))[:, ::-1]
    is_clear = values[real][0] > _CLEAR_GAP * noise
    # With a clearly negative eigenvalue, K was rounded, and its exact rank means nothing.
    if is_clear and not real.all() and noise == rounding:
        is_clear = not _has_higher_rank(K, F.shape[1])
    return Factor(F[first_copies(K)], bool(is_clear))


def _has_higher_rank(K: Floats, rank: int) -> bool:
    """Whether whole numbers or short decimals have, exactly, a direction that rounding hides.

    What is independent modulo a prime is so in rationals.
    """
    wholes, places = as_wholes(K)
    if not np.isfinite(places).all():
        return False
    mixing = np.random.default_rng(0).integers(_PRIME, size=(len(K), rank + 2)).astype(float)
    mixed = (np.mod(wholes, _PRIME, out=wholes) @ mixing % _PRIME).astype(np.int64)
    return bool(nmod_mat(mixed.tolist(), _PRIME).rank() > rank)


def _require_eigenvalues_above(K: Floats, least: float, unit: float, subject: str) -> None:
    shifted = K.copy()
    shifted[np.diag_indices(len(K))] -= least
    if lapack.dpotrf(shifted.T, overwrite_a=True)[1]:
        raise InputError(
            f"the kernel matrix is not positive semidefinite: {subject} has the eigenvalue "
            f"{unit * np.linalg.eigvalsh(K)[0]:.3g}. Use a kernel that is, such as linear, rbf, or "
            "poly with a coef0 from 0"
        )


def _require_symmetric(K: Floats) -> None:
    allowed = 4 * _SINGLE_PRECISION * max(float(K.max()), -float(K.min()))
    for part in slices(len(K), 256):
        uneven = np.argwhere(abs(K[part] - K[:, part].T) > allowed)
        if len(uneven):
            i, j = uneven[0] + (part.start, 0)
            raise InputError(
                f"the kernel matrix is not symmetric: it has {K[i, j]:g} at row {i}, column {j}, "
                f"but {K[j, i]:g} at row {j}, column {i}. Use a symmetric positive semidefinite one"
            )


def _require_bounded_by_diagonal(K: Floats) -> None:
    """A quick test of every entry: no product of two vectors exceeds that of their lengths."""
    lengths = np.sqrt(np.maximum(K.diagonal(), 0) + 4 * _SINGLE_PRECISION * abs(K.diagonal()).max())
    for part in slices(len(K), 256):
        too_large = np.argwhere(abs(K[part]) > lengths[part, None] * lengths)
        if len(too_large):
            rows = np.unique(too_large[0] + (part.start, 0))
            require_semidefinite(K[np.ix_(rows, rows)])
