from collections.abc import Iterator
from typing import Any

from psvopt._base.arrays import Floats

class Walk:
    def __init__(self, lines: Any, multipliers: Any, lower: Floats, upper: Floats) -> None: ...
    def leaves(self, *steps: Any) -> Iterator[int]: ...
