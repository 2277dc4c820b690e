import _thread
import threading

import pytest

import psvopt
from tests.families import blobs


@pytest.mark.filterwarnings("ignore:with .* features")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_batch_of_lps(n_jobs, monkeypatch):
    from psvopt.backends.simplex.backend import Simplex

    batches, solve_many = [], Simplex.solve_many

    def interrupted(self, problem, objectives, *arguments):
        """The same objectives many times over, which would take minutes."""
        threading.Timer(0.2, _thread.interrupt_main).start()
        batches.append(solve_many(self, problem, objectives.repeat(100, axis=0), *arguments))

    monkeypatch.setattr(Simplex, "solve_many", interrupted)
    with pytest.raises(KeyboardInterrupt):
        psvopt.reduce(*blobs(700, 100), n_jobs=n_jobs)
    assert not batches
