"""Predicting one row, and the log loss of probabilities, beside scikit-learn's in the same run.

The folder of data sets holds those that `SETS` names, and ag_news.counts, in classification/.
"""

import argparse
import timeit
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import publish
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC

import psvopt
from psvopt.formats.tables import read_table

SETS = {
    "heart": "heart_scale",
    "ionosphere": "ionosphere.arff",
    "svmguide1": "svmguide1",
    "cod-rna": "cod-rna",
    "iris": "iris.data",
    "segment": "segment-challenge.arff",
    "Shuttle": "shuttle.trn",
    "krkopt": "krkopt.data",
    "MNIST": "mnist_5k.csv",
}
ONE_ROW = [
    ("svmguide1", "linear"),
    ("svmguide1", "rbf"),
    ("svmguide1 as a data frame", "linear"),
    ("krkopt", "rbf"),
    ("MNIST", "linear"),
    ("MNIST", "rbf"),
    ("ag_news", "linear"),
]
MAX_ROWS, SPLITS = 5000, 3


@cache
def read(folder, name):
    """Some rows at random. Pixels are divided by 255, and tables are standardised."""
    file = SETS.get(name.split()[0], "ag_news.counts")
    table = read_table(folder / "classification" / f"{file}.gz", sparse_ok=True)
    if sparse.issparse(table.X):
        X = TfidfTransformer(sublinear_tf=True).fit_transform(table.X)
        return sparse.csr_array((X.data, X.indices.astype("i"), X.indptr.astype("i"))), table.y
    rows = np.random.default_rng(0).permutation(len(table.y))[:MAX_ROWS]
    X = table.X[rows] / 255 if name == "MNIST" else scale(table.X[rows])
    return pd.DataFrame(X).add_prefix("x") if "frame" in name else X, table.y[rows]


def microseconds(model, X):
    rows = [X[k : k + 1] for k in range(50)]
    return 1e6 * min(timeit.repeat(lambda: list(map(model.predict, rows)), number=1)) / len(rows)


def one_row(folder):
    from sklearnex.svm import SVC as intelex  # only a benchmark needs it, and it loads slowly

    rows = []
    for name, kernel in ONE_ROW:
        X, y = read(folder, name)
        peers = {"`LinearSVC`": LinearSVC(loss="hinge", max_iter=100)} if kernel == "linear" else {}
        if name != "ag_news":  # where both take long to fit
            peers |= {"`SVC`": SVC(kernel=kernel), "intelex": intelex(kernel=kernel)}
        theirs, peer = min((microseconds(it.fit(X, y), X), key) for key, it in peers.items())
        ours = microseconds(psvopt.SVM(1, kernel).fit(X, y), X)
        times = f"{ours:.0f} µs", f"{theirs:.0f} µs, {peer}", f"{theirs / ours:.1f}"
        rows.append([name, kernel, len(set(y)), *times])
    return ["data", "kernel", "classes", "`SVM`", "the fastest peer", "times as fast"], rows


def log_losses(folder):
    rows = []
    for name in SETS:
        X, y = read(folder, name)
        is_kept = pd.Series(y).duplicated(keep=False).to_numpy()  # a split needs two of a class
        X, y, cells = X[is_kept], y[is_kept], []
        splitter = StratifiedShuffleSplit(SPLITS, train_size=min(len(y) // 2, 1500), random_state=0)
        splits = list(splitter.split(X, y))
        for kernel in ("linear", "rbf"):
            peer = SVC(kernel=kernel, probability=True, random_state=0)
            for model in (psvopt.SVM(1, kernel, probability=True), peer):
                losses = [held_out_loss(model, X, y, *split) for split in splits]
                cells.append(f"{np.mean(losses):.4f}")
        sizes = np.unique(y[splits[0][0]], return_counts=True)[1]
        rows.append([name, len(sizes), sizes.min(), *cells])
    heading = ["data", "classes", "rows of the smallest", "linear `SVM`", "linear `SVC`"]
    return [*heading, "RBF `SVM`", "RBF `SVC`"], rows


def held_out_loss(model, X, y, train, test):
    test = test[np.isin(y[test], model.fit(X[train], y[train]).classes_)]
    return log_loss(y[test], model.predict_proba(X[test]), labels=model.classes_)


def main():
    parts = {part.__name__: part for part in (one_row, log_losses)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--write", action="store_true", help="put the tables in the docs")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # of peers that stop early, and of pairs with a tiny class
    for name in args.parts:
        publish(name, *parts[name](args.data), args.write, page="estimators")


if __name__ == "__main__":
    main()
