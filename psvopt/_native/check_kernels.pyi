from typing import Any

MAX_FEATURES: int
TERMS_A_SUM: int

def apply(*arguments: Any) -> Any: ...
def add_sums(*arguments: Any) -> None: ...
