"""The three tables of Cervantes et al., "A Data Reduction Algorithm Based on Support Vector
Machines": `relabel` beside SVC on all rows, and on as many random rows as it keeps."""

import gzip
import io

import numpy as np
from common import find, parser_for, print_heading, print_row, read_libsvm, timed
from scipy.io import loadmat
from sklearn.svm import SVC

import psvopt

# By the number of rows: the rows kept, the accuracy, and LIBSVM's accuracy on all rows.
SYNTHETIC = {
    50_000: (3532, 100, 100),
    100_000: (5814, 100, 100),
    500_000: (13_026, 100, "-"),
    1_000_000: (17_475, 100, "-"),
}
COIL = (58, 98.0, 98.2)
IJCNN = {
    12_500: (1975, 97.0, 98.2),
    25_000: (3767, 94.4, 98.6),
    37_500: (7059, 97.9, 98.8),
    49_990: (12_923, 98.5, 98.8),
}
MOST_ROWS_FOR_SVC = 100_000  # as in the paper
SVM = {"kernel": "rbf", "C": 32, "gamma": 2}


def wave(n, rng):
    """The paper does not define its data. This has a curved border with a thin gap along it."""
    X = rng.uniform(-1, 1, (2 * n, 2))
    height = X[:, 1] - 0.5 * np.sin(np.pi * X[:, 0])
    rows = np.flatnonzero(abs(height) > 0.01)[:n]
    return X[rows], height[rows] > 0


def coil(folder):
    """COIL-20 at 32 x 32 pixels: every other pose is for training."""
    path = find(folder, "COIL20.mat")
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    images = loadmat(io.BytesIO(content))
    X, y = images["X"], images["Y"].ravel()
    return (X[::2], y[::2]), (X[1::2], y[1::2])


def relabel_and_fit(X, y, svm):
    kept = psvopt.reduce(X, y, "relabel", **svm)
    return SVC(**kept.svm_params).fit(kept.X, kept.y), len(kept.y)


def compare(name, train, test, svm, paper):
    X, y = train
    (svc, kept), seconds = timed(relabel_and_fit, X, y, svm)
    random = np.random.default_rng(0).choice(len(y), kept, replace=False)
    full, full_seconds = "-", "-"
    if len(y) <= MOST_ROWS_FOR_SVC:
        fitted, spent = timed(SVC(**svm).fit, X, y)
        full, full_seconds = accuracy(fitted, test), f"{spent:.1f}"
    print_row(
        *(name, f"{len(y):,}", f"{kept:,} ({paper[0]:,})"),
        *(f"{accuracy(svc, test)} ({paper[1]})", f"{full} ({paper[2]})"),
        *(accuracy(SVC(**svm).fit(X[random], y[random]), test), f"{seconds:.1f}", full_seconds),
    )


def accuracy(svc, test):
    return f"{100 * svc.score(*test):.2f}"


def main():
    args = parser_for(__doc__).parse_args()
    count, tested = (1, 2000) if args.quick else (None, None)
    rng = np.random.default_rng(0)
    print("Accuracies are in percent, and the paper's figures are in brackets.")
    print_heading(
        "data", "rows", "kept", "relabel", "all rows", "random rows", "relabel CPU s", "SVC CPU s"
    )
    test = wave(tested or 50_000, rng)
    for n, paper in list(SYNTHETIC.items())[:count]:
        compare("synthetic", wave(n, rng), test, SVM, paper)
    train, test = coil(args.data)
    gamma = 1 / (train[0].shape[1] * train[0].var())  # "scale", fixed on all rows
    compare("COIL", train, test, SVM | {"gamma": gamma}, COIL)
    X, y = read_libsvm(args.data, "ijcnn1", 22)
    test = [part[:tested] for part in read_libsvm(args.data, "ijcnn1.t", 22)]
    order = rng.permutation(len(y))
    for n, paper in list(IJCNN.items())[:count]:
        rows = np.sort(order[:n])
        compare("IJCNN", (X[rows], y[rows]), test, SVM, paper)


if __name__ == "__main__":
    main()
