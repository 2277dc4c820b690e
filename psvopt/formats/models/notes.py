"""Comments that carry what the portable form cannot say. Other readers pass over them."""

import re
from collections.abc import Iterable
from enum import StrEnum

NO_NAME = "unnamed"  # the NAME line needs some word before FREE
_PREFIX = "psvopt: "


class Note(StrEnum):
    """Each is followed by up to three words."""

    NEGATED = "maximise; the objective below is negated"
    FREE_ROWS = "the N rows after the first are free constraints"
    LARGE_BOUNDS = "only an infinity is infinite"
    CONSTANT = "the objective's constant is the cost of column"
    PLACEHOLDER = "some readers need a constraint, so there is a row"
    SPLIT_ROW = "one constraint is split into rows"
    UPPER_ROW = "a column and the row that is its upper bound:"
    WHOLE_BOUNDS = "an integer column and its bounds before rounding:"


class Notes(dict[Note, list[str]]):
    """The words that follow each note, on the first line of a text."""

    def add(self, note: Note, words: str) -> None:
        self.setdefault(note, []).append(f" {words}")

    def comments(self, mark: str) -> str:
        lines = (f"{mark} {_PREFIX}{note}{it}\n" for note in Note for it in self.get(note, []))
        return "".join(lines)

    def take(self, comments: Iterable[str]) -> None:
        """Record those that are notes."""
        text = "\n".join(dict.fromkeys(comments))
        if "\t" in text or "  " in text or not text.isascii():
            text = re.sub(r"[^\S\n]+", " ", text)
        self.update({note: it for note in Note if (it := text.split(f" {_PREFIX}{note}")[1:])})
