"""Reduce Iris on three backends, then a million separable rows, then a million noisy ones."""

import time

import numpy as np
from sklearn.datasets import load_iris

import psvopt


def show(X, y):
    start = time.perf_counter()
    reduction = psvopt.reduce(X, y, "auto")
    seconds = time.perf_counter() - start
    print(f"  {reduction.method} leaves {len(reduction.y)} of {len(y):,} rows", end=" ")
    print(f"in {seconds:.2f} s; verified: {bool(reduction.verify())}")
    print(f"  {reduction.promise}", flush=True)


print("Iris, setosa against versicolor.", flush=True)
X, y = (part[:100] for part in load_iris(return_X_y=True))
for backend in ("simplex", "highs", "glop"):
    reduction = psvopt.reduce(X, y, backend=backend)
    print(f"  {backend:8} keeps {len(reduction.indices)} of 100 rows;", end=" ")
    print(f"verified: {bool(reduction.verify())}", flush=True)
print(f"  {reduction.explain(0)}")

print("A million points of the unit cube in five dimensions, cut in half by a plane.", flush=True)
generator = np.random.default_rng(0)
X = generator.random((1_000_000, 5))
show(X, X.sum(axis=1) > 2.5)

print("The same points with noisy labels, which no plane separates.", flush=True)
show(X, X.sum(axis=1) + generator.normal(0, 0.3, len(X)) > 2.5)
