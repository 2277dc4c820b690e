"""How many public LPs and QPs each backend proves, and the own simplex's speed beside its peers.

The folder holds netlib/, infeasible/, qp/ and cases/, each with its models and an expected.tsv
that has the columns name, status and objective.
"""

import argparse
import csv
import shutil
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.stats import gmean

import psvopt
from benchmarks.families import slab
from benchmarks.measuring import publish, seconds, timed
from benchmarks.solving import loaded, optimum
from psvopt.compare.statistics import shifted_mean

LPS = ("netlib", "infeasible")
RACERS = ("simplex", "highs", "glop")
TRIALS = [
    # backend, exact, folders, most rows, seconds
    ("auto", False, (*LPS, "qp"), np.inf, 120),
    ("highs", False, (*LPS, "qp"), np.inf, 60),
    ("glop", False, LPS, np.inf, 60),
    ("clarabel", False, (*LPS, "qp"), 1000, 20),
    ("simplex", False, LPS, 500, 20),
    ("simplex", True, LPS, 500, 60),
    *((name, False, ("cases",), np.inf, 20) for name in ("simplex", "highs", "glop", "clarabel")),
]


def read_all(folder):
    models = []
    with (folder / "expected.tsv").open() as table:
        for row in csv.DictReader(table, delimiter="\t"):
            if row["status"] != "refused":
                models.append((row, psvopt.read_mps(folder / row["name"])))
    return models


def short_name(expected):
    return expected["name"].partition(".mps")[0].partition(".QPS")[0]


def is_right(result, expected):
    if result.status != expected["status"] or result.objective is None:
        return result.status == expected["status"]
    objective = float(expected["objective"])
    return abs(result.objective - objective) <= 1e-6 * max(1, abs(objective))


def trial(models, backend, exact, folders, most_rows, limit):
    tried, exactly, wrong, slowest, unproved = 0, 0, 0, 0, []
    for expected, problem in (model for folder in folders for model in models[folder]):
        if problem.shape[0] > most_rows or (
            problem.Q is not None and backend in ("simplex", "glop")
        ):
            continue
        start, result = time.perf_counter(), psvopt.solve(problem, backend, limit, exact)
        tried, slowest = tried + 1, max(slowest, time.perf_counter() - start)
        exactly += result.proof == "exact"
        if result.status == "unknown":
            unproved.append(short_name(expected))
        else:
            wrong += not is_right(result, expected)
    scope = ", ".join(folders) + (f", up to {most_rows:,} rows" if most_rows < np.inf else "")
    row = [f"`{backend}`{', exact' if exact else ''}", scope, f"{tried - len(unproved)} of {tried}"]
    return [*row, exactly, wrong, seconds(slowest), ", ".join(unproved)]


def race(name, models):
    """Each backend's whole call, on the models that all of them solved."""
    cells = psvopt.compare_solvers(models, RACERS).cells
    missed = {cell.model for cell in cells if not cell.solved}
    times = {backend: [] for backend in RACERS}
    for cell in cells:
        if cell.model not in missed:
            times[cell.backend].append(cell.seconds + cell.translation_seconds)
    means = {backend: shifted_mean(own) for backend, own in times.items()}
    count = len(times["simplex"])
    return [
        f"{name}: {count:,} of {count + len(missed):,}",
        *(f"{seconds(mean)} ({mean / means['simplex']:.2f})" for mean in means.values()),
    ]


def qsopt_ex(path, limit):
    """The seconds of its whole process, since its own clock shows 0. None if it gives up."""
    with tempfile.NamedTemporaryFile(suffix=".mps") as plain:
        psvopt.write_mps(psvopt.read_mps(path), plain.name)
        command = ["esolver", "-R", str(limit), plain.name]
        took, done = timed(subprocess.run, command, capture_output=True, text=True)
    return took if "Problem Solved Exactly" in done.stderr else None


def against_peers(folder, models, write):
    """Netlib: the default proof against highspy, and `exact=True` against QSopt_ex."""
    times = {}
    for expected, problem in models:
        (default, result), A = timed(psvopt.solve, problem), sparse.csr_array(problem.A)
        exact, answer = timed(psvopt.solve, problem, exact=True)
        assert is_right(result, expected) and is_right(answer, expected)
        assert result.proof == "exact"
        highs = timed(lambda *model: optimum(loaded(*model)), problem, A)[0]
        peer = qsopt_ex(folder / expected["name"], 60) if shutil.which("esolver") else None
        times[short_name(expected)] = A.nnz, highs, default, exact, peer
    _, highs, default, exact, peer = np.array([*times.values()], float).T
    raced = np.isfinite(peer)
    rows = [
        ["The default `solve` / highspy", len(highs), f"{gmean(default / highs):.2f}"],
        ["QSopt_ex / `exact=True`", raced.sum(), f"{gmean((peer / exact)[raced]):.2f}"],
    ]
    publish("netlib", ["Ratio of times", "Models", "Geometric mean"], rows, write, "public-models")
    rows = [
        [name, f"{size:,}", *(seconds(it) if it else "over 60 s" for it in rest)]
        for name, (size, *rest) in sorted(times.items(), key=lambda it: -it[1][0])[:10]
    ]
    heading = ["Model", "Entries", "highspy", "Default", "`exact=True`", "QSopt_ex"]
    publish("largest", heading, rows, write, "public-models")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="update the tables in docs/")
    parser.add_argument("--only", choices=["proofs", "speed", "peers"])
    parser.add_argument("--backend", help="count the proofs of this one alone, and write nothing")
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    models = {name: read_all(args.data / name) for name in (*LPS, "qp", "cases")}
    psvopt.solve(psvopt.Problem([1], lower=0), "simplex")
    if args.only in (None, "peers") and not args.backend:
        against_peers(args.data / "netlib", models["netlib"], args.write)
    if args.only in (None, "proofs"):
        heading = ["Backend", "Models", "Proved", "`exact`", "Wrong", "Slowest", "Unproved"]
        publish(
            "proved",
            heading,
            [trial(models, *each) for each in TRIALS if args.backend in (None, each[0])],
            args.write and not args.backend,
            "public-models",
        )
    if args.only in (None, "speed") and not args.backend:
        small = {
            row["name"]: problem for row, problem in models["netlib"] if problem.shape[0] <= 500
        }
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "slab.csv")
            np.savetxt(path, np.column_stack(slab(1000, 10)), delimiter=",")
            rows = [race("(18) of slab 1,000 x 10", path), race("Netlib, up to 500 rows", small)]
        publish(
            "solvers",
            ["Models", *(f"`{name}`" for name in RACERS)],
            rows,
            args.write,
            "public-models",
        )


if __name__ == "__main__":
    main()
