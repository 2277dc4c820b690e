"""Whatever a release offered still works. Each folder here is a record, and is never edited."""

import gzip
import json
import pickle
import pkgutil
import subprocess
import sys

import numpy as np
import pytest

from tests.released import objects, surface

RELEASES = sorted(path.parent for path in surface.HERE.glob("*/names.json"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
# Answers that a release gave wrongly. This reduction dropped rows that ``exact=True`` keeps.
CORRECTED = {("2af5114", "reduction-null-column"): {"verified": False}}
# Defaults that are spelt another way and mean the same: a C of None is 1, as if none were given.
RESPELT = {"psvopt.reduce": {"C": "None"}, "psvopt.Reducer": {"C": "None"}}


def recorded(release, part):
    return json.loads((release / f"{part}.json").read_text())


def test_there_is_a_record():
    assert RELEASES


@each_release
def test_every_call_still_binds(release):
    for name, old in recorded(release, "names").items():
        thing = pkgutil.resolve_name(name)
        if old is None:
            continue
        new = surface.parameters(thing)
        by_position = [it for it in old if it[1] == "POSITIONAL_OR_KEYWORD"]
        assert [it[:2] for it in new[: len(by_position)]] == [it[:2] for it in by_position], name
        before, now = ({it[0]: it[2] for it in each} for each in (old, new))
        before |= RESPELT.get(name, {})
        assert before.keys() <= now.keys(), name
        assert all(before[key] in (None, now[key]) for key in before), name
        assert all(it[2] or it[1].startswith("VAR") for it in new if it[0] not in before), name


@each_release
def test_every_flag_is_still_taken(release):
    before, now = recorded(release, "flags"), surface.flags()
    for flag, old in before.items():
        new = now[flag]
        assert (new["nargs"], new["default"]) == (old["nargs"], old["default"]), flag
        assert old["required"] or not new["required"], flag
        assert not new["choices"] or set() < set(old["choices"]) <= set(new["choices"]), flag
    commands = {flag.split()[0] for flag in before}
    added = [flag for flag in now.keys() - before if flag.split()[0] in commands]
    assert [flag for flag in added if now[flag]["required"]] == []


@each_release
def test_every_json_key_is_still_printed(release, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    surface.write_inputs()
    for command, old in recorded(release, "json").items():
        new = surface.json_keys(command)
        assert new["status"] == old["status"], command
        assert set(old["keys"]) <= set(new["keys"]), command


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize(
    ("release", "name"),
    [(release, name) for release in RELEASES for name in recorded(release, "behaviour")],
    ids=lambda value: getattr(value, "name", value),
)
def test_a_pickle_answers_as_it_did(release, name):
    thing = pickle.loads(gzip.decompress((release / f"{name}.pickle.gz").read_bytes()))
    now = objects.behaviour(thing)
    before = recorded(release, "behaviour")[name] | CORRECTED.get((release.name, name), {})
    if f"psvopt.{before['type']}" not in recorded(release, "names"):
        del before["type"]  # a private class may be renamed
    for key, old in before.items():
        if np.asarray(old).dtype.kind == "f":
            np.testing.assert_allclose(now[key], old, rtol=1e-9, atol=1e-12, err_msg=key)
        else:
            assert now[key] == old, key


OPENED_BY_JOBLIB = """
import os, sys, joblib, sklearn.base
for path in sys.argv[1:]:  # a fork for each, so that the slow imports are shared
    if not os.fork():
        sys.exit(print(joblib.load(path).predict([[0, 0], [1, 1]])))
    os.wait()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_joblib_opens_a_pickle_before_psvopt_is_imported():
    paths = [release / "svm-soft.pickle.gz" for release in RELEASES]
    printed = subprocess.check_output([sys.executable, "-c", OPENED_BY_JOBLIB, *paths], text=True)
    assert printed.splitlines() == ["[0 1]"] * len(RELEASES)
