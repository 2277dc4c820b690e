"""Changes of the basis: one pivot, and a fresh inverse."""

from typing import Any

import numpy as np

from psvopt._base.compiled import inlined, step
from psvopt._base.loops import add_multiple, copy, dot, fill
from psvopt.backends.simplex.algebra import add_line, express, trace_edge
from psvopt.backends.simplex.state import Basis, State

_SINGULAR = 1e-11
_WANTED = -2  # in `place`: a row that is to become tight again


@step
def pivot(s: State, slot: int, leaving: int) -> None:
    """Let `slot`, whose edge is traced, become basic in the place of the variable `leaving`."""
    basis, rates, overlaps = s.basis, s.edge.rates, s.edge.overlaps
    n, k = len(s.walk.gradient), basis.size[0]
    fill(rates[:n], 0.0)
    if leaving < n:
        rates[leaving] = 1.0
    else:
        add_line(rates[:n], 1.0, s.region.rows, leaving - n)
    express(s, rates)
    copy(overlaps[:n], s.edge.change)
    express(s, overlaps)

    # Every other edge sheds as much of the entering one as keeps the leaving variable still.
    rate, slope = s.edge.change[leaving], basis.reduced[slot]
    weight = dot(s.edge.move[:k], s.edge.move) + (slot < n)
    for other in range(n if k == n else 0, n + k):
        if rates[other] != 0.0:
            share = rates[other] / rate
            basis.reduced[other] -= share * slope
            updated = basis.weights[other] + share * (share * weight - 2 * overlaps[other])
            basis.weights[other] = max(updated, 1.0 if other < n else 1e-6 * basis.weights[other])
    p = _admit(s, slot)
    size = basis.size[0]
    for other in range(k):
        if other != p and rates[n + other] != 0.0:
            add_multiple(basis.edges[other, :size], -rates[n + other] / rate, basis.edges[p])
    for c in range(size):
        basis.edges[p, c] /= rate

    new_slot = leaving if leaving < n else n + p
    basis.reduced[new_slot], basis.weights[new_slot] = slope / rate, weight / rate**2
    if leaving < n:
        _shrink(basis, n, p, leaving)
    else:
        basis.tight[p], basis.place[leaving] = leaving - n, p


@inlined
def _admit(s: State, slot: int) -> int:
    """Give the entering edge a row of `edges`, and return its position."""
    basis, n, k = s.basis, len(s.walk.gradient), s.basis.size[0]
    if slot >= n:
        basis.place[n + basis.tight[slot - n]] = -1
        return slot - n
    for c in range(k):
        basis.edges[k, c], basis.edges[c, k] = s.edge.move[c], 0.0
    basis.edges[k, k] = 1.0
    basis.members[k], basis.place[slot], basis.size[0] = slot, k, k + 1
    return k


@inlined
def _shrink(basis: Basis, n: int, p: int, column: int) -> None:
    """Remove edge `p` and a basic column. The last of each fills the gap."""
    last, c = basis.size[0] - 1, basis.place[column]
    if p != last:
        copy(basis.edges[p, : last + 1], basis.edges[last])
        basis.tight[p] = basis.tight[last]
        basis.place[n + basis.tight[p]] = p
        basis.reduced[n + p], basis.weights[n + p] = (
            basis.reduced[n + last],
            basis.weights[n + last],
        )
    for other in range(last):
        basis.edges[other, c] = basis.edges[other, last]
    basis.members[c] = basis.members[last]
    basis.place[basis.members[c]] = c
    basis.place[column], basis.size[0] = -1, last


@step
def refactor(s: State) -> None:
    """Pivot the same columns and rows into an empty basis, each on its largest entry.

    A column that turns out to depend on the others stays out, where it is.
    """
    basis, change, n, k = s.basis, s.edge.change, len(s.walk.gradient), s.basis.size[0]
    for p in range(k):
        basis.place[basis.members[p]], basis.place[n + basis.tight[p]] = -1, _WANTED
    basis.size[0] = 0
    fill(basis.weights, 1.0)
    for c in range(k):  # the list is rebuilt in place, never ahead of where it is read
        # As int64, since `pivot` would be compiled again for a constant or for another type.
        best: Any = np.int64(-1)
        column: Any = np.int64(basis.members[c])
        largest = _SINGULAR * trace_edge(s, column)
        for row in range(n, len(change)):
            if basis.place[row] == _WANTED and abs(change[row]) > largest:
                best, largest = row, abs(change[row])
        if best >= 0:
            pivot(s, column, best)
    for row in range(n, len(change)):
        basis.place[row] = max(basis.place[row], -1)
