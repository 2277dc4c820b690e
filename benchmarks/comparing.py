"""Seven solvers on the public QPs, each judged by its own answers.

python -m benchmarks.comparing [--write] FOLDER_OF_QPS
"""

import argparse

import psvopt
from benchmarks.measuring import publish
from psvopt.compare.listings import summary_table

THROUGH_QPSOLVERS = ("piqp", "daqp", "osqp", "scs", "qpalm")
BACKENDS = ["clarabel", "highs", *(f"qpsolvers:{name}" for name in THROUGH_QPSOLVERS)]
COLUMNS = ["rank", "solved", "at 1e-3", "at 1e-6", "at 1e-9", "wrong claims"]
COLUMNS += ["solver ms", "ratio", "translation ms"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models")
    parser.add_argument("--write", action="store_true", help="update its page in docs/performance")
    args = parser.parse_args()
    comparison = psvopt.compare_solvers(args.models, BACKENDS, time_limit=2, repeats=3)
    assert not comparison.disagreements and not comparison.unproved, comparison
    rows = []
    for row in sorted(summary_table(comparison.summary).rows, key=lambda it: it["rank"][-1]):
        name = row["backend"]
        rows.append([f"`{name}`", comparison.versions[name].split()[0], *map(row.get, COLUMNS)])
    models = len(comparison.cells) // len(BACKENDS)
    heading = [f"On {models} QPs", "Version", *map(str.capitalize, COLUMNS)]
    publish("comparison", heading, rows, args.write, page="comparing")
