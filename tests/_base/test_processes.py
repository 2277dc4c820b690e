"""What a library of worker processes would have to keep."""

import multiprocessing
import os
import subprocess
import sys
from contextlib import closing

from psvopt._base.processes import Process

# The child holds a pipe open, so reading it ends only when the child does.
PARENT = """
import sys, threading, time
from psvopt._base.processes import Process

def hold(path):
    with open(path, "w") as pipe:
        print("held", file=pipe, flush=True)
        time.sleep(60)
        print("outlived", file=pipe)

threading.Thread(target=Process().call, args=(None, hold, sys.argv[1])).start()
"""


def test_a_daemonic_process_can_start_one(monkeypatch):
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    with closing(Process()) as process:
        assert process.call(None, abs, -1) == 1


def test_it_ends_with_a_parent_that_is_killed(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    command = [sys.executable, "-c", PARENT, tmp_path / "pipe"]
    with subprocess.Popen(command) as parent, (tmp_path / "pipe").open() as pipe:
        assert pipe.readline() == "held\n"
        parent.kill()
        assert pipe.read() == ""
