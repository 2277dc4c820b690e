"""Whole solves of the public integer models, beside HiGHS's own, which proves nothing."""

import argparse
import csv
import resource
import time
from pathlib import Path
from statistics import geometric_mean

import highspy
from measuring import publish, seconds, timed

import psvopt

TIME_LIMIT, PROOF_TIME = 40, 30


def highspy_seconds(path):
    """Its run alone, with the gap of 1e-6 that psvopt proves."""
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 1e-6)
    highs.readModel(str(path))
    start = time.perf_counter()
    highs.run()
    return time.perf_counter() - start


def compare(folder, write):
    rows, ratios = [], []
    with (folder / "expected.tsv").open() as file:
        models = list(csv.DictReader(file, delimiter="\t"))
    psvopt.solve(psvopt.Problem([1, 1], [[3, 2]], 1, lower=0, integer=[1, 0]))
    for model in models:
        path, best = folder / model["name"], float(model["objective"])
        problem = psvopt.read_mps(path)
        ours, result = timed(psvopt.solve, problem, "highs", TIME_LIMIT, proof_time=PROOF_TIME)
        slack = 1e-6 * abs(best)
        assert result.bound - slack <= best <= result.objective + slack, model["name"]
        row = [path.name.partition(".")[0], "{} x {}".format(*problem.shape), result.status]
        row += [
            f"{result.gap:.1g}",
            f"{(result.certificate.tree.signs == 0).sum():,}",
            seconds(ours),
        ]
        if result.status == "optimal":
            theirs = min(highspy_seconds(path) for _ in range(3 if ours < 1 else 1))
            ratios.append(ours / theirs)
            row += [seconds(theirs), f"{ratios[-1]:.1f}"]
        rows.append(row + [""] * (8 - len(row)))
    proved = f"{len(ratios)} of {len(rows)} optimal"
    rows.append(["Geometric mean", "", proved, "", "", "", "", f"{geometric_mean(ratios):.2f}"])
    heading = ["Model", "Size", "Status", "Gap", "Leaves", "psvopt", "highspy", "Times as long"]
    publish("integers", heading, rows, write, "integers")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    publish("memory", ["Peak memory of the whole run"], [[f"{peak:.0f} MB"]], write, "integers")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds integer/expected.tsv")
    parser.add_argument("--write", action="store_true", help="update the table in docs/")
    args = parser.parse_args()
    compare(args.data / "integer", args.write)


if __name__ == "__main__":
    main()
