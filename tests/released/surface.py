"""What a release promises: its names, flags, JSON keys and pickles.

``python -m tests.released.surface NAME`` records the psvopt that it imports in a new folder here.
"""

import contextlib
import gzip
import inspect
import io
import json
import pickle
import shutil
import sys
import tempfile
from argparse import _SubParsersAction
from enum import Enum
from pathlib import Path

import numpy as np

import psvopt
from psvopt.cli.main import _parser, main
from tests.released import objects

HERE = Path(__file__).parent
JSON_COMMANDS = [
    "backends",
    "solve hard-margin.mps --proof model.json",
    "solve hard-margin.mps --exact",
    "solve separability.mps",
    "solve infeasible.mps",
    "check hard-margin.mps model.json",
    "reduce a.csv --proof rows.json --explain 0",
    "check a.csv rows.json",
    "reduce a.csv --method km",
    "reduce a.csv b.csv",
    "reduce a.csv --state state.json",
    "reduce noisy.csv",
    "reduce a.csv noisy.csv",
    "compare-methods a.csv --methods psv km",
    "solve hard-margin.mps --solution point.json",
    "audit hard-margin.mps point.json",
    "reduce noisy.csv --method aggregate",
    "train noisy.csv -C 1 -o svm.json",
    "train noisy.csv --cv 2 --scale -o chosen.json",
    "predict svm.json a.csv",
    "check noisy.csv svm.json",
]


def names():
    """Each public name and member, with its parameters if it takes any."""
    found = {}
    for module in (psvopt, psvopt.formulations, psvopt.backends, psvopt.testing):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            found[path] = parameters(thing)
            for base in getattr(thing, "__mro__", ()):
                if base.__module__.startswith("psvopt"):
                    for member in (it for it in vars(base) if not it.startswith(("_", "set_"))):
                        found[f"{path}.{member}"] = parameters(getattr(thing, member))
    return found


def parameters(thing):
    is_class = inspect.isclass(thing) and not issubclass(thing, Exception | Enum)
    if not (is_class or inspect.isfunction(thing) or inspect.ismethod(thing)):
        return None
    return [
        [it.name, it.kind.name, None if it.default is it.empty else repr(it.default)]
        for it in inspect.signature(thing).parameters.values()
        if not it.name.startswith("_")
    ]


def commands():
    (action,) = (it for it in _parser()._actions if isinstance(it, _SubParsersAction))
    return action.choices


def flags():
    return {
        f"{command} {flag}": {
            "nargs": action.nargs,
            "default": repr(action.default),
            "required": action.required,
            "choices": list(action.choices or ()),
        }
        for command, parser in commands().items()
        for place, action in enumerate(parser._actions)
        for flag in action.option_strings
        or [f"#{sum(not it.option_strings for it in parser._actions[:place])}"]
    }


def write_inputs():
    """The files that `JSON_COMMANDS` name, in the current folder."""
    X, y = objects.separable()
    for name, rows in {
        "a": (X[:40], y[:40]),
        "b": (X[40:], y[40:]),
        "noisy": objects.noisy(),
    }.items():
        np.savetxt(f"{name}.csv", np.column_stack(rows), "%g", ",", header="u,v,k", comments="")
    for name in ("hard-margin.mps", "separability.mps"):
        shutil.copy(HERE.parents[1] / "models" / name, name)
    psvopt.write_mps(objects.infeasible(), "infeasible.mps")


def json_keys(command):
    """The exit status, and the path of every key that the command prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        status = main([*command.split(), "--json"])
    keys = set(_paths(json.loads(output.getvalue()), ""))
    return {"status": status, "keys": sorted(keys)}


def _paths(value, path):
    for key, part in value.items() if isinstance(value, dict) else ():
        yield f"{path}/{key}"
        yield from _paths(part, f"{path}/{key}")
    for part in value if isinstance(value, list) else ():
        yield from _paths(part, f"{path}[]")


def record(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        write_inputs()
        printed = {command: json_keys(command) for command in JSON_COMMANDS}
    behaviour = {}
    for name, thing in objects.made():
        stored = pickle.dumps(thing)
        (folder / f"{name}.pickle.gz").write_bytes(gzip.compress(stored, mtime=0))
        behaviour[name] = objects.behaviour(pickle.loads(stored))
    parts = {"names": names(), "flags": flags(), "json": printed, "behaviour": behaviour}
    for name, part in parts.items():
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in part.items())
        (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record(HERE.resolve() / sys.argv[1])
