"""Tasks that make their own partition, so that the scheduler has no partition to move.

Left to itself, Dask makes a block of X in one task and may hand it to another worker for the next.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
from dask.sizeof import sizeof

_MOST_BYTES_TO_COPY = 2**16


@dataclass(frozen=True, eq=False)
class Piece:
    """Delayed rows and labels, and all that it takes to make them if that is theirs alone."""

    X: Any
    y: Any
    recipe: dict[Any, Any] | None

    def task(self, name: str, function: Callable[..., Any], *args: Any) -> Any:
        """``function(X, y, *args)``, delayed."""
        if self.recipe is None:
            return dask.delayed(function, name)(self.X, self.y, *args)
        keys = [self.X.key, self.y.key]
        return dask.delayed(partial(_make_and_call, self.recipe, keys, function), name)(*args)


def pieces_of(features: list[Any], labels: list[Any]) -> list[Piece]:
    pairs, graph = list(zip(features, labels, strict=True)), _whole_graph([*features, *labels])
    users: Counter[Any] = Counter()
    recipes = [_ancestry(graph, [X.key, y.key], users) for X, y in pairs]
    # Work that partitions have in common, such as a shuffle, must be done once.
    common = {key for key, count in users.items() if count > 1 and not _is_cheap(graph.get(key))}
    return [
        Piece(*pair, recipe if recipe and common.isdisjoint(recipe) else None)
        for pair, recipe in zip(pairs, recipes, strict=True)
    ]


def _whole_graph(delayed: list[Any]) -> dict[Any, Any]:
    """Empty if the user has said where some of its tasks are to run."""
    try:
        from dask.core import convert_legacy_graph
    except ImportError:  # it is not promised to stay, and all works without it
        return {}
    whole: dict[Any, Any] = {}
    for graph in {id(it.dask): it.dask for it in delayed}.values():
        if any(layer.annotations for layer in getattr(graph, "layers", {}).values()):
            return {}
        whole.update(graph)
    return dict(convert_legacy_graph(whole))


def _ancestry(graph: dict[Any, Any], keys: list[Any], users: Counter[Any]) -> dict[Any, Any] | None:
    """None if some of it lies outside the graph, as persisted data does, or needs the scheduler."""
    found, is_whole = {}, True
    while keys:
        key = keys.pop()
        if key in found:
            continue
        found[key] = node = graph.get(key)
        users[key] += 1
        if node is None or key in node.dependencies or "distributed" in type(node).__module__:
            is_whole = False
        elif users[key] == 1:  # else it is common, and so is all that comes before it
            keys.extend(node.dependencies)
    return found if is_whole else None


def _is_cheap(node: Any) -> bool:
    """A small constant, such as the handle of a stored array."""
    return hasattr(node, "value") and sizeof(node.value) <= _MOST_BYTES_TO_COPY


def _make_and_call(
    recipe: dict[Any, Any], keys: list[Any], function: Callable[..., Any], *args: Any
) -> Any:
    return function(*dask.core.get(recipe, keys), *args)
