"""A problem written out as algebra, cut off where it is large."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from psvopt._base.arrays import Floats, dense
from psvopt._base.display import MOST_LINES, the_rest
from psvopt.modeling.names import Names

if TYPE_CHECKING:
    from psvopt.modeling.problem import Problem

_MOST_TERMS = 6

Term = tuple[float, str]


def algebra(problem: "Problem") -> list[tuple[str, str]]:
    return [
        ("maximise" if problem.maximize else "minimise", _objective(problem)),
        *islice(_constraints(problem), MOST_LINES),
        *the_rest(problem.shape[0], "constraints"),
        *_bounds(problem),
    ]


def _objective(problem: "Problem") -> str:
    squares, products = _products(problem)
    linear, count = _linear(problem.c, problem.variables)
    constant = [(problem.offset, "")] if problem.offset else []
    return _sum([*squares, *linear, *constant], products + count + len(constant))


def _constraints(problem: "Problem") -> Iterator[tuple[str, str]]:
    for i, name in enumerate(problem.constraints):
        body = _sum(*_linear(dense(problem.A[i : i + 1])[0], problem.variables))
        yield f"{name}:", _between(problem.row_lower[i], body, problem.row_upper[i])


def _bounds(problem: "Problem") -> list[tuple[str, str]]:
    """A line for each run of variables that have the same bounds."""
    lower, upper, names = problem.lower, problem.upper, problem.variables
    if not len(names):
        return []
    changes = np.flatnonzero((lower[1:] != lower[:-1]) | (upper[1:] != upper[:-1])) + 1
    edges, lines = [0, *changes[:MOST_LINES].tolist(), len(names)], []
    for start, stop in islice(pairwise(edges), MOST_LINES):
        run = [names[j] for j in range(start, stop)[:3]]
        if stop - start > 3:
            run[1:] = "...", names[stop - 1]
        lines.append(
            ("" if start else "with", _between(lower[start], ", ".join(run), upper[start]))
        )
    return lines + the_rest(len(changes) + 1, "bounds")


def _linear(coefficients: Floats, names: Names) -> tuple[list[Term], int]:
    """The first few terms, and the count of all."""
    used = np.flatnonzero(coefficients)
    return [(coefficients[j], names[j]) for j in used[:_MOST_TERMS].tolist()], len(used)


def _products(problem: "Problem") -> tuple[list[Term], int]:
    if problem.Q is None:
        return [], 0
    names, (rows, columns, values) = (
        problem.variables,
        sparse.find(sparse.triu(sparse.csr_array(problem.Q))),
    )
    terms = [
        (value / 2, f"{names[i]}^2") if i == j else (value, f"{names[i]} {names[j]}")
        for i, j, value in islice(zip(rows, columns, values, strict=True), _MOST_TERMS)
    ]
    return terms, len(values)


def _sum(terms: list[Term], count: int) -> str:
    text = ""
    for factor, name in terms[:_MOST_TERMS]:
        size = "" if name and abs(factor) == 1 else f"{abs(factor):.10g}"
        signs = (" + ", " - ") if text else ("", "-")
        text += signs[bool(factor < 0)] + f"{size} {name}".strip()
    return f"{text} + ... ({count:,} terms)" if count > _MOST_TERMS else text or "0"


def _between(lower: float, body: str, upper: float) -> str:
    least, most = f"{lower + 0.0:.10g}", f"{upper + 0.0:.10g}"  # adding 0 turns -0 into 0
    if lower == upper:
        return f"{body} = {most}"
    if np.isinf(lower):
        return f"{body} free" if np.isinf(upper) else f"{body} <= {most}"
    return f"{body} >= {least}" if np.isinf(upper) else f"{least} <= {body} <= {most}"
