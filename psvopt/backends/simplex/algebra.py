"""Products with the matrix and with the inverse of the basis."""

from psvopt._base.arrays import Floats
from psvopt._base.compiled import inlined, step
from psvopt._base.loops import add_multiple, copy, dot, fill
from psvopt.backends.simplex.state import Lines, State

_NEGLIGIBLE = 1e-14  # dropping what is smaller keeps a sparse inverse sparse
_LONG = 256


@inlined
def add_line(target: Floats, factor: float, lines: Lines, line: int) -> None:
    first, end = lines.starts[line], lines.starts[line + 1]
    if end - first == len(target):
        add_multiple(target, factor, lines.values[first:end])
    else:
        for entry in range(first, end):
            target[lines.indices[entry]] += factor * lines.values[entry]


@step
def multiply(columns: Lines, values: Floats) -> None:
    """Set the rows' part of `values`, a vector by variable, from its columns' part."""
    n = len(columns.starts) - 1
    rows, m = values[n:], len(values) - n
    fill(rows, 0.0)
    # Four long, full columns at a time pass over the rows a quarter as often.
    bundled = n - n % 4 if len(columns.values) == m * n and m >= _LONG else 0
    for j in range(0, bundled, 4):
        a, b, c, d = values[j], values[j + 1], values[j + 2], values[j + 3]
        if a != 0.0 or b != 0.0 or c != 0.0 or d != 0.0:
            A, B = columns.values[j * m :], columns.values[(j + 1) * m :]
            C, D = columns.values[(j + 2) * m :], columns.values[(j + 3) * m :]
            for i in range(m):
                rows[i] += a * A[i] + b * B[i] + c * C[i] + d * D[i]
    for j in range(bundled, n):
        if values[j] != 0.0:
            add_line(rows, values[j], columns, j)


@step
def express(s: State, slopes: Floats) -> None:
    """Turn a linear form on the columns, in ``slopes[:n]``, into its slope along each edge."""
    basis, gathered, listed = s.basis, s.edge.gathered, s.edge.listed
    n, k = len(s.walk.gradient), basis.size[0]
    count = 0
    for c in range(k):
        gathered[c] = slopes[basis.members[c]]
        listed[count] = c
        count += gathered[c] != 0.0
    for p in range(k):
        if 6 * count < k:
            slope = 0.0
            for entry in range(count):
                slope += basis.edges[p, listed[entry]] * gathered[listed[entry]]
        else:
            slope = dot(gathered[:k], basis.edges[p])
        slopes[n + p] = slope if abs(slope) > _NEGLIGIBLE else 0.0
    if k < n:
        for p in range(k):
            if slopes[n + p] != 0.0:
                add_line(slopes[:n], -slopes[n + p], s.region.rows, basis.tight[p])


@step
def trace_edge(s: State, slot: int) -> float:
    """Fill in how everything moves as `slot` rises by 1. Return the largest move of a column."""
    basis, move, change = s.basis, s.edge.move, s.edge.change
    n, k = len(s.walk.gradient), basis.size[0]
    fill(change[:n], 0.0)
    if slot >= n:
        copy(move[:k], basis.edges[slot - n])
    else:
        fill(change[n:], 0.0)
        add_line(change[n:], 1.0, s.region.columns, slot)
        fill(move[:k], 0.0)
        for p in range(k):
            if change[n + basis.tight[p]] != 0.0:
                add_multiple(move[:k], -change[n + basis.tight[p]], basis.edges[p])
        change[slot] = 1.0
    largest = 0.0 if slot >= n else 1.0
    for c in range(k):
        largest = max(largest, abs(move[c]))
    for c in range(k):
        if abs(move[c]) <= _NEGLIGIBLE * largest:
            move[c] = 0.0
        change[basis.members[c]] = move[c]
    multiply(s.region.columns, change)
    return largest


@step
def restore_values(s: State) -> None:
    """Solve afresh for the basic variables, by iterative refinement from where they are."""
    basis, value, activity, move = s.basis, s.walk.value, s.edge.change, s.edge.move
    n, k = len(s.walk.gradient), basis.size[0]
    for remaining in range(2, -1, -1):
        copy(activity[:n], value)
        multiply(s.region.columns, activity)
        if remaining:
            fill(move[:k], 0.0)
            for p in range(k):
                row = n + basis.tight[p]
                add_multiple(move[:k], value[row] - activity[row], basis.edges[p])
            for c in range(k):
                corrected = value[basis.members[c]] + move[c]
                # What a correction all but cancels is zero; if not, the next pass brings it back.
                cancelled = abs(corrected) <= 1e-9 * abs(move[c])
                value[basis.members[c]] = 0.0 if cancelled else corrected
    for row in range(n, len(value)):
        if basis.place[row] < 0:
            value[row] = activity[row]
