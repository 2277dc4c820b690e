"""How the pickles of earlier releases become today's objects, in one file for each part.

**A pickled name moved.** Add it to the file's `MOVED`, with paths relative to the package. A module
stands for all that is in it and below it, and ``module:name`` for one name; the longest match
counts. If the old module still exists, it calls ``forward(__name__)``.

**A class's state changed.** Decorate it with ``@migrated("file:function")``. The function is given
every unpickled instance, old or new, and mends ``vars(instance)`` in place.

Both hooks are in `psvopt._base.pickles`. All files are read to find one name, so they import the
other parts only inside their functions.
"""

from typing import Any


def rename(instance: Any, **new_names: str) -> None:
    """Give attributes their new names, as in ``rename(settings, seed="random_state")``."""
    state = vars(instance)
    state.update({new: state.pop(old) for old, new in new_names.items() if old in state})
