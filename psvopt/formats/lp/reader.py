"""`read_lp`."""

import os

from psvopt.formats.lp.sections import parse_lp
from psvopt.formats.mps.reader import read_problem
from psvopt.modeling.problem import Problem


def read_lp(path: str | os.PathLike[str], *, relax: bool = False) -> Problem:
    r"""Read a file in the CPLEX LP format: plain or compressed, whatever its extension.

    Parameters
    ----------
    path : str or path-like
        The file, or ``-`` for standard input.
    relax : bool, default False
        Take the relaxation of integer and semi-continuous columns, which are otherwise refused.

    Returns
    -------
    Problem
        With the file's names. The columns are in order of appearance.

    Raises
    ------
    InputError
        If the file holds no LP or convex QP. The message has the file, the line and the cause.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("plan.lp").write_text("Maximize\n 3 x + y\nSubject To\n oven: x + y <= 4\nEnd\n")
    >>> psvopt.solve(psvopt.read_lp("plan.lp")).objective
    12.0
    """
    return read_problem(path, parse_lp, relax).problem
