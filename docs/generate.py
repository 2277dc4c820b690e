"""Write the tables of the two reference pages, from the docstrings and the commands' flags."""

import argparse
import inspect
import re
from enum import Enum
from pathlib import Path

import psvopt
from psvopt.cli.main import _parser

MODULES = (psvopt, psvopt.formulations, psvopt.backends, psvopt.testing)
_MARKED = re.compile(r"(<!-- (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
_PAGES = ("reference.md", "command-line.md")


def public(module):
    things = {name: getattr(module, name) for name in module.__all__}
    return {name: it for name, it in things.items() if not inspect.ismodule(it)}


def pages():
    """Each page, with its text as it should be."""
    for name in _PAGES:
        path = Path(__file__).with_name(name)
        yield path, _MARKED.sub(lambda it: it[1] + _part(it[2]) + it[3], path.read_text("utf-8"))


def _part(marker):
    if marker == "commands":
        return _commands()
    (module,) = (it for it in MODULES if it.__name__ == marker)
    names = sorted(public(module).items(), key=lambda item: item[0].lower())
    return _table("Name", [row for name, it in names if callable(it) for row in _rows(name, it)])


def _rows(name, thing):
    summary = (inspect.getdoc(thing) or "").partition("\n\n")[0]
    yield f"`{name}{_signature(thing)}`", " ".join(summary.split())
    for member in vars(thing) if inspect.isclass(thing) else ():
        code = getattr(thing, member, None)
        is_method = inspect.isfunction(code) or inspect.ismethod(code)
        if is_method and not member.startswith(("_", "set_")):
            yield from _rows(f"{name}.{member}", code)


def _signature(thing):
    """None for a class that users only receive, and so has no parameters described."""
    if inspect.isclass(thing) and (
        issubclass(thing, Exception | Enum) or "Parameters\n---" not in inspect.getdoc(thing)
    ):
        return ""
    parameters = inspect.signature(thing).parameters.values()
    shown = [it for it in parameters if it.name != "self" and not it.name.startswith("_")]
    return inspect.Signature([it.replace(annotation=it.empty) for it in shown])


def _commands():
    """Each command's flags by name. A group that several commands share is listed once."""
    (action,) = (it for it in _parser()._actions if isinstance(it, argparse._SubParsersAction))
    groups = {name: _groups(command) for name, command in action.choices.items()}
    everywhere = [group for own in groups.values() for group in own[2:]]
    shared = [group for group in dict.fromkeys(everywhere) if everywhere.count(group) > 1]
    lines = []
    for name, own in groups.items():
        flags = [flag for group in own if group not in shared for flag in group[1]]
        others = [f"*{group[0]}*" for group in own if group in shared]
        lines.append(f"- **{name}** {', '.join([*flags, *others])}\n")
    lines.append("\nThe groups in italics are:\n\n")
    return "".join([*lines, *(f"- *{title}*: {', '.join(flags)}\n" for title, flags in shared)])


def _groups(command):
    return [
        (group.title, tuple(_flag(it) for it in group._group_actions if it.dest != "help"))
        for group in command._action_groups
    ]


def _flag(action):
    name = action.metavar or action.dest.upper()
    return f"`{max(action.option_strings, key=lambda it: it.startswith('--'), default=name)}`"


def _table(heading, rows):
    lines = [(heading, "Meaning"), ("---", "---"), *rows]
    cells = [[cell.replace("|", r"\|").replace("``", "`") for cell in line] for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text, "utf-8")
