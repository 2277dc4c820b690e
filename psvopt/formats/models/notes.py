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


class Notes(dict[str, list[tuple[str, ...]]]):
    def add(self, note: str, *words: str) -> None:
        self.setdefault(note, []).append(words)

    def comments(self, mark: str) -> str:
        lines = ([mark, _PREFIX + note, *words] for note in Note for words in self.get(note, []))
        return "".join(" ".join(words) + "\n" for words in lines)

    def take(self, comments: Iterable[str]) -> None:
        """Record those that are notes, each with three words, which may be empty."""
        text = "\0".join(dict.fromkeys(comments))
        text = " ".join(text.split()) if "\t" in text or "  " in text else text
        for note in Note:
            if (start := f" {_PREFIX}{note}") in text:
                self[note] = re.findall(start + 3 * " ?([^ \0]*)", text)
