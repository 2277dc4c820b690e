from typing import Any

from psvopt._base.arrays import Floats, Ints, Mask

IN_DOUBT: int
PROVED: int

def grade(pair: Any, rows: Ints, supports: Ints, may_move: Mask) -> tuple[Ints, Floats]: ...
