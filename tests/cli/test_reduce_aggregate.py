import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from psvopt.cli.main import main
from psvopt.formats.tables import Selection, limits, read_table
from psvopt.reduction.streams import confidence, online, sampling
from tests.cli.reducing import days, stream_everything
from tests.cli.reducing import run as run
from tests.clusters import local_cluster
from tests.reduction.streams.optima import excess, noisy

TOLERANCE = 3e-8


def table(rows=900, by_class=True):
    X, y, _ = noisy("overlap", rows)
    frame = pd.DataFrame(X.round(6), columns=list("uvw")).assign(kind=np.where(y > 0, "b", "a"))
    return frame.sort_values("kind", kind="stable") if by_class else frame


def excess_in(path, C=1.0, weight=None, column="weight"):
    whole = read_table("all.csv", Selection(weight=weight))
    kept = read_table(path, Selection(weight=column))
    weights = 1.0 if weight is None else whole.weights
    return excess(whole.X, whole.y, kept.X, kept.y, kept.weights, C, weights)


def in_passes(monkeypatch):
    stream_everything(monkeypatch)
    monkeypatch.setattr(limits, "CHUNK_CELLS", 2000)
    monkeypatch.setattr(sampling, "_MIN_ROWS", 50)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize("is_cut", [False, True])
def test_the_written_rows_give_the_optimum_of_all(run, monkeypatch, is_large, is_cut):
    frame = table()
    frame.insert(0, "count", np.arange(900) % 4)
    files = days(frame)
    if is_large:
        in_passes(monkeypatch)
    words = [*(files if is_cut else ["all.csv"]), "--method", "auto", "--weight", "count"]
    report = run(*words, "-o", "kept.csv", "--json")
    assert (report["method"], report["rows"], report["proved"]) == ("aggregate", 900, True)
    assert len(report["weights"]) == report["kept"] + report["synthetic"] <= 8
    assert excess_in("kept.csv", weight="count", column="weight" if is_cut else "count") < TOLERANCE
    assert report["promise"] in run(*words)


def test_a_range_of_c(run):
    days(table(200, by_class=False))
    assert "--weight weight" in run(
        "all.csv", "--method", "aggregate", "-C", "0.1:2", "-o", "k.csv"
    )
    assert max(excess_in("k.csv", C) for C in (0.1, 0.7, 2)) < TOLERANCE
    assert "only aggregate takes a range" in run("all.csv", "-C", "1:2", status=2)


def test_centroids_between_categories_are_written_as_features(run):
    frame = table(300)
    frame.insert(0, "=site", np.resize(["north", "south", "east"], 300))
    days(frame, [])
    assert "only the encoded" in run("all.csv", "--method", "auto", "-o", "kept.csv")
    assert excess_in("kept.csv") < TOLERANCE
    assert Path("kept.csv").read_text().startswith("'=site")


def test_libsvm_cannot_hold_the_weights(run):
    days(table(100), [])
    assert "no place" in run("all.csv", "--method", "aggregate", "-o", "k.libsvm", status=2)
    assert not Path("k.libsvm").exists()
    assert "weights are left out" in run("all.csv", "--method", "km", "-k", "40", "-o", "k.libsvm")


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--meth=minimal --exact -o 'kept rows.csv'",
        "--method hull --proof p.json -o kept.libsvm",
        "--kernel poly --degree 1 --exact",
        "0.csv --state state --exact",
    ],
)
def test_a_clash_ends_with_a_command_that_works(run, flags):
    days(table(60, by_class=False).round(1), [30])
    message = run("1.csv", *shlex.split(flags), status=1)
    program, command, *words = shlex.split(message.rpartition(": ")[2])
    assert (program, command) == ("psvopt", "reduce")
    assert "Kept" in run(*words)


def test_a_scheduler_takes_aggregate(run):
    files = days(table())
    with local_cluster(processes=False) as cluster:
        run(*files, "--method", "auto", "--scheduler", cluster.scheduler_address, "-o", "kept.csv")
    assert excess_in("kept.csv") < TOLERANCE


@pytest.mark.parametrize("is_large", [False, True])
def test_a_state_takes_sorted_files_and_new_categories_but_says_when_they_drift(
    run, monkeypatch, is_large
):
    for module in (online, confidence):
        monkeypatch.setattr(module, "MIN_BAND", 50)
    if is_large:
        in_passes(monkeypatch)
    frame = table(6000, by_class=False)
    frame.insert(3, "site", ["north"] * 5990 + ["south"] * 10)
    frame = pd.concat(part.sort_values("kind") for part in (frame[:3000], frame[3000:]))
    words = ["--state", "state", "--method", "auto", "--json", "-o", "kept.csv"]
    for file in days(frame, [3000]):
        assert run(file, *words)["proved"]
    assert excess_in("kept.csv") < TOLERANCE
    assert len(Path("state").read_text()) < len(Path("all.csv").read_text())
    frame.assign(u=-frame.u).to_csv("other.csv", index=False)
    report = run("other.csv", *words, status=1)
    assert (report["rows"], report["proved"]) == (12_000, False)
    assert "drift" in report["promise"]


def test_only_a_summary_is_proved_with_rows_of_zero_weight(run):
    Path("w.csv").write_text("u,w,kind\n0,1,a\n1,0,a\n2,3,b\n")
    command = ["w.csv", "--weight", "w", "--proof", "w.json"]
    assert "--method aggregate" in run(*command, status=2)
    assert run(*command, "--method", "auto", "--json")["method"] == "aggregate"
    assert main(["check", "w.csv", "w.json"]) == 0
