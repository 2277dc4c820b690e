"""What must be held of a class while one of its rivals is still to come."""

import numpy as np

from psvopt._base.decimals import without_offsets
from psvopt.data.samples import encode
from psvopt.reduction.hulls import boundary
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams.rows import Rows


def on_hulls(rows: Rows, settings: Settings) -> Rows:
    """The rows without the interior of each class's hull, which no rival can ever need.

    The proof is in floats and on the user's own features, so it serves no other reduction.
    """
    if settings.kernel != "linear" or settings.exact or not len(rows):
        return rows
    codes, classes = encode(rows.y)
    members = [np.flatnonzero(codes == code) for code in range(len(classes))]
    found = [own[boundary(without_offsets(rows.X[own]), settings)] for own in members]
    return rows[np.sort(np.concatenate(found))]
