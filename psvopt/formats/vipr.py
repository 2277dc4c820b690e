"""Writing VIPR 1.0 (Cheung, Gleixner and Steffy, "Verifying Integer Programming Results").

VIPR branches only on whole forms. So the first child of any other branch becomes a derivation of
the second child's limit, and the tree as a whole one of the objective's bound. The objective is
always to be minimised, since not every checker can use a known point otherwise.
"""

import re
import shutil
import tempfile
from collections import defaultdict
from functools import lru_cache
from typing import IO, Any, NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse

from psvopt._base.arrays import Ints
from psvopt._base.files.atomic import FilePath
from psvopt._base.files.compression import creating
from psvopt._base.rationals import Rationals, rational, rationals
from psvopt.errors import UnprovedError
from psvopt.modeling.problem import Problem
from psvopt.proofs.certificates import TreeProof
from psvopt.proofs.integer.trees import Lines, Tree, objective_step

_SENSES = {1: "G", 0: "E", -1: "L"}
_NO_LINE = -1


class _Limit(NamedTuple):
    """``line >= value`` for the side 1, and ``line <= value`` for -1."""

    line: int
    side: int
    value: fmpq
    number: int = -1  # of its constraint in the file


def write_vipr(problem: Problem, proof: TreeProof, path: FilePath) -> None:
    """The proof's point is in `Fraction`s."""
    n, tree = problem.shape[1], proof.tree
    lines = Lines(problem, tree.forms if tree else sparse.csr_array((0, n)))
    offset = rational(problem.offset)
    with tempfile.TemporaryFile() as spool:  # a section starts with its length
        writer = _Writer(lines, spool)
        bounds = writer.state(range(n))
        given = bounds + writer.state(range(n, lines.objective))
        split, relation, points = spool.tell(), "infeas", "SOL 0"
        goal = _Limit(_NO_LINE, 1, fmpq(1))
        if proof.point:
            x = rationals(proof.point.x)
            best, used = (rationals(problem.sign * problem.c) * x).sum(), np.flatnonzero(x != 0)
            points, relation = f"SOL 1\nbest {_pairs(used, x[used])}", f"range -inf {best}"
            writer.best = _Limit(lines.objective, -1, fmpq(best))
        if proof.point and proof.bound is not None:
            bound = problem.sign * (rational(proof.bound) - offset)
            goal = _Limit(lines.objective, 1, fmpq(min(bound, best)))
            relation = f"range {goal.value} {best}"
        if tree:
            writer.conclude(writer.walk(tree, goal), goal, objective_step(problem))
        integers = np.flatnonzero(problem.integer)
        heading = [
            f"% The model's objective is {problem.sign} times this one, plus {offset}.",
            f"VER 1.0\nVAR {n}",
            *(re.sub(r"\s|^%|^$", "_", name) for name in problem.variables),
            f"INT {len(integers)}\n{' '.join(map(str, integers))}",
            f"OBJ min\n{writer.entries(lines.objective)}\nCON {given} {bounds}\n",
        ]
        spool.seek(0)
        with creating(path) as stream:
            stream.write("\n".join(heading).encode() + spool.read(split))
            stream.write(f"RTP {relation}\n{points}\nDER {writer.count - given}\n".encode())
            shutil.copyfileobj(spool, stream)


class _Writer:
    def __init__(self, lines: Lines, stream: IO[bytes]) -> None:
        self.lines, self.stream, self.count = lines, stream, 0
        self.limits: dict[tuple[int, int], _Limit] = {}  # those that hold at the present node
        self.crossed: list[int] = []  # lines whose limits leave no room
        self.best: _Limit | None = None  # no point matters that is worse than the known one
        self.entries = lru_cache(1000)(self._entries)
        self.terms = lru_cache(1)(self._terms)

    def state(self, lines: range) -> int:
        """The problem's own limits. It gives their number."""
        before = self.count
        for line in lines:
            low, high = self.lines.lower[line], self.lines.upper[line]
            for side, value in ((0, low),) if low == high else ((1, low), (-1, high)):
                if np.isfinite(value):
                    limit = self.write(_Limit(line, side, rational(value)))
                    self.limits |= {(line, it): limit for it in ((side,) if side else (1, -1))}
            self.crossed += [line] * bool(low > high)
        return self.count - before

    def walk(self, tree: Tree, goal: _Limit) -> _Limit:
        """Derive the goal, or as much of it as the leaves give. Each node is a generator."""
        steps = zip(tree.signs.tolist(), tree.indices.tolist(), tree.values.tolist(), strict=True)

        def node(goal: _Limit) -> Any:
            sign, line, number = next(steps)
            if not sign:
                return self._leaf(self.terms(tree, line), goal)
            value = rational(number)
            if not (self.lines.is_whole[line] and value.q == 1 and abs(value) < 2**52):
                lemma = _Limit(line, sign, value)
                derived = yield from child(_Limit(line, -sign, value), lemma)
                if derived.value != value:
                    raise UnprovedError("a cut of this proof does not hold for the exact point")
                return (yield from child(derived, goal))
            one = self.write(_Limit(line, -sign, value), "asm")
            first = yield from child(one, goal)
            other = self.write(_Limit(line, sign, value + sign), "asm")
            second = yield from child(other, goal)
            weaker = min(first, second, key=lambda it: it.side * it.value)
            numbers = (it.number for it in (first, one, second, other))
            return self.write(weaker, "uns {} {} {} {}".format(*numbers))

        def child(limit: _Limit, goal: _Limit) -> Any:
            key, limits, crossed = limit[:2], self.limits, len(self.crossed)
            old, opposite = limits.get(key), limits.get((limit.line, -limit.side))
            if old is None or limit.side * (limit.value - old.value) > 0:
                limits[key] = limit
            if opposite and limit.side * (limit.value - opposite.value) > 0:
                self.crossed.append(limit.line)
            derived = yield goal
            del self.crossed[crossed:], limits[key]
            limits |= {key: old} if old else {}
            return derived

        path, derived = [node(goal)], None
        while path:  # a tree may be deeper than Python's stack
            try:
                path.append(node(path[-1].send(derived)))
                derived = None
            except StopIteration as end:
                derived = path.pop() and end.value
        return derived  # type: ignore[return-value]

    def conclude(self, derived: _Limit, goal: _Limit, step: fmpq) -> None:
        """Round the bound of a whole objective."""
        if derived.value < goal.value:
            matrix = self.lines.matrix[[goal.line]]
            form = _pairs(matrix.indices, rationals(matrix.data) / step)
            whole = f"G {(derived.value / step).ceil()} {form}"
            self._put(f"{whole} {{ rnd 1 {derived.number} {1 / step} }} -1")
            self.write(goal, f"lin 1 {self.count - 1} {step}")

    def write(self, limit: _Limit, reason: str = "") -> _Limit:
        form = "OBJ" if limit.line == self.lines.objective else self.entries(limit.line)
        self._put(f"{_SENSES[limit.side]} {limit.value} {form}{reason and f' {{ {reason} }} -1'}")
        return limit._replace(number=self.count - 1)

    def _leaf(self, terms: dict[tuple[int, int], fmpq], goal: _Limit) -> _Limit:
        """The goal's opposite is left out of the sum, which is then the goal, or else absurd."""
        if self.crossed:
            terms = {(self.crossed[-1], side): fmpq(side) for side in (1, -1)}
        opposite, total = (goal.line, -goal.side), fmpq(0)
        sums: dict[int, fmpq] = defaultdict(fmpq)
        factor = -1 / terms[opposite] if opposite in terms else fmpq(1)
        for key, y in terms.items():
            if key != opposite:
                if self.best and key == self.best[:2] and self.best.number < 0:
                    self.best = self.write(self.best, "sol")
                limit = self.best if self.best and key == self.best[:2] else self.limits[key]
                sums[limit.number] += factor * y
                total += factor * y * limit.value
        if opposite in terms and goal.side * (total - goal.value) < 0:
            goal = goal._replace(value=total)
        return self.write(goal, f"lin {_pairs(*np.array([[*sums], [*sums.values()]], object))}")

    def _terms(self, tree: Tree, leaf: int) -> dict[tuple[int, int], fmpq]:
        """For each line and side, the bounds among them, multipliers whose sum is no form."""
        used, y = tree.leaf(leaf)
        left, sums = self.lines.weighted(used, y)
        terms: dict[tuple[int, int], fmpq] = defaultdict(fmpq)
        for line, weight in zip([*used.tolist(), *left.tolist()], [*y, *-sums], strict=True):
            terms[line, 1 if weight > 0 else -1] += weight
        return terms

    def _entries(self, line: int) -> str:
        matrix = self.lines.matrix
        part = slice(0) if line == _NO_LINE else slice(*matrix.indptr[line : line + 2])
        return _pairs(matrix.indices[part], rationals(matrix.data[part]))

    def _put(self, text: str) -> None:
        self.stream.write(f"C{self.count} {text}\n".encode())
        self.count += 1


def _pairs(indices: Ints, values: Rationals) -> str:
    pairs = [f"{k} {value}" for k, value in zip(indices.tolist(), values, strict=True) if value]
    return " ".join([str(len(pairs)), *pairs])
