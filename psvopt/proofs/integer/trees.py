"""A tree of branches, whose leaves together prove that no integer point beats a bound.

Its *lines* are linear forms, each with two limits: the variables, the constraints, the objective to
minimise, and then the tree's own `forms`, which start with no limits. A branch narrows one line. A
leaf has Farkas multipliers for the limits that hold there. Cuts and bound propagation need no rule
of their own: each is a branch whose first child is refuted at once.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np
from flint import fmpq
from numpy.typing import NDArray
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Mask
from psvopt._base.rationals import ExactMatrix, Rationals, nearest_float, objects, rationals
from psvopt._native.check_trees import Walk
from psvopt.proofs.certificates import Refusal

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem

_TINY = np.finfo(float).tiny


@dataclass(frozen=True, eq=False)
class Tree:
    """The steps are in preorder. Every float stands for the shortest decimal that prints it.

    A step with the sign 1 is a branch into ``line <= value`` and then ``line >= value``, and with
    -1 the other way round. If line and value are whole, the second child starts one further on.
    A step with the sign 0 is a leaf. Its index is that of a row of `multipliers`, or is ``-1 - k``
    for ``fractions[k]``.
    """

    signs: NDArray[np.int8]
    indices: NDArray[np.int32]
    values: Floats
    forms: sparse.csr_array
    multipliers: sparse.csr_array
    fractions: tuple[Mapping[int, Fraction], ...] = ()

    def __repr__(self) -> str:
        return f"<Tree of {np.count_nonzero(self.signs == 0):,} leaves>"

    def leaf(self, index: int) -> tuple[Ints, Rationals]:
        """The lines that have a multiplier, and those."""
        if index < 0:
            exact = {line: y for line, y in self.fractions[-1 - index].items() if y}
            return np.array([*exact], int), rationals(objects([*exact.values()]))
        part = slice(*self.multipliers.indptr[index : index + 2])
        lines, y = self.multipliers.indices[part], self.multipliers.data[part]
        return lines[y != 0], rationals(y[y != 0])


class Lines:
    """A problem's lines and a tree's, with their limits at the root."""

    def __init__(self, problem: "Problem", forms: sparse.csr_array) -> None:
        m, n = problem.shape
        parts = sparse.eye_array(n), problem.A, problem.sign * problem.c[None], forms
        self.matrix = matrix = sparse.vstack([sparse.csr_array(it) for it in parts], format="csr")
        self.objective, free = n + m, np.full(1 + forms.shape[0], np.inf)
        self.lower = np.concatenate([problem.lower, problem.row_lower, -free])
        self.upper = np.concatenate([problem.upper, problem.row_upper, free])
        is_fraction = (matrix.data != np.floor(matrix.data)) | ~problem.integer[matrix.indices]
        self.is_whole: Mask = np.diff(np.append(0, is_fraction.cumsum())[matrix.indptr]) == 0

    def weighted(self, lines: Ints, y: Rationals) -> tuple[Ints, Rationals]:
        """The variables that are left in the weighted lines, and their coefficients."""
        sums = ExactMatrix(self.matrix[lines]).T.times(y)
        left = np.flatnonzero(sums.astype(bool))
        return left, sums[left]


def objective_step(problem: "Problem") -> fmpq:
    """What the objective is a multiple of at every integer point, or 0."""
    step = fmpq(0)
    if not problem.c[~problem.integer].any():
        for cost in rationals(np.unique(abs(problem.c))):
            step = step.gcd(cost)
    return step


def require_bound(problem: "Problem", tree: Tree, bound: fmpq | None) -> None:
    """Refuse unless ``sign * c.x >= bound`` at all integer points. With None, there are none."""
    _require_well_formed(problem, tree)
    lines, is_strict = Lines(problem, tree.forms), False
    if bound is not None:  # suppose that a point were better
        step = objective_step(problem)
        bound, is_strict = (step * ((bound / step).ceil() - 1), False) if step else (bound, True)
        lines.upper[lines.objective] = np.nextafter(nearest_float(bound) + _TINY, np.inf)
    for leaf in _doubtful_leaves(tree, lines):
        used, y = tree.leaf(int(tree.indices[leaf]))
        left, sums = lines.weighted(used, y)
        limits = np.where(y > 0, lines.lower[used], lines.upper[used])
        corner = np.where(sums > 0, lines.upper[left], lines.lower[left])
        if np.isinf(limits).any() or np.isinf(corner).any():
            raise Refusal(f"the leaf at step {leaf} of the tree leans on an infinite limit")
        sides, is_cutoff = rationals(limits), (used == lines.objective) & (y < 0)
        is_cutoff &= bound is not None
        sides[is_cutoff] = bound
        gain = (y * sides).sum() - (sums * rationals(corner)).sum()
        if not (gain > 0 or (gain == 0 and is_strict and is_cutoff.any())):
            raise Refusal(f"the leaf at step {leaf} of the tree is not proved empty or no better")


def _doubtful_leaves(tree: Tree, lines: Lines) -> Iterator[int]:
    numbers = lines.matrix.data, lines.lower, lines.upper, tree.values, tree.multipliers.data
    # A subnormal float is far from its decimal, which the error bounds do not allow for.
    are_normal = not any(((abs(it) < _TINY) & (it != 0)).any() for it in numbers)
    walk = Walk(lines.matrix, tree.multipliers, lines.lower, lines.upper)
    return walk.leaves(tree.signs, tree.indices, tree.values, lines.is_whole, are_normal)


def _require_well_formed(problem: "Problem", tree: Tree) -> None:
    signs, indices, values = steps = tree.signs, tree.indices, tree.values
    if not all(map(_is_vector, steps, "bid")) or not len(signs) == len(indices) == len(values):
        raise Refusal("each step of the tree needs a sign, an index and a value")
    open_nodes = 1 + np.where(signs, 1, -1).cumsum()
    if not len(signs) or open_nodes[-1] or not open_nodes[:-1].all():
        raise Refusal("the branches of the tree do not cover all points: each needs two children")
    _require_rows(tree.forms, problem.shape[1])
    if not sparse.csr_array(tree.forms, copy=True).has_canonical_format:
        raise Refusal("a form of the tree must name its variables once each, in rising order")
    count = sum(problem.shape) + 1 + tree.forms.shape[0]
    _require_rows(tree.multipliers, count)
    first = np.where(signs, 0, -len(tree.fractions))
    end = np.where(signs, count, tree.multipliers.shape[0])
    fits = (first <= indices) & (indices < end) & np.isfinite(values) & (signs >= -1) & (signs <= 1)
    exact = (it for leaf in tree.fractions for it in leaf.items())
    if not (fits.all() and all(k in range(count) and type(y) is Fraction for k, y in exact)):
        raise Refusal("a step of the tree names a line or a leaf that there is not")


def _require_rows(matrix: Any, width: int) -> None:
    is_sound = isinstance(matrix, sparse.csr_array) and matrix.shape[1:] == (width,)
    if is_sound and _is_vector(matrix.data, "d") and np.isfinite(matrix.data).all():
        starts, columns = matrix.indptr, matrix.indices
        ends = len(starts) - 1, starts[0], starts[-1], len(columns)
        is_sound = ends == (matrix.shape[0], 0, len(matrix.data), len(matrix.data))
        if (
            is_sound
            and (starts[:-1] <= starts[1:]).all()
            and ((columns >= 0) & (columns < width)).all()
        ):
            return
    raise Refusal("the tree's forms or multipliers are damaged, or do not fit this problem")


def _is_vector(values: Any, kind: str) -> bool:
    is_array = isinstance(values, np.ndarray) and values.ndim == 1
    return is_array and values.dtype == kind and values.flags.c_contiguous
