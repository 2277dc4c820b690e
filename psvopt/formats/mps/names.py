"""Names that every MPS reader takes as one plain word."""

from collections.abc import Callable, Iterable

from psvopt.formats.mps.sections import HEADERS

_MOST_BYTES = 150  # with a suffix, still within the 159 that Clp and CBC hold
# Some reader takes each of these for a header or a sign, even in place of a name.
_RESERVED = HEADERS | {"MAX", "MIN", "+", "-"}


class Namespace:
    """Hands out legal names, each of them once."""

    def __init__(self, legal: Callable[[str], str]) -> None:
        self._legal = legal
        self._taken: set[str] = set()
        self._last_suffix: dict[str, int] = {}

    def claim_all(self, wanted: Iterable[str]) -> list[str]:
        """A name that is legal as it stands goes before one that was altered to match it."""
        names = list(wanted)
        for at in sorted(range(len(names)), key=lambda at: self._legal(names[at]) != names[at]):
            names[at] = self.claim(names[at])
        return names

    def claim(self, wanted: str) -> str:
        name = stem = self._legal(wanted)
        while name in self._taken:
            self._last_suffix[stem] = self._last_suffix.get(stem, 1) + 1
            name = f"{stem}_{self._last_suffix[stem]}"
        self._taken.add(name)
        return name


def legal_in_mps(name: str) -> str:
    if " " in name or not name.isprintable():
        name = "".join(c if c.isprintable() and c != " " else "_" for c in name)
    name = name.replace("'MARKER'", "_MARKER_")  # OR-Tools looks for it anywhere on a line
    if not name or name[0] in "$*" or name.upper() in _RESERVED:
        name = "_" + name
    return name.encode()[:_MOST_BYTES].decode(errors="ignore")
