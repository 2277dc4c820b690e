"""Comments that carry what the portable form cannot say. Other readers pass over them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

NO_NAME = "unnamed"  # the NAME line needs some word before FREE

_PREFIX = "* psvopt: "
_FLAGS = {
    "maximise; the objective below is negated": "negated",
    "the N rows after the first are free constraints": "free_rows",
    "only an infinity is infinite": "large_bounds",
}
_CONSTANT = "the objective's constant is the cost of column"
_TWIN = "one constraint is split into rows"
_PLACEHOLDER = "some readers need a constraint, so there is a row"
_CAP = "a column and the row that is its upper bound:"


@dataclass
class Notes:
    negated: bool = False
    free_rows: bool = False
    large_bounds: bool = False
    constant: str | None = None
    placeholder: str | None = None
    twins: dict[str, str] = field(default_factory=dict)  # a row, and the one with its upper bound
    caps: dict[str, str] = field(default_factory=dict)  # a column, and the row with its upper bound

    def lines(self) -> Iterator[str]:
        yield from (_PREFIX + words for words, flag in _FLAGS.items() if getattr(self, flag))
        if self.constant is not None:
            yield f"{_PREFIX}{_CONSTANT} {self.constant}"
        if self.placeholder is not None:
            yield f"{_PREFIX}{_PLACEHOLDER} {self.placeholder}"
        yield from (f"{_PREFIX}{_TWIN} {row} {twin}" for row, twin in self.twins.items())
        yield from (f"{_PREFIX}{_CAP} {column} {row}" for column, row in self.caps.items())

    def take(self, comment: str) -> None:
        """Record the comment if it is a note."""
        comment = " ".join(comment.split())
        if not comment.startswith(_PREFIX):
            return
        words = comment.removeprefix(_PREFIX)
        if words in _FLAGS:
            setattr(self, _FLAGS[words], True)
        elif words.startswith(_CONSTANT):
            self.constant = words.split()[-1]
        elif words.startswith(_PLACEHOLDER):
            self.placeholder = words.split()[-1]
        elif words.startswith(_TWIN):
            row, twin = words.split()[-2:]
            self.twins[row] = twin
        elif words.startswith(_CAP):
            column, row = words.split()[-2:]
            self.caps[column] = row
