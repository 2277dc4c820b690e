from typing import Any

PIVOTED: int
OPTIMAL: int

class ActiveSet:
    def __init__(self, *arguments: Any) -> None: ...
    def __getattr__(self, name: str) -> Any: ...  # see active_set.pyx
