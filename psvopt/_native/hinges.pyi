from typing import Any

Passes: Any

def push(*arguments: Any) -> None: ...
