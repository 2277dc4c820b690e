"""Public models through LP files and back, and `audit` on other solvers' answers to them.

The folder holds netlib/ and qp/, as for public_models.py. GLPK's glpsol must be installed.
"""

import argparse
import re
import subprocess
import tempfile
import warnings
from collections import defaultdict
from pathlib import Path

import highspy
import numpy as np
from measuring import publish
from public_models import read_all, short_name

import psvopt
from psvopt.formats.solutions.reader import read_point
from psvopt.solving.violations import measure

SECONDS = 120
FIELDS = ("c", "row_lower", "row_upper", "lower", "upper", "offset", "maximize")


def is_same(left, right):
    if left.shape != right.shape or (left.Q is None) != (right.Q is None):
        return False
    matrices = [(left.A, right.A)] + [(left.Q, right.Q)] * (left.Q is not None)
    vectors = (np.array_equal(getattr(left, name), getattr(right, name)) for name in FIELDS)
    return all(vectors) and not any((one != other).nnz for one, other in matrices)


def by_highs(path):
    """The optimum that it finds, and its solution files."""
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("time_limit", float(SECONDS))
    solver.readModel(str(path))
    solver.run()
    files = {"HiGHS": path.with_suffix(".sol"), "HiGHS, pretty": path.with_suffix(".pretty")}
    for style, file in enumerate(files.values()):
        solver.writeSolution(str(file), style)
    is_optimal = solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return solver.getObjectiveValue() if is_optimal else None, files


def by_glpk(path):
    raw, report = path.with_suffix(".raw"), path.with_suffix(".report")
    command = ["glpsol", "--lp", path, "--tmlim", str(SECONDS), "-w", raw, "-o", report]
    subprocess.run(command, capture_output=True, check=True)
    found = re.search(r"^s bas \d+ \d+ f f (\S+)", raw.read_text(), re.MULTILINE)
    return found and float(found[1]), {"GLPK, --write": raw, "GLPK, --output": report}


def is_refused_once_moved(problem, file, result):
    """Up and down, with the file's precision kept, and held against the same proof."""
    point = read_point(file, problem)
    heaviest = np.arange(len(point.x)) == abs(problem.c * point.x).argmax()
    moved = (point.x * (1 + step * heaviest) for step in (0.01, -0.01))
    found = (measure(result, point._replace(x=x), 1e-6) for x in moved)
    return not any(it.feasible and abs(it.gap) <= it.allowed_gap for it in found)


def trials(expected, problem, path):
    """Each row of the table that this model counts in, and whether it passes."""
    group, optimum = "Netlib" if problem.Q is None else "QPs", float(expected["objective"])
    psvopt.write_lp(problem, path)
    yield f"{group}: `read_lp` gives the same problem", is_same(psvopt.read_lp(path), problem)
    solvers = {"HiGHS": by_highs, "GLPK": by_glpk} if problem.Q is None else {"HiGHS": by_highs}
    result = psvopt.solve(problem) if problem.Q is None else None
    for name, solver in solvers.items():
        value, files = solver(path)
        is_right = value is not None and abs(value - optimum) <= 1e-6 * max(1, abs(optimum))
        yield f"{group}: {name} finds the known optimum in the LP file", is_right
        for style, file in files.items() if problem.Q is None and value is not None else ():
            report = psvopt.audit(problem, file)
            yield f"`audit` accepts: {style}", report.optimal
            yield (
                f"`audit` refuses once moved: {style}",
                is_refused_once_moved(problem, file, result),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="update the table in docs/")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    outcomes = defaultdict(dict)
    with tempfile.TemporaryDirectory() as folder:
        for expected, problem in read_all(args.data / "netlib") + read_all(args.data / "qp"):
            for trial, passed in trials(expected, problem, Path(folder, "model.lp")):
                outcomes[trial][short_name(expected)] = passed
    rows = [
        [trial, f"{sum(each.values())} of {len(each)}", ", ".join(m for m in each if not each[m])]
        for trial, each in sorted(outcomes.items())
    ]
    publish("files", ["Trial", "Passed", "Not"], rows, args.write, "model-files")


if __name__ == "__main__":
    main()
