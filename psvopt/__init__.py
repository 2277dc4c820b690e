"""LPs and convex QPs with checked proofs, and exact reduction of SVM training sets.

The public names are listed in ``__init__.pyi``. Each is imported on first use.
"""

import lazy_loader

from psvopt._base import pickles
from psvopt._base.version import VERSION
from psvopt.interfaces.pyomo import hook

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

pickles.install()
hook.install()
