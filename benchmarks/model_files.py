"""Reading and writing model files beside highspy, and public models through LP files and back.

The folder holds netlib/ and qp/, as for public_models.py. The trials need GLPK's glpsol, and the
figures of memory need Linux.
"""

import argparse
import ctypes
import multiprocessing
import re
import subprocess
import sys
import tempfile
import timeit
import warnings
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import highspy
import numpy as np
from scipy import sparse

import psvopt
from benchmarks.measuring import publish, seconds
from benchmarks.public_models import read_all, short_name
from psvopt.formats.models import read_model, write_model
from psvopt.formats.solutions.reader import read_point
from psvopt.solving.violations import measure

SECONDS = 120
PRELOADED = re.compile("psvopt|highspy|scipy|sklearn|chardet")  # so that no import is measured
FIELDS = ("c", "row_lower", "row_upper", "lower", "upper", "offset", "maximize", "integer")


def plan(hours, two_sided=False):
    """Twelve generators and a store."""
    rng, model = np.random.default_rng(0), psvopt.Model("plan")
    limits = rng.integers(50, 400, (12, 1)).repeat(hours, axis=1)
    power = model.variable("power", (12, hours), lower=0, upper=limits)
    charge = model.variable("charge", hours, lower=-80, upper=80)
    level = model.variable("level", hours, lower=0, upper=500)
    demand = rng.uniform(800, 1500, hours).round(1)
    model.require(power.sum(axis=0) - charge == demand, name="balance")
    model.require(level[1:] == 0.99 * level[:-1] + charge[1:], name="storage")
    model.require(power[:, 1:] - power[:, :-1] <= 60, name="ramp")
    model.require((rng.random(12).round(2) @ power).sum() <= 500 * hours, name="emissions")
    model.minimize((rng.uniform(10, 90, 12).round(2) @ power).sum())
    problem = model.build()
    if not two_sided:
        return problem
    floors = np.where(problem.row_upper == 60, -60, problem.row_lower)
    return replace(problem, row_lower=floors, integer=np.arange(len(problem.c)) < 6 * hours)


def models(data):
    yield "A plan", plan(4000)
    yield "With integers and two-sided rows", plan(1500, two_sided=True)
    problem, stem = plan(1500), "in_the_base_scenario_for_the_northern_region_"
    names = {
        key: [stem + it for it in getattr(problem, key)] for key in ("variables", "constraints")
    }
    yield "With long names", replace(problem, **names)
    rng, n = np.random.default_rng(0), 20_000
    yield "Dense rows", psvopt.Problem(rng.random(1000), rng.normal(size=(200, 1000)), 0, lower=0)
    band = sparse.diags_array([rng.random(n - k) for k in range(4)], offsets=range(4))
    A, Q = sparse.random_array((n // 4, n), density=8 / n, rng=rng), band.T @ band
    yield "A QP", psvopt.Problem(rng.random(n), A, 1, lower=0, Q=Q + sparse.eye_array(n))
    for name in ("maros-r7", "pilot87", "dfl001"):
        yield f"Netlib's {name}", psvopt.read_mps(data / "netlib" / f"{name}.mps.gz")


def highs_read(path):
    solver = highspy.Highs()
    solver.silent()
    assert solver.readModel(str(path)) != highspy.HighsStatus.kError
    return solver


def highs_write(solver, path):
    assert solver.writeModel(str(path)) != highspy.HighsStatus.kError


def megabytes(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 976.6


def measured(is_ours, problem, path):
    """The time and the peak of added memory, of a write or, with no problem, of a read."""
    read, write = (read_model, write_model) if is_ours else (highs_read, highs_write)
    work = partial(read, path)
    if problem is not None:
        model = problem if is_ours else read(path.with_suffix(".mps"))
        work = partial(write, model, path.with_stem("written"))
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # which resets the peak
    before = megabytes("VmRSS")
    work()
    peak = megabytes("VmHWM") - before
    return np.median(timeit.repeat(work, "gc.enable()", repeat=7, number=1)), peak


def speed(data, folder, write):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([*filter(PRELOADED.match, sys.modules)])
    times, peaks = [], []
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for name, problem in models(data):
            paths = folder / "model.mps", folder / "model.lp"
            for path in paths:
                write_model(problem, path)
                assert is_same(read_model(path), problem)
            pairs = [
                [pool.submit(measured, is_ours, given, path).result() for is_ours in (True, False)]
                for given in (problem, None)
                for path in paths
            ]
            cells = (f"{seconds(ours)} ({ours / theirs:.2f})" for (ours, _), (theirs, _) in pairs)
            times.append([name, f"{problem.shape[1]:,}", *cells])
            cells = (f"{ours:.0f} ({theirs:.0f})" for (_, ours), (_, theirs) in pairs)
            peaks.append([name, f"{paths[0].stat().st_size / 1e6:.1f}", *cells])
    tasks = ["Write MPS", "Write LP", "Read MPS", "Read LP"]
    publish("times", ["Model", "Columns", *tasks], times, write, "model-files")
    publish("memory", ["Model", "MPS file", *tasks], peaks, write, "model-files")


def is_same(left, right):
    if left.shape != right.shape or (left.Q is None) != (right.Q is None):
        return False
    matrices = [(left.A, right.A)] + [(left.Q, right.Q)] * (left.Q is not None)
    vectors = (np.array_equal(getattr(left, name), getattr(right, name)) for name in FIELDS)
    return all(vectors) and not any((one != other).sum() for one, other in matrices)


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


def agreement(data, folder, write):
    outcomes = defaultdict(dict)
    for expected, problem in read_all(data / "netlib") + read_all(data / "qp"):
        for trial, passed in trials(expected, problem, folder / "model.lp"):
            outcomes[trial][short_name(expected)] = passed
    rows = [
        [trial, f"{sum(each.values())} of {len(each)}", ", ".join(m for m in each if not each[m])]
        for trial, each in sorted(outcomes.items())
    ]
    publish("files", ["Trial", "Passed", "Not"], rows, write, "model-files")


def main():
    parts = {"speed": speed, "agreement": agreement}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--write", action="store_true", help="update the tables in docs/")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    with tempfile.TemporaryDirectory() as folder:
        for part in [args.only] if args.only else parts:
            parts[part](args.data, Path(folder), args.write)


if __name__ == "__main__":
    main()
