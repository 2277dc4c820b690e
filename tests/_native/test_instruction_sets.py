"""Each instruction set that this machine runs gives the same verdicts."""

import json
import os
import subprocess
import sys

import pytest

from psvopt import _native

VERDICTS = """
import json, numpy as np, psvopt
from scipy import sparse
from psvopt import _native, formulations
from psvopt._native import simplex

rng, found = np.random.default_rng(0), {}
X, grid = rng.normal(size=(6000, 5)), rng.integers(5, size=(2000, 4))
noisy = X[:600, 0] + rng.normal(size=600) > 0
for name, rows in {"round": X, "grid": grid, "standardised": grid / grid.std(axis=0)}.items():
    levels = (X if name == "round" else grid).sum(axis=1)
    kept = psvopt.reduce(rows, levels > np.median(levels))
    found[name] = kept.indices.tolist(), kept.undecided.tolist(), bool(kept.verify())
found["lps"] = [
    psvopt.solve(formulations.discardability(grid[:90], grid[:90, 0] > 1, i), "simplex").status
    for i in range(10)
]
for kernel in ("linear", "rbf", "poly"):
    svm = psvopt.SVM(C=1, kernel=kernel).fit(X[:600], noisy)
    found[kernel] = svm.predict(X[:600]).tolist(), bool(svm.verify(X[:600], noisy))
texts = sparse.random_array((3000, 4000), density=0.005, format="csr", rng=rng)
for name, rows in {"tall": X, "texts": texts}.items():
    labels = rows @ rng.normal(size=rows.shape[1]) + rng.normal(size=rows.shape[0]) > 0
    svm = psvopt.SVM(C=1).fit(rows, labels)
    found[name] = svm.predict(rows).tolist(), bool(svm.verify(rows, labels))
model = psvopt.Model()
x = model.variable("x", 20, lower=0, upper=1)
model.require(rng.random((5, 20)) @ x <= 2)
model.minimize(psvopt.sum_squares(x - 1))
solver, found["warm qps"] = psvopt.Solver(model), []
for costs in rng.normal(size=(10, 20)):
    solver.update(c=costs)
    result = solver.solve()
    found["warm qps"].append([result.status, result.backend, (result.x > 1e-9).tolist()])
print(json.dumps([simplex.__file__, found]))
"""


def run(code, simd):
    env = os.environ | {"PSVOPT_SIMD": simd}
    return subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)


def verdicts(simd):
    finished = run(VERDICTS, simd)
    assert not finished.returncode, finished.stderr
    file, found = json.loads(finished.stdout)
    assert f"{os.sep}{simd}{os.sep}" in file
    return found


@pytest.fixture(scope="module")
def plain():
    found = verdicts("plain")
    assert all(found[name][-1] for name in found) and len(set(found["lps"])) == 2
    assert found["warm qps"][-1][:2] == ["optimal", "active-set"]
    return found


@pytest.mark.parametrize("simd", ["avx2", "avx512"])
def test_the_verdicts_are_those_of_the_plain_path(simd, plain):
    if simd not in _native.AVAILABLE:
        pytest.skip(f"this processor has no {simd}")
    assert verdicts(simd) == plain


def test_an_instruction_set_that_cannot_run_is_named():
    assert (
        "PSVOPT_SIMD is 'mmx', but this machine runs plain"
        in run("import psvopt._native", "mmx").stderr
    )
