"""The rows in a kernel's feature space, where the hard-margin methods work."""

from dataclasses import dataclass, replace

import numpy as np

from psvopt._base.arrays import Floats
from psvopt._base.duplicates import first_copies
from psvopt.data import grams
from psvopt.data.kernels import Kernel
from psvopt.data.monomials import Monomials
from psvopt.data.samples import Samples
from psvopt.errors import InputError
from psvopt.reduction.task import Task


@dataclass(frozen=True)
class Space:
    """`samples` holds the mapped rows, unless the space has no finite dimension."""

    samples: Samples
    is_exact: bool = True  # no value was rounded on its way here
    monomials: Monomials | None = None
    is_factor: bool = False  # of the Gram matrix, so its dimension is a numerical rank
    is_independent: bool = False  # no distinct row is a combination of others
    has_clear_rank: bool = True


def space_of(task: Task) -> Space:
    samples, kernel = task.samples, task.kernel
    if kernel.name == "linear":
        return Space(samples)
    if _is_constant(kernel):
        return Space(replace(samples, X=np.ones((len(samples.X), 1))))
    if kernel.name == "rbf":
        return Space(samples, is_independent=True)
    monomials = monomials_for(kernel, samples.X)
    if monomials is None:
        return _factored(task)
    mapped, is_exact = monomials.of(samples.X)
    if task.settings.exact and not is_exact:
        raise InputError(
            "an exact reduction needs monomials that floats hold exactly, in at most 15 digits: "
            "round the features, lower the degree, or do without exact"
        )
    return Space(replace(samples, X=mapped), is_exact, monomials)


def monomials_for(kernel: Kernel, X: Floats) -> Monomials | None:
    """The explicit map (24), if the kernel has one that suits the rows."""
    if kernel.name != "poly" or kernel.coef0 < 0 or _is_constant(kernel):
        return None
    monomials = Monomials(int(kernel.degree), bool(kernel.coef0 == 0))
    return monomials if monomials.suit(*X.shape) else None


def _is_constant(kernel: Kernel) -> bool:
    is_flat = kernel.name in ("poly", "rbf") and kernel.gamma == 0
    return is_flat or (kernel.name == "poly" and kernel.degree == 0)


def _factored(task: Task) -> Space:
    """The Gram form (25), in the coordinates of the matrix's leading eigenvectors."""
    X, kernel = task.samples.X, task.kernel
    if task.settings.exact:
        raise InputError(
            "this kernel is known by its Gram matrix alone, whose rank is numerical, so the "
            "reduction cannot be exact. Map the rows yourself, and use the linear kernel"
        )
    try:
        grams.require_room_for_factor(len(X))
    except InputError as error:
        if kernel.name != "poly" or kernel.coef0 < 0:
            raise
        raise InputError(f"the poly kernel has too many monomials, and {error}") from None
    F, has_clear_rank = grams.factor(kernel.gram(X))
    is_independent = F.shape[1] >= len(np.unique(first_copies(F))) and bool(F.any())
    return Space(replace(task.samples, X=F), False, None, True, is_independent, has_clear_rank)
