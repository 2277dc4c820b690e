"""`help()` is enough: every public name has a whole numpydoc docstring, whose examples run."""

import doctest
import inspect
from enum import Enum

import numpy as np
import pytest
from numpydoc.docscrape import NumpyDocString

import psvopt
from docs.generate import MODULES, public


def members(kind):
    """Its own methods and properties. scikit-learn adds the set_..._request methods."""
    bases = (base for base in kind.__mro__ if base.__module__.startswith("psvopt"))
    names = {name for base in bases for name in vars(base) if not name.startswith(("_", "set_"))}
    found = {name: getattr(kind, name) for name in sorted(names)}
    return {k: it for k, it in found.items() if inspect.isroutine(it) or isinstance(it, property)}


NAMES = {name: it for module in MODULES for name, it in public(module).items() if callable(it)}
MEMBERS = {
    f"{name}.{member}": it
    for name, kind in NAMES.items()
    if inspect.isclass(kind)
    for member, it in members(kind).items()
}


@pytest.mark.parametrize("name", NAMES | MEMBERS)
def test_the_docstring_is_whole(name):
    thing = (NAMES | MEMBERS)[name]
    assert inspect.getdoc(thing)
    doc = NumpyDocString(inspect.getdoc(thing))
    assert doc["Examples"] or name in MEMBERS
    is_called = inspect.isfunction(thing) or inspect.ismethod(thing)
    if is_called or (inspect.isclass(thing) and not issubclass(thing, Exception | Enum)):
        signature = inspect.signature(thing)
        entries = doc["Parameters"] + doc["Other Parameters"] + doc["Attributes"]
        described = {part.strip(" *\\") for it in entries for part in it.name.split(",")}
        assert {it for it in signature.parameters if it[0] != "_"} - {"self"} <= described
        if is_called and signature.return_annotation not in (None, "None"):
            assert doc["Returns"] or doc["Yields"]


@pytest.mark.parametrize(
    "name", [name for name, it in (NAMES | MEMBERS).items() if ">>>" in (inspect.getdoc(it) or "")]
)
def test_the_examples_print_what_they_say(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc((NAMES | MEMBERS)[name])
    test = doctest.DocTestParser().get_doctest(text, {"np": np, "psvopt": psvopt}, name, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test).failed == 0
