import warnings

import numpy as np
import pytest

import psvopt
from psvopt.backends.simplex.backend import LARGEST_BASIS
from psvopt.cli.main import main
from psvopt.reduction.engine import fast

ignoring_the_forecast = pytest.mark.filterwarnings("ignore:with .* features")


def clouds(rows, width):
    y = np.arange(rows) % 2
    return np.random.default_rng(0).normal(size=(rows, width)) + 3.0 * y[:, None], y


def test_the_warning_comes_before_the_work():
    steps = []
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match="working-set"):
        psvopt.reduce(*clouds(5000, 50), progress=lambda *step: steps.append(step))
    assert not steps


def test_ordinary_data_gets_no_warning(recwarn):
    X, y = clouds(400, 3)
    psvopt.reduce(X, y)
    psvopt.reduce(np.tile(X, 20), y)  # wide, but of low rank
    psvopt.reduce(*clouds(10, 40))
    cube = np.random.default_rng(0).random((1000, 30))
    psvopt.reduce(cube, cube.sum(axis=1) > 15)  # a narrow gap leaves few PSVs
    psvopt.reduce(*clouds(200, 60), method="working-set")
    assert not recwarn.list


def test_a_stream_warns_once():
    X, y = clouds(120, 300)
    reducer = psvopt.Reducer()
    with pytest.warns(UserWarning, match="most rows") as caught:
        for start in (0, 40, 80):
            reducer.partial_fit(X[start : start + 40], y[start : start + 40])
    assert len(caught) == 1


@pytest.mark.filterwarnings("always")
@pytest.mark.parametrize("flags", [[], ["--explain", "0"]])
def test_the_command_warns_once(tmp_path, capsys, flags):
    np.savetxt(tmp_path / "wide.csv", np.column_stack(clouds(50, 200)), delimiter=",")
    assert main(["reduce", str(tmp_path / "wide.csv"), *flags]) == 0
    assert capsys.readouterr().err.count("most rows") == 1


@ignoring_the_forecast
@pytest.mark.parametrize("width, exact", [(29, False), (29, True), (LARGEST_BASIS + 1, False)])
def test_independent_rows_need_no_sifting(monkeypatch, width, exact):
    monkeypatch.delattr(fast, "find_psvs")
    X, y = clouds(30, width)
    X, y = np.vstack([X, X[:5]]).round(2), np.append(y, y[:5])
    reduction = psvopt.reduce(X, y, exact=exact)
    assert len(reduction.indices) == 35 and not len(reduction.undecided)
    assert reduction.verify(exact)
    problem = psvopt.formulations.discardability(X, y, 32)
    assert psvopt.check(problem, reduction.explain(32).certificate)


@ignoring_the_forecast
def test_wide_rows_may_still_be_dropped_or_clash(monkeypatch):
    monkeypatch.setattr("psvopt.backends.simplex.backend.LARGEST_BASIS", 999)
    X, y = clouds(20, 1000)
    X = np.vstack([X.round(), 2 * X[0].round() - X[1].round()])  # behind row 0, seen from row 1
    assert 30 not in psvopt.reduce(X, np.append(y, y[0])).indices
    with pytest.raises(psvopt.NotSeparableError):
        psvopt.reduce(X, np.append(y, y[1]))


@ignoring_the_forecast
def test_a_rank_beyond_the_basis_is_refused_early(monkeypatch):
    monkeypatch.setattr("psvopt.backends.simplex.backend.LARGEST_BASIS", 30)
    X, y = clouds(60, 1000)
    assert len(psvopt.reduce(X, y).indices) == 60
    monkeypatch.delattr("psvopt.reduction.engine.pairwise.find_span")
    with pytest.raises(psvopt.BackendError, match=r"rank 40.*working-set"):
        psvopt.reduce(np.tile(X[:, :40], 25), y)


@pytest.mark.filterwarnings("always")
def test_many_files_warn_once(tmp_path, capsys):
    paths = [str(tmp_path / name) for name in ("a.csv", "b.csv")]
    for path, rows in zip(paths, np.split(np.column_stack(clouds(60, 200)), 2), strict=True):
        np.savetxt(path, rows, delimiter=",")
    assert main(["reduce", *paths]) == 0
    assert capsys.readouterr().err.count("most rows") == 1
