"""The linear soft margin: `SVM` beside `LinearSVC`, other losses, and the method aggregate."""

import argparse
import tracemalloc
import warnings
from functools import partial
from pathlib import Path
from statistics import median
from timeit import repeat

import numpy as np
from measuring import publish, seconds, timed
from scipy import sparse
from sklearn.datasets import load_svmlight_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

import psvopt

PARTS = ("million", "sets", "growth", "summaries", "wide", "tenfold", "scales", "rare", "losses")
FILES = {
    "cod-rna": "cod-rna.gz",
    "ijcnn1": "ijcnn1.gz",
    "Skin": "Skin_NonSkin.txt.gz",
    "Shuttle, class 1 against the rest": "shuttle.trn.gz",
}


def overlap(n, d=10):
    rng = np.random.default_rng(0)
    y = rng.choice([-1, 1], n)
    X = rng.standard_normal((n, d))
    X[:, 0] += y
    return X, y


def words(n, d, length):
    """Texts of random words, of which a few are common, as tf-idf rows with noisy labels."""
    rng = np.random.default_rng(0)
    places = np.repeat(np.arange(n), length), d ** rng.random(n * length) - 1
    counts = sparse.coo_matrix((np.ones(n * length), np.array(places, np.int32)), (n, d))
    X = TfidfTransformer().fit_transform(counts)
    return X, np.where(scale(X @ rng.normal(size=d)) > rng.normal(0, 0.3, n), 1, -1)


def news(folder, times=1):
    """As sublinear tf-idf. Further articles take half the words of each of two in one class."""
    counts, y = load_svmlight_file(folder / "classification" / "ag_news.counts.gz")
    if times > 1:
        rng = np.random.default_rng(0)
        groups = [np.flatnonzero(y == label) for label in np.unique(y)]
        one, other = np.hstack([rng.choice(it, (2, times * len(it))) for it in groups])
        counts, y = counts[one] + counts[other], y[one]
        counts.data = rng.binomial(counts.data.astype(int), 0.5).astype(float)
        counts.eliminate_zeros()
    X = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)  # for LinearSVC
    return X, y


def categories(n, sizes):
    """Three numbers, and one-hot columns whose k-th category has the share 1 / k**2.5."""
    rng = np.random.default_rng(0)
    shares = [np.arange(1, size + 1) ** -2.5 for size in sizes]
    columns = [np.eye(len(it))[rng.choice(len(it), n, p=it / it.sum())] for it in shares]
    X = np.hstack([rng.normal(size=(n, 3)), *columns])
    return X, np.where(scale(X @ rng.normal(size=X.shape[1])) > rng.normal(0.5, 0.5, n), 1, -1)


def peak(work, *arguments):
    tracemalloc.start()
    work(*arguments)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most


def load(folder, name):
    path = folder / "classification" / FILES[name]
    if name in ("cod-rna", "ijcnn1"):
        X, y = load_svmlight_file(path)
        return X.toarray(), y
    table = np.loadtxt(path)
    return table[:, :-1].copy(), np.where(table[:, -1] == 1, 1, -1)


def fit(X, y):
    return timed(psvopt.SVM(C=1).fit, X, y)


def against(peer, X, y, time, svm):
    """The peer's time, its ratio to ours, and how far its objective lies above the optimum."""
    theirs, _ = timed(peer.fit, X, y)
    objective = (peer.coef_**2).sum() / 2 + np.maximum(1 - y * peer.decision_function(X), 0).sum()
    return [seconds(theirs), f"{theirs / time:.1f}x", f"{objective / svm.objective_[0] - 1:.0e}"]


def million(folder):
    X, y = overlap(10**6)
    time, svm = fit(X, y)
    peers = {'`LinearSVC(loss="hinge")`': LinearSVC(loss="hinge"), "`LinearSVC()`": LinearSVC()}
    rows = [["`SVM(C=1)`", seconds(time), "", f"under {svm.gap_[0]:.0e}, proved"]]
    rows += [[name, *against(peer, X, y, time, svm)] for name, peer in peers.items()]
    return ["Trainer", "Time", "Ratio", "Above the optimum of (26)"], rows


def sets(folder):
    rows = []
    for name in FILES:
        X, y = load(folder, name)
        given, other = (X, scale(X)) if name == "ijcnn1" else (scale(X), X)
        (time, svm), (other_time, other_svm) = fit(given, y), fit(other, y)
        ratio = time / other_time if name == "ijcnn1" else other_time / time
        peer = against(LinearSVC(loss="hinge"), given, y, time, svm)
        gap = f"{max(svm.gap_[0], other_svm.gap_[0]):.0e}"
        size = f"{len(X):,} x {X.shape[1]}"
        rows.append(
            [name, size, f"{svm.objective_[0]:.6f}", seconds(time), *peer, f"{ratio:.1f}", gap]
        )
    heading = ["Data", "Size", "Optimum", "`SVM`", "`LinearSVC`", "Ratio", "Its excess"]
    return [*heading, "Unscaled time over standardised", "Wider gap"], rows


def growth(folder):
    rows, first = [], None
    for n in (10**6, 10**7):
        X, y = overlap(n)
        # As many runs of each size: the first few wait for memory that was never touched.
        times = repeat(partial(psvopt.SVM(C=1).fit, X, y), number=1, repeat=15)
        time, product = median(times), timed(np.dot, X, np.ones(10))[0]
        share, first = peak(psvopt.SVM(C=1).fit, X, y) / X.nbytes, first or time
        rows.append(
            [
                f"{n:,}",
                seconds(time),
                f"{time / first:.1f}",
                seconds(max(times)),
                f"{time / product:.0f}",
                f"{share:.2f}",
            ]
        )
    heading = ["Rows", "Time", "Over the first", "Slowest run"]
    return [*heading, "Passes of `X @ w`", "Extra memory over `X`"], rows


def summaries(folder):
    X, y = load(folder, "cod-rna")
    works = [
        ("`overlap`, 1,000,000 x 10", overlap(10**6), 1),
        ("cod-rna, standardised", (scale(X), y), 1),
        ("cod-rna, standardised", (scale(X), y), (0.01, 100)),
        ("cod-rna, unscaled", (X, y), (0.01, 100)),
    ]
    rows = []
    for name, data, C in works:
        time, kept = timed(psvopt.reduce, *data, "aggregate", C=C)
        share = f"{100 * len(kept.y) / kept.n_rows:.2g}%"
        rows.append(
            [name, C, f"{len(kept.y):,}", share, seconds(time), seconds(timed(kept.verify)[0])]
        )
    return ["Data", "`C`", "Rows left", "Share", "Time", "`verify`"], rows


def beside_linear_svc(X, y, C=1):
    time, svm = timed(psvopt.SVM(C).fit, X, y)
    theirs, _ = timed(LinearSVC(C=C, loss="hinge").fit, X, y)
    return [seconds(time), f"{svm.gap_.max():.0e}", seconds(theirs), f"{theirs / time:.1f}x"]


def wide(folder):
    X, y = news(folder)
    works = [("AG's News, four classes", X, y, 1)]
    works += [("The same in two", X, y > 2, C) for C in (1, 0.1, 10)]
    works += [("Random texts, 20,000 x 50,000", *words(20_000, 50_000, 50), C) for C in (1, 10)]
    rows = [[name, C, *beside_linear_svc(X, y, C)] for name, X, y, C in works]
    return ["Data", "`C`", "`SVM`", "Gap", "`LinearSVC`", "Ratio"], rows


def tenfold(folder):
    rows = []
    for times in (1, 10):
        X, y = news(folder, times)
        share = peak(psvopt.SVM(C=1).fit, X, y) / (X.data.nbytes + X.indices.nbytes)
        rows.append([f"{len(y):,}", *beside_linear_svc(X, y), f"{share:.1f}"])
    return ["Rows", "`SVM`", "Gap", "`LinearSVC`", "Ratio", "Extra memory over `X`"], rows


def scales(folder):
    (X, y), rng = words(2000, 5000, 20), np.random.default_rng(0)
    X, stamps = sparse.csr_array(X), 1.7e9 + 1e7 * rng.random((2000, 1))
    works = {
        "None": X,
        "A column of time stamps": sparse.hstack([X, stamps]),
        "Columns from 1e-6 to 1e9": X * 10 ** rng.uniform(-6, 9, 5000),
        "Rows from 1e-6 to 1e9": X * 10 ** rng.uniform(-6, 9, (2000, 1)),
    }
    found = {name: fit(rows.tocsr(), y) for name, rows in works.items()}
    rows = [[name, seconds(time), f"{svm.gap_[0]:.0e}"] for name, (time, svm) in found.items()]
    return ["Scales", "`SVM`", "Gap"], rows


def rare(folder):
    rows = []
    for n, sizes in ((30_000, (10, 20, 30, 40)), (200_000, (10, 25))):
        X, y = categories(n, sizes)
        times = [fit(it, y)[0] for it in (X, scale(X))]
        if n < 100_000:
            times.append(timed(psvopt.reduce, scale(X), y, "aggregate", C=(0.01, 100))[0])
        rows.append([f"{n:,} x {X.shape[1]}", *map(seconds, times), ""][:4])
    return ["Size", "As it is", "Standardised", "`aggregate`, `C` from 0.01 to 100"], rows


def losses(folder):
    (X, y), rng = overlap(10**6), np.random.default_rng(1)
    target = X @ rng.normal(size=10) + rng.normal(size=len(X))
    works = {
        "`SVR`": (psvopt.SVR(kernel="linear").fit, X, target),
        "`SVR(quantile=0.9)`": (psvopt.SVR(kernel="linear", quantile=0.9).fit, X, target),
        "`OneClassSVM(nu=0.1)`, on `X + 3`": (
            psvopt.OneClassSVM(kernel="linear", nu=0.1).fit,
            X + 3,
        ),
    }
    rows = []
    for name, work in works.items():
        first, (time, model) = fit(X, y)[0], timed(*work)  # side by side, as the machine drifts
        rows.append([name, seconds(time), f"{time / first:.1f}", f"{model.gap_[0]:.0e}"])
    return ["Estimator", "Time", "Over that of `SVM`", "Gap"], rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--write", action="store_true", help="put the tables in the docs")
    args = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    for data in (overlap(5000), words(100, 1000, 5)):  # loading stays off the clock
        psvopt.SVM(C=1).fit(*data)
    for part in (million, sets, growth, summaries, wide, tenfold, scales, rare, losses):
        if part.__name__ in args.parts:
            publish(part.__name__, *part(args.data), args.write, page="soft-margin")


if __name__ == "__main__":
    main()
