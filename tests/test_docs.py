"""Every snippet and command of the manual, and every example, runs in an empty folder."""

import ast
import doctest
import re
import runpy
import shlex
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from docs import generate
from psvopt.cli.main import main
from tests.clusters import local_cluster
from tests.families import slab

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("models/*.md")])
SNIPPET = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
SHELL = re.compile(r"^```sh\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(path):
    return str(path.relative_to(ROOT))


def run_script(path, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "argv", [str(path)])
    runpy.run_path(str(path), run_name="__main__")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if SNIPPET.search(p.read_text("utf-8"))], ids=name_of
)
def test_snippets_print_what_the_page_says(page, tmp_path, monkeypatch, capsys):
    """A comment after a `print` starts with its output; a text block is a whole snippet's."""
    monkeypatch.chdir(tmp_path)
    scope = {"__name__": "__main__"}
    for code, whole in SNIPPET.findall(page.read_text("utf-8")):
        lines, outputs = code.splitlines(), []
        for statement in ast.parse(code).body:
            exec(compile(ast.Module([statement], []), page, "exec"), scope)
            outputs.append(capsys.readouterr().out)
            comment = lines[statement.end_lineno - 1].partition("  # ")[2]
            if comment and ast.unparse(statement).startswith("print("):
                printed, stated = " ".join(outputs[-1].split()), " ".join(comment.split())
                assert stated == printed or stated.startswith(f"{printed}: ")
        if whole:
            assert doctest.OutputChecker().check_output(whole, "".join(outputs), LOOSE), outputs


def commands_on(page):
    lines = "".join(SHELL.findall(page.read_text("utf-8"))).splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("psvopt ")]


def make_the_files_that_commands_name():
    X, y = slab(80, 2)
    for folder in ("data", "netlib"):
        Path(folder).mkdir()
    for name in ("data", "large", "jan", "feb", "mar", "today", "iris"):
        classes = ("setosa", "versicolor") if name == "iris" else ("a", "b")
        frame = pd.DataFrame(X, columns=["u", "v"]).assign(species=np.where(y > 0, *classes))
        frame.to_csv(f"{name}.csv", index=False)
    frame[:40].to_parquet("data/0.parquet")
    frame[40:].to_parquet("data/1.parquet")
    np.savetxt("shuttle.trn.gz", np.column_stack([X, 3 + 2 * y]))
    shutil.copytree(ROOT / "models", "models")
    for name in ("model.mps", "extra.mps", "netlib/one.mps"):
        shutil.copy("models/separability.mps", name)


@pytest.mark.parametrize("page", [*filter(commands_on, PAGES)], ids=name_of)
def test_commands_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_the_files_that_commands_name()
    for words in commands_on(page):
        with ExitStack() as stack:
            if "--scheduler" in words:
                cluster = stack.enter_context(local_cluster(processes=False))
                words[words.index("--scheduler") + 1] = cluster.scheduler_address
            expanded = [map(str, Path().glob(word)) if "*" in word else [word] for word in words]
            assert main([word for group in expanded for word in group]) == 0, words


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=name_of)
def test_examples_run(example, tmp_path, monkeypatch, capsys):
    run_script(example, tmp_path, monkeypatch)
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_current():
    for page, text in generate.pages():
        assert page.read_text("utf-8") == text, "run `make docs`"
