"""Sums and limits written out as algebra, cut off where they are long."""

import math
from collections.abc import Callable, Iterable
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, Matrix
from psvopt._base.display import MOST_LINES, the_rest
from psvopt.modeling.axes import Axes, shape_of, subscript
from psvopt.modeling.names import Block, Names

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem

_MAX_TERMS = 6

Term = tuple[float, str]
Line = tuple[str, str]


def problem_lines(problem: "Problem") -> list[Line]:
    A, rows, columns = problem.A, problem.constraints, problem.variables
    lines = [("maximise" if problem.maximize else "minimise", _objective_text(problem))]
    own = np.arange(len(rows))[rows.shown]
    for i in own[:MOST_LINES]:
        text = row_text(A, i, problem.row_lower[i], problem.row_upper[i], columns)
        lines.append((f"{rows[i]}:", text))
    lines += the_rest(len(own), "constraints") + _bound_lines(problem.lower, problem.upper, columns)
    if len(whole := np.flatnonzero(problem.integer)):
        rest = [f"... ({len(whole):,} variables)"] * (len(whole) > _MAX_TERMS)
        lines.append(("integer", ", ".join([columns[j] for j in whole[:_MAX_TERMS]] + rest)))
    return lines


def _objective_text(problem: "Problem") -> str:
    Q, names = problem.Q, problem.variables
    products = sparse.triu(sparse.csr_array((0, 0) if Q is None else Q), format="coo")
    squares = (
        (value / 2, f"{_column(names, i)}^2")
        if i == j
        else (value, f"{_column(names, i)} {_column(names, j)}")
        for i, j, value in zip(*products.coords, products.data, strict=True)
    )
    linear, count = _row(problem.c[None, :], 0, names)
    return sum_text([*islice(squares, _MAX_TERMS), *linear], products.nnz + count, problem.offset)


def row_text(A: Matrix, i: int, lower: float, upper: float, names: Names) -> str:
    return limited(lower, sum_text(*_row(A, i, names)), upper)


def _bound_lines(lower: Floats, upper: Floats, names: Names) -> list[Line]:
    """A line for each run of variables that have the same bounds."""
    own = np.arange(len(names))[names.shown]
    if not len(own):
        return []
    lower, upper = lower[own], upper[own]
    changes = np.flatnonzero((lower[1:] != lower[:-1]) | (upper[1:] != upper[:-1])) + 1
    edges, lines = [0, *changes[:MOST_LINES].tolist(), len(own)], []
    for start, stop in islice(pairwise(edges), MOST_LINES):
        run = [names[j] for j in own[start:stop][:3]]
        if stop - start > 3:
            run[1:] = "...", names[own[stop - 1]]
        lines.append(("" if start else "with", limited(lower[start], ", ".join(run), upper[start])))
    return lines + the_rest(len(changes) + 1, "bounds")


def entry_lines(axes: Axes, text: Callable[[int], str], what: str) -> list[Line]:
    count = math.prod(shape_of(axes))
    lines = [(f"[{subscript(axes, k)}]" * bool(axes), text(k)) for k in range(count)[:MOST_LINES]]
    return lines + the_rest(count, what)


def entries_in(matrix: Matrix, i: int) -> tuple[list[int], list[float], int]:
    """The columns and values of the first few nonzeros in a row, and the count of all."""
    if sparse.issparse(matrix):
        row = slice(*matrix.indptr[i : i + 2])
        columns, values = matrix.indices[row], matrix.data[row]
    else:
        columns, values = np.arange(matrix.shape[1]), matrix[i]
    used = np.flatnonzero(values)
    first = used[np.argsort(columns[used])[:_MAX_TERMS]]
    return columns[first].tolist(), values[first].tolist(), len(used)


def written(block: Block, k: int) -> str:
    """A variable's name, or for a helper what it stands for."""
    return block.entry(k) if block.helper is None else block.helper.written(k)


def sum_text(terms: Iterable[Term], count: int, constant: float = 0.0) -> str:
    """The first few of `count` terms, and the constant."""
    text, count = "", count + bool(constant)
    for factor, name in [*terms, (constant, "")][: min(count, _MAX_TERMS)]:
        size = "" if name and abs(factor) == 1 else f"{abs(factor):.10g}"
        signs = (" + ", " - ") if text else ("", "-")
        text += signs[bool(factor < 0)] + f"{size} {name}".strip()
    return f"{text} + ... ({count:,} terms)" if count > _MAX_TERMS else text or "0"


def limited(lower: float, body: str, upper: float) -> str:
    least, most = f"{lower + 0.0:.10g}", f"{upper + 0.0:.10g}"  # adding 0 turns -0 into 0
    if lower == upper:
        return f"{body} = {most}"
    if np.isinf(lower):
        return f"{body} free" if np.isinf(upper) else f"{body} <= {most}"
    return f"{body} >= {least}" if np.isinf(upper) else f"{least} <= {body} <= {most}"


def _row(matrix: Matrix, i: int, names: Names) -> tuple[list[Term], int]:
    columns, values, count = entries_in(matrix, i)
    return [(value, _column(names, j)) for j, value in zip(columns, values, strict=True)], count


def _column(names: Names, j: int) -> str:
    return written(*names.block_at(j))
