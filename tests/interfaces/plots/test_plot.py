import numpy as np
import pytest
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure

import psvopt
from psvopt.cli.main import main
from psvopt.reduction.names import METHODS


def clouds(rows=120, width=2, classes=2):
    y = np.arange(rows) % classes
    return np.random.default_rng(0).normal(size=(rows, width)) + 8.0 * y[:, None], y


def legend(figure):
    return [text.get_text() for text in figure.axes[0].get_legend().get_texts()]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_shows_its_rows(method):
    reduction = psvopt.reduce(*clouds(classes=3), method)
    names = legend(psvopt.plot(reduction))
    kept = len(reduction.indices)
    assert f"dropped ({120 - kept})" in names or kept == 120
    assert f"kept ({kept})" in names or not kept
    assert (f"centroids ({reduction.n_synthetic})" in names) == (reduction.n_synthetic > 0)


@pytest.mark.parametrize("C", [1.0, (1.0, 10.0)])
def test_a_summary_shows_its_band_and_centroids(C):
    X, y = clouds(600)
    X[:, 0] -= 6.0 * y
    X[:, 1] -= 8.0 * y
    reduction = psvopt.reduce(X, y, "aggregate", C=C)
    margins = (2 * y - 1) * psvopt.SVM(C=1).fit(X, y).decision_function(X)
    merged = np.delete(margins < 1, reduction.indices).sum()
    assert merged > 100
    assert {"band", "margin", "centroids (2)", f"merged ({merged})"} <= set(
        legend(psvopt.plot(reduction))
    )


@pytest.mark.parametrize("rows, width", [(120, 1), (120, 5), (12, 30)])
def test_the_margin_is_true(rows, width):
    X, y = clouds(rows, width)
    axes = psvopt.plot(psvopt.reduce(X, y)).axes[0]
    (lines,) = (it for it in axes.collections if isinstance(it, ContourSet))
    low, middle, high = (path.vertices[:, 0] for path in lines.get_paths())
    margin = 1 / np.linalg.norm(psvopt.SVM().fit(X, y).coef_)
    assert np.ptp(middle) < 1e-9
    assert abs(high - low) == pytest.approx(2 * margin, rel=1e-4)


def test_many_rows_are_thinned_but_counted():
    X = np.random.default_rng(0).random((200_000, 2))
    reduction = psvopt.reduce(X, X.sum(axis=1) > 1)
    figure = psvopt.plot(reduction)
    assert len(figure.axes[0].collections[0].get_offsets()) < 70_000
    assert f"dropped ({200_000 - len(reduction.indices):,})" in legend(figure)


def test_outliers_are_cut_off_and_counted():
    X, y = clouds(1000)
    X[0] = -1e4, 0
    figure = psvopt.plot(psvopt.reduce(X, y))
    assert "outliers cut off (1)" in legend(figure)
    assert -20 < figure.axes[0].get_xlim()[0] < X[1:, 0].min()
    assert not any("outlier" in name for name in legend(psvopt.plot(psvopt.reduce(X[1:], y[1:]))))


def test_a_rare_class_is_no_outlier():
    X, y = clouds(2000)
    X[:3], y[:3] = 1e3 * (1 + np.eye(3, 2)), 2
    assert psvopt.plot(psvopt.reduce(X, y)).axes[0].get_xlim()[1] > 1.9e3


def test_a_polynomial_hard_margin_is_a_curve():
    X = np.random.default_rng(0).uniform(-1, 1, (2000, 2))
    X = X[abs(np.hypot(*X.T) - 0.6) > 0.05]
    reduction = psvopt.reduce(X, np.hypot(*X.T) > 0.6, kernel="poly", degree=2, coef0=1)
    (lines,) = (
        it for it in psvopt.plot(reduction).axes[0].collections if isinstance(it, ContourSet)
    )
    assert np.hypot(*lines.get_paths()[1].vertices.T) == pytest.approx(0.6, abs=0.02)


def test_rows_that_clash_in_one_place_share_a_text():
    X, y = clouds()
    X[1] = X[0]
    with pytest.raises(psvopt.NotSeparableError) as caught:
        psvopt.reduce(X[[0, 1, 2]], y[[0, 1, 2]])
    texts = psvopt.plot(caught.value, X[:3], y[:3]).axes[0].texts
    assert [text.get_text() for text in texts] == ["0, 1"]


def test_labels_stay_plain_text(tmp_path):
    X, y = clouds(width=1)
    reduction = psvopt.reduce(X, np.where(y, "_hidden", r"$\bad{$"))
    assert legend(psvopt.plot(reduction, to=tmp_path / "a.png"))[:2] == [r"$\bad{$", "_hidden"]


def test_a_notebook_gets_the_picture():
    assert psvopt.plot(psvopt.reduce(*clouds()))._repr_png_().startswith(b"\x89PNG")


def test_draws_on_given_axes():
    figure = Figure()
    assert psvopt.plot(psvopt.reduce(*clouds()), to=figure.add_subplot()) is figure


def test_an_error_needs_its_data():
    X, y = [[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1]
    with pytest.raises(psvopt.NotSeparableError) as caught:
        psvopt.reduce(X, y)
    assert "rows that clash (4)" in legend(psvopt.plot(caught.value, X, y))
    with pytest.raises(psvopt.InputError, match="give both X and y"):
        psvopt.plot(caught.value)
    with pytest.raises(psvopt.InputError, match="not the data"):
        psvopt.plot(caught.value, X[:3], y[:3])


@pytest.mark.parametrize("last, status", [("5,5,b", 0), ("0,0,b", 1)])
def test_the_command_draws_either_outcome(tmp_path, last, status):
    data, picture = tmp_path / "data.csv", tmp_path / "picture.png"
    data.write_text(f"$x^$,z,kind\n0,0,a\n1,0,a\n4,4,b\n{last}\n")
    assert main(["reduce", str(data), "--plot", str(picture)]) == status
    assert picture.read_bytes().startswith(b"\x89PNG")


def test_the_command_refuses_before_reading(capsys, monkeypatch):
    assert main(["reduce", "absent.csv", "--plot", "picture.txt"]) == 2
    assert "must end in .png" in capsys.readouterr().err
    monkeypatch.setattr("psvopt.interfaces.plots.plot.find_spec", lambda name: None)
    assert main(["reduce", "absent.csv", "--plot", "picture.png"]) == 2
    assert "needs matplotlib" in capsys.readouterr().err
