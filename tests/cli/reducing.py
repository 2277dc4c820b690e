"""Running `psvopt reduce` on files in an empty folder."""

import json

import numpy as np
import pytest

from psvopt.cli.main import main
from psvopt.cli.reducing import files
from psvopt.formats.tables import limits
from psvopt.reduction.streams import driver


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words, status=0):
        found, (out, err) = main(["reduce", *words]), capsys.readouterr()
        assert found == status, err
        return json.loads(out) if "--json" in words else err if status else out

    return run


def days(frame, cuts=(150, 400, 700)):
    frame.to_csv("all.csv", index=False)
    parts = np.split(np.arange(len(frame)), cuts)
    for k, rows in enumerate(parts):
        frame.iloc[rows].to_csv(f"{k}.csv", index=False)
    return [f"{k}.csv" for k in range(len(parts))]


def stream_everything(monkeypatch):
    monkeypatch.setattr(driver, "_MAX_CELLS_WHOLE", 0)
    monkeypatch.setattr(files, "table_of", None)
    monkeypatch.setattr(limits, "CHUNK_CELLS", 200)
    monkeypatch.setattr(driver, "_MIN_CELLS", 500)
