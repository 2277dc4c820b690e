"""The duality gap as a sum over scored rows, for one problem or for many on one kernel matrix."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from psvopt._base.arrays import EPSILON, Floats, Ints, Matrix, dense
from psvopt._native import check_kernels
from psvopt.data.kernel_blocks import MAX_FEATURES, centre_of
from psvopt.data.kernels import Kernel, Pulse
from psvopt.proofs.margins.dual import Dual, relative_gaps

_MIN_LENGTH = 1e-150  # more than a length loses where squares underflow
_UNIT = 1.01 * EPSILON / 2  # of rounding; the factor covers products of errors


@dataclass(frozen=True)
class Batch:
    """Problems end to end, none of them empty. Each has the dual's total."""

    dual: Dual
    rows: Ints  # for each entry of the dual
    starts: Ints  # of each problem's entries, and their end

    @classmethod
    def of(cls, dual: Dual, rows: Ints) -> "Batch":
        """One problem. A regression goes through its rows twice."""
        return cls(dual, np.resize(rows, len(dual.signs)), np.array([0, len(dual.signs)]))

    def owners(self, entries: Ints) -> Ints:
        """The problem of each of these rising entries."""
        counts = np.diff(np.searchsorted(entries, self.starts))
        return np.repeat(np.arange(len(counts)), counts)

    def sum(self, owners: Ints, terms: Any = None) -> Any:
        return np.bincount(owners, terms, len(self.starts) - 1)

    def each(self, values: Any) -> Any:
        """Each problem's own number, for all of its entries."""
        return np.repeat(values, np.diff(self.starts))

    def lacks(self, sums: Floats, errors: Floats, levels: Floats) -> tuple[Floats, Floats, Floats]:
        """Each margin's need, what its sum lacks of that, and a bound on the error of the lack.

        A need is the target less the signed level, in which an offset of both costs no digits.
        """
        dual = self.dual
        needs = dual.targets - dual.signs * self.each(levels) + dual.remainders
        lacks = needs - dual.signs * sums
        # A need errs by three units at most, and a sum of more digits and a lack by one each.
        return needs, lacks, errors + EPSILON * (2 * abs(needs) + abs(sums) + abs(lacks))

    def bounds(
        self,
        values: Floats,
        levels: Floats,
        margins: tuple[Floats, Floats, Floats],
        longest: Any,
        drifts: Any = 0.0,
    ) -> tuple[Floats, Floats, Floats]:
        """At least each objective, at most the optimum, and at least any margin's shortfall.

        The values lie within their bounds, `margins` are from `lacks`, and no row is longer than
        `longest`. If the model's normal w is ``v = sum(b x)``, then ``|w|^2`` is the sum of
        ``alpha * (need - lack)``, and the dual's value that of ``alpha * (need + lack) / 2``. A
        normal at the distance `drifts` from v takes half of its square from the second. Each term
        is taken at its worst.
        """
        dual, (needs, lacks, errors) = self.dual, margins
        reach = np.maximum.reduceat(abs(lacks) + errors, self.starts[:-1])
        entries = np.flatnonzero((values != 0) | ~(lacks + errors <= 0))  # the others add nothing
        values, needs, lacks, errors = (it[entries] for it in (values, *margins))
        owners, alpha, costs = self.owners(entries), abs(values), dual.costs(entries)
        low, high, total = lacks - errors, lacks + errors, partial(self.sum, owners)
        shortfalls = np.zeros(len(levels))
        if dual.penalties is None:
            np.maximum.at(shortfalls, owners, high)
            costs = np.zeros(len(entries))
        # A term of the objective is convex in the lack, so it is largest at one of the ends.
        terms = (alpha * (needs - it) / 2 + costs * np.maximum(it, 0) for it in (low, high))
        upper, lower = total(np.maximum(*terms)), total(alpha * (needs + low) / 2)
        # Of a sum in any order, whose terms have each been rounded a few times themselves.
        rounding, offset = (total() + 12) * _UNIT, dual.total * levels
        sizes = alpha * (abs(needs) + abs(lacks) + errors) + costs * np.maximum(high, 0)
        doubt = rounding * (total(sizes) + abs(offset))
        surplus = abs(total(values) - dual.total) + rounding * (total(alpha) + abs(dual.total))
        if len(levels) == 1:
            surplus[0] = abs(math.fsum([*values.tolist(), -dual.total]))
        # Spreading the surplus over rows that have room costs the dual half of this at most.
        spread = 2 * surplus * reach + (surplus * longest + drifts) ** 2
        return upper + offset + doubt, lower + offset - doubt - spread, shortfalls

    def has_room(self) -> bool:
        """Whether every problem has multipliers within their bounds that add up to the total."""
        if not (total := self.dual.total):
            return True
        ends = np.where(self.dual.signs * total > 0, self.dual.costs(), 0)
        parts = np.split(ends, self.starts[1:-1])
        return all(math.fsum([*part.tolist(), -abs(total)]) >= 0 for part in parts)


@dataclass(frozen=True)
class Gram:
    """A kernel matrix in double precision, of the rows `X`. Row i of the data is row `places[i]`.

    With the linear kernel, `K` is that of ``X - origin``, and no check reads it. If the rows are
    narrow it is just those, since their products are as soon worked out as read.
    """

    kernel: Kernel
    X: Matrix
    K: Floats
    places: Ints
    lengths: Floats
    offsets: Floats | None = None  # with the linear kernel, ``X @ origin``

    @classmethod
    def of(
        cls, kernel: Kernel, X: Matrix, codes: Ints | None, threads: int, pulse: Pulse
    ) -> "Gram":
        """The rows of a class are put together, since a pair of classes is then read sooner."""
        places = np.arange(X.shape[0])
        if codes is not None:
            order = np.argsort(codes, kind="stable")
            X, places = X[order], np.argsort(order)
        with np.errstate(all="ignore"):
            lengths = kernel.lengths(X) + _MIN_LENGTH
            if kernel.name != "linear":
                return cls(kernel, X, kernel.among(X, threads, pulse), places, lengths)
            origin = centre_of(X := np.ascontiguousarray(dense(X), float))
            K = X - origin
            if X.shape[1] > MAX_FEATURES:
                K = Kernel("poly", 1.0, 1).among(K, threads, pulse)
            return cls(kernel, X, K, places, lengths, np.einsum("ij,j->i", X, origin))

    @property
    def holds_features(self) -> bool:
        return self.offsets is not None and self.X.shape[1] <= MAX_FEATURES

    def on(self, rows: Ints) -> "Gram":
        """For some rows of the data."""
        return replace(self, places=self.places[rows])

    def errors(self, batch: Batch, support: Ints, values: Floats) -> Floats:
        """For each problem, the most that a sum of its values times rows of `K` errs, per length.

        A sum of m products adds m units of rounding to the error of the kernel's own values.
        """
        own = 0.0 if self.offsets is not None else self.kernel.error(self.X, 0, np.float64)
        owners, lengths = batch.owners(support), self.lengths[self.places[batch.rows[support]]]
        sizes = batch.sum(owners, abs(values[support]) * lengths)
        return np.asarray((own + (batch.sum(owners) + 2) * _UNIT) * sizes)

    def measure(
        self, batch: Batch, values: Floats, levels: Floats
    ) -> tuple[Floats, Floats, Floats | None]:
        """Each problem's objective, its relative gap, and for the linear kernel its normal.

        A gap is infinite where nothing is proved.
        """
        rows, sums, normals = self.places.take(batch.rows), np.zeros(len(values)), None
        if self.offsets is not None:
            normals = np.zeros((len(levels), self.X.shape[1]))
        table = self.K if normals is None else self.X
        check_kernels.add_sums(table, rows, batch.starts, values, normals, sums)
        dual, support = batch.dual, np.flatnonzero(values != 0)
        errors, drifts, norms = self.errors(batch, support, values), 0 * levels, 0 * levels
        longest = np.maximum.reduceat(lengths := self.lengths.take(rows), batch.starts[:-1])
        if normals is None:
            errors = batch.each(errors) * lengths
        else:
            # The normal's own rounding is its drift, and ``|w|^2`` differs from ``w.v`` by at most
            # that times ``|w|``. A score is a product of d terms, so it errs by d units of
            # ``|w| |x|``. It gets what `sums_of` may allow around an origin, or more.
            drifts, norms = errors, np.linalg.norm(normals, axis=1) + _MIN_LENGTH
            sizes = batch.each(5 * norms * longest + abs(levels)) + abs(dual.targets)
            errors = (normals.shape[1] + 6) * _UNIT * sizes
        margins, doubt = batch.lacks(sums, errors, levels), drifts * norms
        upper, lower, shortfalls = batch.bounds(values, levels, margins, longest, drifts)
        objectives, gaps = relative_gaps(upper + doubt, lower - doubt, shortfalls)
        alpha = dual.signs[support] * values[support]
        is_wrong = ~((alpha >= 0) & (alpha <= dual.costs(support)))
        is_proved = batch.sum(batch.owners(support[is_wrong])) == 0
        is_proved &= (gaps < 1) & batch.has_room()
        return objectives, np.where(is_proved, gaps, np.inf), normals
