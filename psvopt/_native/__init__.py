"""The compiled loops, in Cython.

`setup.py` builds each module once for each instruction set, into a folder of that name. Importing
this package chooses the folder: the widest set that the processor has, or ``PSVOPT_SIMD``.
"""

import os
from pathlib import Path

_HERE = Path(__file__).parent
__path__ = [str(_HERE), str(_HERE / "plain")]

try:
    from psvopt._native.processor import instruction_sets
except ModuleNotFoundError as error:
    raise ImportError(f"psvopt's Cython code in {_HERE} is not built: run `make build`") from error

AVAILABLE = [name for name in instruction_sets() if (_HERE / name).is_dir()]
SIMD = os.environ.get("PSVOPT_SIMD") or AVAILABLE[-1]
if SIMD not in AVAILABLE:
    raise ImportError(f"PSVOPT_SIMD is {SIMD!r}, but this machine runs {', '.join(AVAILABLE)}")
__path__.insert(1, str(_HERE / SIMD))
