"""Task fusion: a task makes its own partition, so that the scheduler has none to move.

Left to itself, Dask makes a block of X in one task and may hand it to another worker for the next.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
from dask.optimization import cull
from dask.sizeof import sizeof

_MAX_BYTES_TO_COPY = 2**16


@dataclass(frozen=True, eq=False)
class Partition:
    """Delayed rows, labels and weights, and all that makes them if that is theirs alone."""

    X: Any
    y: Any
    recipe: dict[Any, Any] | None
    weights: Any = None

    def task(self, name: str, function: Callable[..., Any], *args: Any) -> Any:
        """``function([X, y, weights], *args)``, delayed. The weights may be absent."""
        parts = [it for it in (self.X, self.y, self.weights) if it is not None]
        if self.recipe is None:
            return dask.delayed(function, name)(parts, *args)
        keys = [it.key for it in parts]
        return dask.delayed(partial(_make_and_call, self.recipe, keys, function), name)(*args)


def fused(*columns: list[Any]) -> list[Partition]:
    """From the delayed parts of X, of y and, if there are any, of the weights."""
    parts, delayed = list(zip(*columns, strict=True)), [it for column in columns for it in column]
    graphs = {id(it.dask): it.dask for it in delayed}.values()
    layers = (layer for graph in graphs for layer in getattr(graph, "layers", {}).values())
    if any(layer.annotations for layer in layers):  # the user has said where tasks are to run
        return [Partition(X, y, None, *weights) for X, y, *weights in parts]
    whole = {key: node for graph in graphs for key, node in graph.items()}
    nodes, needs = cull(whole, [it.key for it in delayed])
    users: Counter[Any] = Counter()
    recipes = [_ancestry(nodes, needs, [it.key for it in part], users) for part in parts]
    # Work that partitions have in common, such as a shuffle, must be done once.
    shared = (key for key, count in users.items() if count > 1)
    common = {key for key in shared if needs[key] or not _is_cheap(nodes[key])}
    return [
        Partition(X, y, recipe if recipe and common.isdisjoint(recipe) else None, *weights)
        for (X, y, *weights), recipe in zip(parts, recipes, strict=True)
    ]


def _ancestry(
    nodes: dict[Any, Any], needs: dict[Any, Any], keys: list[Any], users: Counter[Any]
) -> dict[Any, Any] | None:
    """None if some of it needs the scheduler, as persisted data does."""
    found, is_whole = {}, True
    while keys:
        key = keys.pop()
        if key in found:
            continue
        found[key] = nodes[key]
        users[key] += 1
        if key in needs[key] or "distributed" in type(nodes[key]).__module__:
            is_whole = False
        elif users[key] == 1:  # else it is common, and so is all that comes before it
            keys.extend(needs[key])
    return found if is_whole else None


def _is_cheap(node: Any) -> bool:
    """A small constant, such as the handle of a stored array."""
    return not dask.istask(node) and sizeof(node) <= _MAX_BYTES_TO_COPY


def _make_and_call(
    recipe: dict[Any, Any], keys: list[Any], function: Callable[..., Any], *args: Any
) -> Any:
    return function(dask.get(recipe, keys, callbacks=[]), *args)
