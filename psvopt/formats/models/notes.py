"""Comments that carry what the portable form cannot say. Other readers pass over them."""

from collections.abc import Iterator
from enum import Enum

NO_NAME = "unnamed"  # the NAME line needs some word before FREE
_PREFIX = "psvopt: "


class Note(Enum):
    """Each is followed by up to three words."""

    NEGATED = "maximise; the objective below is negated"
    FREE_ROWS = "the N rows after the first are free constraints"
    LARGE_BOUNDS = "only an infinity is infinite"
    CONSTANT = "the objective's constant is the cost of column"
    PLACEHOLDER = "some readers need a constraint, so there is a row"
    SPLIT_ROW = "one constraint is split into rows"
    UPPER_ROW = "a column and the row that is its upper bound:"
    WHOLE_BOUNDS = "an integer column and its bounds before rounding:"


class Notes(dict[Note, list[list[str]]]):
    def add(self, note: Note, *names: str) -> None:
        self.setdefault(note, []).append(list(names))

    def comments(self, mark: str) -> Iterator[str]:
        for note in Note:
            for names in self.get(note, []):
                yield " ".join([mark, _PREFIX + note.value, *names])

    def take(self, comment: str) -> None:
        """Record the comment if it is a note."""
        words = " ".join(comment.split()[1:])
        for note in Note if words.startswith(_PREFIX) else ():
            if words.startswith(start := _PREFIX + note.value):
                self.add(note, *words.removeprefix(start).split())
