"""The first call in a new process, against a process that imports and fits scikit-learn's SVC."""

import argparse
import subprocess
import sys
import time
from statistics import median

from measuring import publish, seconds

ROUNDS = 7
DATA = (
    "import numpy as np; rng = np.random.default_rng(0); X = rng.random((5000, 3)); "
    "y = X.sum(axis=1) > 1.5; noisy = X.sum(axis=1) + rng.normal(0, 0.1, 5000) > 1.5"
)
CONTESTS = {
    "`reduce`": ("psvopt.reduce(X, y)", "SVC(kernel='linear').fit(X, y)"),
    "A linear fit": ("psvopt.SVM(C=1).fit(X, noisy)", "SVC(kernel='linear').fit(X, noisy)"),
    "An RBF fit": ("psvopt.SVM(C=1, kernel='rbf').fit(X, noisy)", "SVC().fit(X, noisy)"),
}


def whole_process(imports, work):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", f"{imports}; {DATA}; {work}"], check=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="update the table in docs/")
    write, rows = parser.parse_args().write, []
    for name, (ours, peer) in CONTESTS.items():
        both = ("import psvopt", ours), ("from sklearn.svm import SVC", peer)
        times = [[whole_process(*it) for it in both] for _ in range(ROUNDS)]
        our_time, peer_time = map(median, zip(*times, strict=True))
        rows.append([name, seconds(our_time), seconds(peer_time), f"{our_time / peer_time:.2f}"])
    heading = ["On 5,000 x 3", "psvopt", "`SVC`", "Times as long"]
    publish("cold-start", heading, rows, write, page="../performance")


if __name__ == "__main__":
    main()
