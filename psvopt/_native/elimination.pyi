from psvopt._base.arrays import Floats, Ints, Mask

PRIME: int

class Elimination:
    pivots: Ints
    def __init__(
        self,
        starts: Ints,
        columns: Ints,
        residues: Ints,
        sizes: Floats,
        spare_rows: Mask,
        spare_columns: Mask,
        factors: bool,
        noise: float = 0,
    ) -> None: ...
    def lift(
        self,
        starts: Ints,
        columns: Ints,
        entries: Ints,
        right: Ints,
        carries: Ints,
        digits: Ints,
        start: int,
    ) -> None: ...

def transversal(starts: Ints, columns: Ints) -> Ints: ...
