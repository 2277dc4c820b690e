from typing import Any

def step(
    point: Any, costs: Any, weights: Any, lacks: Any, solve: Any
) -> tuple[Any, float, float]: ...
