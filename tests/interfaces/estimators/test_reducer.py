import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler

import psvopt
from psvopt import SVM, Reducer
from tests.families import blobs


def test_it_returns_the_users_own_rows():
    X, y = blobs(300, 2)
    frame = pd.DataFrame(X, np.arange(300)[::-1], ["a", "b"])
    reducer = Reducer()
    rows, labels = reducer.fit_resample(frame, pd.Series(y, frame.index))
    assert reducer.sample_indices_.tolist() == psvopt.reduce(X, y).indices.tolist()
    assert rows.equals(frame.iloc[reducer.sample_indices_])
    assert labels.index.equals(rows.index)
    assert reducer.feature_names_in_.tolist() == ["a", "b"]
    assert reducer.lossless_
    assert not hasattr(reducer.fit(X, y), "feature_names_in_")


def test_it_works_in_a_pipeline_and_a_grid_search():
    X, y = blobs(300, 2)
    pipeline = make_pipeline(StandardScaler(), Reducer(), SVM()).fit(X, y)
    plain = make_pipeline(StandardScaler(), SVM()).fit(X, y)
    assert pipeline.decision_function(X) == pytest.approx(plain.decision_function(X))
    search = GridSearchCV(pipeline, {"reducer__method": ["psv", "km"]}, cv=2, error_score="raise")
    assert search.fit(X, y).best_score_ == 1


def test_made_up_rows_have_no_index():
    reducer = clone(Reducer("km", k=4))
    rows, _ = reducer.fit_resample(*blobs(100, 2))
    assert (len(rows), len(reducer.X_), len(reducer.sample_indices_)) == (4, 4, 0)
    assert not reducer.lossless_


def test_there_is_nothing_to_save_before_a_fit(tmp_path):
    with pytest.raises(NotFittedError):
        Reducer().save(tmp_path / "state.json")


def test_the_help_loads_neither_scikit_learn_nor_dask():
    command = [sys.executable, "-X", "importtime", "-m", "psvopt", "reduce", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "psvopt" in loaded
    assert not loaded & {"sklearn", "dask", "distributed"}
