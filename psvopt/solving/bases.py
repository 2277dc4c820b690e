"""Choosing independent rows of a matrix, by Gaussian elimination that prefers the weightier."""

import heapq

import numpy as np
from scipy import linalg, sparse

from psvopt._base.arrays import Floats, Ints, Matrix

_NOISE = 1e-10  # of an entry of a scaled matrix
_DENSE_UP_TO = 4_000_000  # entries
_MAX_FILL = 2_000  # entries that one sparse step may touch
_THRESHOLD = 0.1  # a pivot may be this much below the largest, if it causes less fill


def spanning_rows(matrix: Matrix, weights: Floats) -> tuple[Ints, Ints]:
    """Rows and columns of an invertible block that has the rank of the matrix.

    Pivots go by weight times size. If the weights are far apart, a light row is taken only where
    the heavier ones span too little.
    """
    elimination = _Sparse(sparse.csr_array(matrix), weights)
    elimination.run()
    rows, columns, rest = elimination.rest()
    # Below all rows stands a unit row for each column, which is taken if the column is dependent.
    stacked = np.vstack([rest * weights[rows, None], _NOISE * np.eye(len(columns))])
    pivots = np.flatnonzero(linalg.lu(stacked, p_indices=True)[0] < len(columns))
    taken, spare = pivots[pivots < len(rows)], pivots[pivots >= len(rows)] - len(rows)
    return (
        np.array([*elimination.pivot_rows, *rows[taken]], int),
        np.array([*elimination.pivot_columns, *np.delete(columns, spare)], int),
    )


class _Sparse:
    """Eliminates the shortest column, until the rest is small or dense."""

    def __init__(self, matrix: Matrix, weights: Floats) -> None:
        self.matrix, self.weights = matrix, weights.tolist()
        self.pivot_rows: list[int] = []
        self.pivot_columns: list[int] = []
        self.rows: dict[int, dict[int, float]] = {}
        self.columns: dict[int, set[int]] = {}

    def run(self) -> None:
        entries = self.matrix.tocoo()
        for i, j, value in zip(
            *(it.tolist() for it in (*entries.coords, entries.data)), strict=True
        ):
            self.rows.setdefault(i, {})[j] = value
            self.columns.setdefault(j, set()).add(i)
        queue = sorted((len(members), j) for j, members in self.columns.items())
        while len(self.rows) * len(self.columns) > _DENSE_UP_TO:
            count, j = heapq.heappop(queue)
            if j not in self.columns or count != len(self.columns[j]):
                continue
            i = self._pivot_in(j)
            if i is not None and (count - 1) * (len(self.rows[i]) - 1) > _MAX_FILL:
                return
            for changed in self._eliminate(i, j):
                heapq.heappush(queue, (len(self.columns[changed]), changed))

    def rest(self) -> tuple[Ints, Ints, Floats]:
        rows = [i for i, row in self.rows.items() if row]
        place = {j: k for k, j in enumerate(self.columns)}
        rest = np.zeros((len(rows), len(place)))
        for k, i in enumerate(rows):
            rest[k, [place[j] for j in self.rows[i]]] = list(self.rows[i].values())
        return np.array(rows, int), np.array(list(place), int), rest

    def _pivot_in(self, j: int) -> int | None:
        sizes = {i: self.weights[i] * abs(self.rows[i][j]) for i in self.columns[j]}
        least = max(_THRESHOLD * max(sizes.values(), default=0), _NOISE)
        large = (i for i, size in sizes.items() if size >= least)
        return min(large, key=lambda i: len(self.rows[i]), default=None)

    def _eliminate(self, i: int | None, j: int) -> list[int]:
        """Remove column j, with row i if it has a pivot. Return the columns that changed."""
        factors = {other: self.rows[other].pop(j) for other in self.columns.pop(j)}
        if i is None:
            return []
        self.pivot_rows.append(i)
        self.pivot_columns.append(j)
        pivot, pivot_row = factors.pop(i), self.rows.pop(i)
        for k, value in pivot_row.items():
            self.columns[k].remove(i)
            for other, factor in factors.items():
                row = self.rows[other]
                row[k] = row.get(k, 0.0) - factor / pivot * value
                self.columns[k].add(other)
                if not row[k]:
                    del row[k]
                    self.columns[k].remove(other)
        return list(pivot_row)
