"""`relabel` and `working-set` against scikit-learn's SVC, in the same run.

A method's time is that of reducing and then training SVC on the kept rows. The folder holds
ijcnn1, ijcnn1.t, cod-rna and cod-rna.t from the LIBSVM collection and UCI's Skin_NonSkin.txt,
gzipped or not.
"""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import psvopt
from psvopt.data.kernels import Kernel
from psvopt.formats.tables import read_table
from psvopt.svm.training import kernel_sums

QUICK_ROWS = 4000


def read(folder, name):
    table = read_table(next(folder.glob(f"{name}.gz"), folder / name))
    return table.X, table.y


def ijcnn1(folder):
    return read(folder, "ijcnn1"), read(folder, "ijcnn1.t"), {"C": 32, "gamma": 2}


def skin(folder):
    """It has no test set, so its figures are those on the training rows."""
    X, y = read(folder, "Skin_NonSkin.txt")
    X = StandardScaler().fit_transform(X)
    return (X, y), (X, y), {"C": 1, "gamma": 1 / 3}


def cod_rna(folder):
    (X, y), (test_X, test_y) = read(folder, "cod-rna"), read(folder, "cod-rna.t")
    scale = StandardScaler().fit(X).transform
    return (scale(X), y), (scale(test_X), test_y), {"C": 1, "gamma": 1 / 8}


SETS = {"ijcnn1": ijcnn1, "skin": skin, "cod-rna": cod_rna}


def on_all_rows(X, y, svm, **options):
    return SVC(**svm, **options).fit(X, y), len(y)


def on_kept_rows(method, X, y, svm):
    kept = psvopt.reduce(X, y, method, kernel="rbf", **svm)
    return on_all_rows(kept.X, kept.y, svm)


def on_random_rows(count, X, y, svm):
    rows = np.random.default_rng(0).choice(len(y), count, replace=False)
    return on_all_rows(X[rows], y[rows], svm)


def predict(svc, X):
    """As `svc.predict`, which would take longer than most of the training."""
    sums = kernel_sums(Kernel("rbf", svc.gamma), X, svc.support_vectors_, svc.dual_coef_[0])
    return svc.classes_[(sums + svc.intercept_[0] > 0).astype(int)]


def compare(name, train, test, svm, clock):
    def timed(fit):
        times = []
        while len(times) < 3 and sum(times) < 8:  # a short run is noisy, so it is repeated
            start = clock()
            svc, rows = fit(*train, svm)
            times.append(clock() - start)
        return rows, np.median(times), predict(svc, test[0])

    results = {
        "SVC": timed(on_all_rows),
        "SVC, 2 GB cache": timed(partial(on_all_rows, cache_size=2000)),
        "working-set": timed(partial(on_kept_rows, "working-set")),
        "relabel": timed(partial(on_kept_rows, "relabel")),
    }
    results["as many random rows"] = timed(partial(on_random_rows, results["relabel"][0]))
    _, baseline, expected = results["SVC"]
    for way, (rows, seconds, found) in results.items():
        print(
            f"| {name} | {way} | {rows:,} | {np.mean(found == test[1]):.2%} "
            f"| {np.mean(found == expected):.3%} | {seconds:.2f} | {baseline / seconds:.1f} |",
            flush=True,
        )


def thinned(X, y):
    step = len(y) // QUICK_ROWS
    return X[::step], y[::step]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--quick", action="store_true", help=f"use about {QUICK_ROWS} rows of each")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, not wall time")
    args = parser.parse_args()
    print("| data | training | rows | accuracy | agrees with SVC | seconds | times as fast |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: |")
    for name in args.sets:
        train, test, svm = SETS[name](args.data)
        if args.quick:
            train, test = thinned(*train), thinned(*test)
        for method in ("working-set", "relabel"):  # imports stay off the clock
            on_kept_rows(method, np.eye(2), [0, 1], svm)
        compare(name, train, test, svm, time.process_time if args.cpu else time.perf_counter)


if __name__ == "__main__":
    main()
