from typing import Any

from psvopt._base.arrays import Floats, Ints, Matrix

LIFT: float

class System:
    def __init__(self, K: Matrix, n: int) -> None: ...
    def load(self, problem: Any) -> None: ...

class Enclosure:
    system: System
    contraction: float
    def __init__(self, system: System, members: Ints, inverse: Floats, weights: Floats) -> None: ...
    def proof(self, problem: Any, x: Floats, duals: Floats) -> str | None: ...
