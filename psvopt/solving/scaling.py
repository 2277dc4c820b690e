"""Scaling by powers of two, which brings a problem's numbers near 1 and rounds none of them."""

import copy
import math
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Ints, Matrix, dense, nonzeros, scaled
from psvopt.backends import Claim
from psvopt.modeling.problem import Problem, altered
from psvopt.proofs.certificates import Certificate
from psvopt.solving.far_bounds import without_far_bounds

_PASSES = 6
_EXTREME = 7  # powers of ten
_LARGEST_EXPONENT = 300

_Answer = TypeVar("_Answer", bound=Claim | Certificate)


@dataclass(frozen=True)
class Scaling:
    """The scaled matrix is ``rows * A * columns``, so the user's x is `columns` times the new x."""

    rows: Floats
    columns: Floats
    objective: float

    @classmethod
    def none(cls, problem: Problem) -> "Scaling":
        return cls(np.ones(problem.shape[0]), np.ones(problem.shape[1]), 1.0)

    @classmethod
    def of_rows(cls, problem: Problem, columns: Floats | None = None) -> "Scaling":
        """Rows of about unit size, once the columns have these factors."""
        columns = np.ones(problem.shape[1]) if columns is None else columns
        return cls(_power(-np.frexp(abs(problem.A) @ columns)[1] + 1), columns, 1.0)

    @classmethod
    def of_curvature(cls, problem: Problem) -> "Scaling":
        """A unit diagonal in Q, for when balancing the matrix would ruin it."""
        curvatures = np.zeros(problem.shape[1]) if problem.Q is None else problem.Q.diagonal()
        return cls.of_rows(problem, _power(-np.frexp(curvatures)[1] // 2 + (curvatures != 0)))

    @classmethod
    def of(cls, problem: Problem, far_bounds_count: bool = False) -> "Scaling":
        """A balanced matrix, with typical bounds and typical costs near 1."""
        rows, columns = balance(problem.A)
        near = problem if far_bounds_count else without_far_bounds(problem)
        with np.errstate(over="ignore"):
            sides = [near.row_lower * rows, near.row_upper * rows]
            limits = np.hstack([sides, [near.lower / columns, near.upper / columns]])
        units = np.full(limits.shape[1], typical(*limits))
        if (abs(np.log10(units[:1])) > _EXTREME).any():  # which unrelated parts must not inherit
            for part in unrelated_parts(problem):
                units[part] = typical(*limits[:, part])
        m = len(rows)
        return cls._for_objective(problem, rows / units[:m], columns * units[m:])

    @classmethod
    def _for_objective(cls, problem: Problem, rows: Floats, columns: Floats) -> "Scaling":
        curvatures = np.zeros(0) if problem.Q is None else problem.Q.diagonal() * columns**2
        return cls(rows, columns, 1 / typical(problem.c * columns, curvatures))

    def carried_over(self, problem: Problem, kept_rows: Ints, kept_columns: Ints) -> "Scaling":
        """For a changed problem. What stays comes first, and keeps its factors."""
        rows, columns = self.rows[kept_rows], self.columns[kept_columns]
        if len(columns) < problem.shape[1]:
            sizes = largest(problem.A[: len(rows), len(columns) :].T, rows)
            columns = np.append(columns, np.where(sizes > 0, _inverse(sizes), typical(columns)))
        if len(rows) < problem.shape[0]:
            rows = np.append(rows, _inverse(largest(problem.A[len(rows) :], columns)))
        return self._for_objective(problem, rows, columns)

    @np.errstate(over="ignore")  # a bound near the largest float becomes none
    def apply(self, problem: Problem) -> Problem:
        Q = problem.Q
        return altered(
            problem,
            c=problem.c * self.columns * self.objective,
            A=scaled(problem.A, self.rows, self.columns),
            row_lower=problem.row_lower * self.rows,
            row_upper=problem.row_upper * self.rows,
            lower=problem.lower / self.columns,
            upper=problem.upper / self.columns,
            Q=None if Q is None else scaled(Q, self.columns * self.objective, self.columns),
            offset=0.0,
        )

    def undo(self, answer: _Answer) -> _Answer:
        """A claim or a certificate about the scaled problem, in the user's units."""
        units = {"x": self.columns, "ray": self.columns}
        units |= {"duals": self.rows / self.objective, "multipliers": self.rows}
        given = {name: it for name in units if (it := getattr(answer, name, None)) is not None}
        return replace(answer, **{name: it * units[name] for name, it in given.items()})

    def inverse(self) -> "Scaling":
        return Scaling(1 / self.rows, 1 / self.columns, 1 / self.objective)


def balance(A: Matrix) -> tuple[Floats, Floats]:
    """Give each row and column a geometric mean near 1, then each row a largest entry near 1."""
    if 0 in A.shape:
        return np.ones(A.shape[0]), np.ones(A.shape[1])
    if sparse.issparse(A):
        present, logs = copy.copy(A), copy.copy(A)  # SciPy's constructors are slow
        present.data, logs.data = np.ones(len(A.data)), np.frexp(A.data)[1].astype(float)
    else:
        present, logs = (A != 0).astype(float), np.frexp(A)[1].astype(float)
    across, down, transposed = np.ones(A.shape[1]), np.ones(A.shape[0]), present.T
    row_sums, row_counts = logs @ across, np.maximum(present @ across, 1)
    column_sums, column_counts = down @ logs, np.maximum(transposed @ down, 1)
    exponents = np.zeros(A.shape[1])
    for _ in range(_PASSES):
        row_exponents = -(row_sums + present @ exponents) / row_counts
        exponents = -(column_sums + transposed @ row_exponents) / column_counts
    columns = _power(exponents)
    return _inverse(largest(A, columns)), columns


def unrelated_parts(problem: Problem) -> list[Ints]:
    """Rows and columns, numbered in turn, that no entry joins to the others."""
    from scipy.sparse.csgraph import connected_components  # slow to import

    A, Q = sparse.csr_array(problem.A), problem.Q
    graph = sparse.block_array([[None, A], [A.T, None if Q is None else sparse.csr_array(Q)]])
    labels = connected_components(graph, directed=False)[1]
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def largest(A: Matrix, columns: Floats) -> Floats:
    """The size of each row's largest entry, once the columns have these factors."""
    if not sparse.issparse(A) or 0 in A.shape:
        return abs(dense(A) * columns).max(axis=1, initial=0)
    (i, j, values), sizes = nonzeros(A.tocsr()), np.zeros(A.shape[0])
    np.maximum.at(sizes, i, abs(values) * columns[j])
    return sizes


def _inverse(sizes: Floats) -> Floats:
    """The powers of two that bring each size to between 1 and 2. For zero it is 1."""
    return _power(-np.frexp(sizes)[1] + (sizes > 0))


def typical(*vectors: Floats) -> float:
    """The power of two near the median size. Of two middle values, the smaller counts."""
    sizes = abs(np.concatenate(vectors))
    sizes = sizes[(sizes > 0) & (sizes < np.inf)]
    if not len(sizes):
        return 1.0
    middle = (len(sizes) - 1) // 2
    sizes.partition(middle)
    return 2.0 ** min(max(round(math.log2(sizes[middle])), -_LARGEST_EXPONENT), _LARGEST_EXPONENT)


def _power(exponents: Floats) -> Floats:
    return np.exp2(
        np.maximum(np.minimum(np.rint(exponents), _LARGEST_EXPONENT), -_LARGEST_EXPONENT)
    )
