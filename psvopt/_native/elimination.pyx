"""Sparse Gaussian elimination modulo a prime, and Dixon's p-adic lifting with its factors.

No proof rests on this: whatever is solved here is checked afterwards.
"""

import numpy as np

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport fabs
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport calloc, free, realloc

cdef enum:
    P = 1836311951  # below 2**31, and like no number that people type

PRIME = P
cdef uint64_t P_INVERSE = pow(PRIME, -1, 18446744073709551616)
cdef double THRESHOLD = 0.01  # of the largest entry in a pivot's row


cdef struct Entry:
    int index
    unsigned int residue  # decides what is zero
    double size  # the same entry in floats, which decides what is a stable pivot


cdef struct List:
    Entry *items
    int count, room


cdef struct Queue:  # of rows or columns, shortest first. One that has changed is entered again
    List *by_length
    int *lengths  # -1 once pivoted
    int shortest, longest


cdef inline int append(List *to, Entry entry) except -1:
    if to.count == to.room:
        items = <Entry *> realloc(to.items, (2 * <size_t> to.room + 4) * sizeof(Entry))
        if items == NULL:
            raise MemoryError
        to.items, to.room = items, 2 * to.room + 4
    to.items[to.count] = entry
    to.count += 1
    return 0


cdef inline int enter(Queue *queue, int index) except -1:
    if queue.lengths[index] <= 0:
        return 0
    queue.shortest = min(queue.shortest, queue.lengths[index])
    return append(&queue.by_length[queue.lengths[index]], Entry(index, 0, 0))


cdef int take(Queue *queue) noexcept:
    while queue.shortest <= queue.longest:
        bucket = &queue.by_length[queue.shortest]
        while bucket.count:
            bucket.count -= 1
            if queue.lengths[bucket.items[bucket.count].index] == queue.shortest:
                return bucket.items[bucket.count].index
        queue.shortest += 1
    return -1


cdef class Elimination:
    """LU factors by Markowitz's rule, of a largest invertible block of a CSR matrix.

    Pivots are sought first among the rows and columns that are not spare, and then where either
    the row or the column is. A block that is invertible modulo the prime is so in rationals.
    Without `factors`, only the `pivots` are kept. An entry smaller than `noise` is no pivot.
    """

    cdef List *lists
    cdef Py_ssize_t list_count
    cdef List *rows  # in the end, U
    cdef List *multipliers  # L, by pivot row
    cdef List *members  # for each column, rows that have or had an entry in it
    cdef Queue row_queue, column_queue
    cdef int[::1] lengths, counts, places, met
    cdef double[::1] largest
    cdef int64_t[:, ::1] steps  # each pivot's row, column and inverse
    cdef const unsigned char[::1] spare_rows, spare_columns
    cdef int stage, rank
    cdef bint factors
    cdef double noise

    def __init__(
        self,
        const int[::1] starts,
        const int[::1] columns,
        const int64_t[::1] residues,
        const double[::1] sizes,
        spare_rows,
        spare_columns,
        bint factors,
        double noise=0,
    ):
        cdef int i, j, k, m = len(spare_rows), n = len(spare_columns)
        self.lists = <List *> calloc(3 * m + 2 * n + 2, sizeof(List))
        if self.lists == NULL:
            raise MemoryError
        self.list_count, self.factors, self.noise = 3 * m + 2 * n + 2, factors, noise
        self.rows, self.multipliers, self.members = self.lists, self.lists + m, self.lists + 2 * m
        self.lengths, self.counts, self.places, self.met = np.zeros((4, max(m, n, 1)), np.intc)
        self.largest, self.steps = np.zeros(m), np.zeros((min(m, n), 3), np.int64)
        self.row_queue = Queue(self.members + n, &self.lengths[0], 0, n)
        self.column_queue = Queue(self.members + 2 * n + 1, &self.counts[0], 0, m)
        self.spare_rows, self.spare_columns = spare_rows.view("B"), spare_columns.view("B")
        for i in range(m):
            for k in range(starts[i], starts[i + 1]):
                if residues[k] % P:
                    self.insert(i, Entry(columns[k], (residues[k] % P + P) % P, sizes[k]))
        for self.stage in range(2):
            for i in range(m - 1, -1, -1):
                enter(&self.row_queue, i)
            for j in range(n - 1, -1, -1):
                enter(&self.column_queue, j)
            while self.choose_pivot(&i, &j):
                self.eliminate(i, j)
                PyErr_CheckSignals()

    def __dealloc__(self):
        for k in range(self.list_count):
            free(self.lists[k].items)
        free(self.lists)

    @property
    def pivots(self):
        """Their rows, and their columns."""
        return np.asarray(self.steps)[: self.rank, :2].T

    cdef inline int insert(self, int i, Entry entry) except -1:
        self.lengths[i] += 1
        self.counts[entry.index] += 1
        self.largest[i] = max(self.largest[i], fabs(entry.size))
        append(&self.members[entry.index], Entry(i, 0, 0))
        return append(&self.rows[i], entry)

    cdef inline bint is_open(self, int i, int j) noexcept:
        cdef int tier = self.spare_rows[i] + self.spare_columns[j]
        return self.lengths[i] > 0 and self.counts[j] > 0 and tier <= self.stage

    cdef inline int64_t fill(self, int i, int j) noexcept:
        return (self.lengths[i] - <int64_t> 1) * (self.counts[j] - 1)

    cdef inline Entry find(self, int i, int j) noexcept:
        for entry in self.rows[i].items[: self.rows[i].count]:
            if entry.index == j:
                return entry
        return Entry(j, 0, 0)

    cdef bint choose_pivot(self, int *row, int *column) except -1:
        """The better of the pivots in the shortest row and in the shortest column."""
        cdef int i = -1, j
        column[0] = -1
        while column[0] < 0:
            row[0] = take(&self.row_queue)
            if row[0] < 0:
                return False
            column[0] = self.best_column(row[0])
        while i < 0 and self.fill(row[0], column[0]) > 0:
            j = take(&self.column_queue)
            if j < 0:
                break
            i = self.best_row(j)
        if i >= 0 and self.fill(i, j) < self.fill(row[0], column[0]):
            enter(&self.row_queue, row[0])
            row[0], column[0] = i, j
        elif i >= 0:
            enter(&self.column_queue, j)
        return True

    cdef int best_column(self, int i) noexcept:
        cdef double least = self.noise
        cdef int best = -1
        cdef (int, double) merit, most = (0, 0)
        for entry in self.rows[i].items[: self.rows[i].count]:
            if self.is_open(i, entry.index):
                least = max(least, THRESHOLD * fabs(entry.size))
        for entry in self.rows[i].items[: self.rows[i].count]:
            if self.is_open(i, entry.index) and not fabs(entry.size) < least:
                merit = (-self.counts[entry.index], fabs(entry.size))
                if best < 0 or merit[0] > most[0] or merit[0] == most[0] and merit[1] > most[1]:
                    best, most = entry.index, merit
        return best

    cdef int best_row(self, int j) noexcept:
        cdef int best = -1
        for member in self.members[j].items[: self.members[j].count]:
            i = member.index
            if self.is_open(i, j) and (best < 0 or self.lengths[i] < self.lengths[best]):
                entry, least = self.find(i, j), max(THRESHOLD * self.largest[i], self.noise)
                if entry.residue and fabs(entry.size) >= least:
                    best = i
        return best

    cdef int eliminate(self, int i, int j) except -1:
        cdef Entry pivot = self.find(i, j)
        cdef List *line = &self.rows[i]
        cdef uint64_t inverse = inverse_of(pivot.residue)
        cdef int kept = 0
        self.lengths[i] = self.counts[j] = -1
        for entry in line.items[: line.count]:
            if self.counts[entry.index] > 0:
                self.counts[entry.index] -= 1
                line.items[kept] = entry
                kept += 1
                self.places[entry.index] = kept
        line.count = kept
        for member in self.members[j].items[: self.members[j].count]:
            if self.lengths[member.index] > 0 and (kept or self.factors):
                entry = self.find(member.index, j)
                entry = Entry(member.index, entry.residue * inverse % P, entry.size / pivot.size)
                if entry.residue:
                    self.subtract(entry, line)
                    append(&self.multipliers[i], entry)
            elif self.lengths[member.index] > 1:  # nothing changes, so a long row is not read
                self.lengths[member.index] -= 1
            enter(&self.row_queue, member.index)
        for entry in line.items[:kept]:
            self.places[entry.index] = 0
            enter(&self.column_queue, entry.index)
        self.steps[self.rank, 0], self.steps[self.rank, 1], self.steps[self.rank, 2] = i, j, inverse
        self.rank += 1
        return 0

    cdef int subtract(self, Entry factor, const List *line) except -1:
        """A multiple of the pivot's line, from the row that `factor` names."""
        cdef List *row = &self.rows[factor.index]
        cdef int *places = &self.places[0]
        cdef int *counts = &self.counts[0]
        cdef int *met = &self.met[0]
        cdef uint64_t minus = P - factor.residue
        cdef double largest = 0
        cdef int k, kept = 0
        for entry in row.items[: row.count]:
            k = places[entry.index] - 1
            if k >= 0:
                met[k] = True
                entry.residue = (entry.residue + minus * line.items[k].residue) % P
                entry.size -= factor.size * line.items[k].size
                if not entry.residue:
                    counts[entry.index] -= 1
                    continue
            elif counts[entry.index] < 0:
                continue
            row.items[kept], largest = entry, max(largest, fabs(entry.size))
            kept += 1
        row.count = self.lengths[factor.index] = kept
        self.largest[factor.index] = largest
        for k in range(line.count):
            if not met[k]:
                entry = line.items[k]
                entry.residue, entry.size = minus * entry.residue % P, -factor.size * entry.size
                self.insert(factor.index, entry)
            met[k] = False
        return 0

    cdef void solve(self, uint64_t *right, int64_t *solution) noexcept:
        cdef int step, i
        cdef uint64_t value
        for step in range(self.rank):
            i = self.steps[step, 0]
            value = P - right[i] % P
            for entry in self.multipliers[i].items[: self.multipliers[i].count]:
                right[entry.index] += value * entry.residue % P
        for step in range(self.rank - 1, -1, -1):
            i = self.steps[step, 0]
            value = right[i]
            for entry in self.rows[i].items[: self.rows[i].count]:
                value += <uint64_t> (P - solution[entry.index]) * entry.residue % P
            solution[self.steps[step, 1]] = value % P * self.steps[step, 2] % P

    def lift(
        self,
        const int[::1] starts,
        const int[::1] columns,
        const int64_t[:, ::1] entries,
        const int64_t[:, ::1] right,
        int64_t[::1] carries,
        int64_t[:, ::1] digits,
        Py_ssize_t start,
    ):
        """Fill in a square system's solution in the base of the prime, from the digit `start` on.

        `entries` and `right` are the system's own digits. What is left over after each digit is a
        multiple of the prime, so it can be added up and divided modulo 2**64.
        """
        cdef uint64_t[:, ::1] work = np.empty((2, len(carries)), np.uint64)
        cdef Py_ssize_t t, i, k, d
        cdef int64_t residue, product
        cdef uint64_t left
        for t in range(start, digits.shape[0]):
            for i in range(carries.shape[0]):
                left = residue = carries[i] + (right[t, i] if t < right.shape[0] else 0)
                for d in range(1, min(entries.shape[0], t + 1)):
                    for k in range(starts[i], starts[i + 1]):
                        product = entries[d, k] * digits[t - d, columns[k]]
                        left, residue = left - product, residue - product % P
                work[0, i], work[1, i] = (residue % P + P) % P, left
            self.solve(&work[0, 0], &digits[t, 0])
            for i in range(carries.shape[0]):
                left = work[1, i]
                for k in range(starts[i], starts[i + 1]):
                    left -= entries[0, k] * digits[t, columns[k]]
                carries[i] = <int64_t> (left * P_INVERSE)
            PyErr_CheckSignals()


cdef uint64_t inverse_of(uint64_t residue) noexcept:
    """By Fermat's little theorem."""
    cdef uint64_t result = 1, exponent = P - 2
    while exponent:
        if exponent & 1:
            result = result * residue % P
        residue, exponent = residue * residue % P, exponent >> 1
    return result


def transversal(const int[::1] starts, const int[::1] columns):
    """For each column of a square CSR pattern, a row of its own that has it (Duff's MC21).

    SciPy's matching takes seconds on some banded bases.
    """
    cdef int root, depth, i, j, size = len(starts) - 1
    cdef int[::1] owners, seen, path, taken, cheap, following
    owners, seen, path, taken = np.full((4, size), -1, np.intc)
    cheap, following = np.array([starts, starts])
    for root in range(size):
        depth, j, path[0], following[root] = 0, -1, root, starts[root]
        while j < 0:
            i = path[depth]
            while j < 0 and cheap[i] < starts[i + 1]:
                j = columns[cheap[i]] if owners[columns[cheap[i]]] < 0 else -1
                cheap[i] += 1
            while following[i] < starts[i + 1] and seen[columns[following[i]]] == root:
                following[i] += 1
            if j >= 0:
                taken[depth] = j
            elif following[i] < starts[i + 1]:
                taken[depth] = columns[following[i]]
                seen[taken[depth]], path[depth + 1] = root, owners[taken[depth]]
                depth += 1
                following[path[depth]] = starts[path[depth]]
            elif depth == 0:
                raise ZeroDivisionError("the matrix is singular")
            else:
                depth -= 1
        for i in range(depth + 1):
            owners[taken[i]] = path[i]
    return np.asarray(owners)
