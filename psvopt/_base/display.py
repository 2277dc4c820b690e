"""A heading over pairs of texts, for a terminal and for a notebook."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from psvopt._base.text import printable

MOST_LINES = 12  # of one kind


class Sheet(NamedTuple):
    heading: str
    lines: Sequence[tuple[str, str]]

    def text(self) -> str:
        lines = [(printable(name), printable(value)) for name, value in self.lines]
        width = max((len(name) for name, _ in lines), default=0)
        body = (f"  {name:{width}}  {value}".rstrip() for name, value in lines)
        return "\n".join([printable(self.heading), *body])

    def html(self) -> str:
        left = 'style="text-align: left"'
        rows = "".join(
            f"<tr><th {left}>{escaped(name)}</th><td {left}>{escaped(value)}</td></tr>"
            for name, value in self.lines
        )
        # The classes keep a notebook from reading what lies between two dollar signs as TeX.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<b>{escaped(self.heading)}</b><table>{rows}</table></div>"
        )


class Displayed:
    """Prints as its sheet. Its `repr` stays one line."""

    def _sheet(self) -> Sheet:  # not abstract, which would slow down `isinstance` in a model's loop
        raise NotImplementedError

    def __str__(self) -> str:
        return self._sheet().text()

    def _repr_html_(self) -> str:
        return self._sheet().html()


def heading_of(thing: object) -> str:
    return repr(thing).removeprefix("<").removesuffix(">")


def the_rest(count: int, what: str) -> list[tuple[str, str]]:
    """The line that stands for those of `count` things that are cut off, if any are."""
    return [("...", f"and {count - MOST_LINES:,} more {what}")] if count > MOST_LINES else []


def escaped(text: str) -> str:
    return escape(printable(text))
