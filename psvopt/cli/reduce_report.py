"""What `psvopt reduce` prints, as words or as JSON."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from psvopt._base.text import printable
from psvopt.reduction.names import PROVED_METHODS
from psvopt.reduction.separability import NotSeparableError


@dataclass(frozen=True)
class Report:
    """Rows have the numbers that they have in the files."""

    data: str
    method: str
    n_rows: int
    indices: list[int]
    n_synthetic: int
    undecided: list[int]
    lossless: bool
    notes: Sequence[str]

    def show(self, args: Namespace, further_lines: Sequence[str], **further_fields: Any) -> None:
        if args.json:
            print(json.dumps(self._fields() | further_fields))
        else:
            lines = [*self.data.split("\n"), *self._lines(args.exact), *further_lines]
            print("\n".join(map(printable, lines)))

    def _fields(self) -> dict[str, Any]:
        return {
            "rows": self.n_rows,
            "kept": len(self.indices),
            "indices": self.indices,
            "lossless": self.lossless,
            "synthetic": self.n_synthetic,
            "undecided": self.undecided,
            "method": self.method,
            "data": self.data,
            "notes": self.notes,
        }

    def _lines(self, exact: bool) -> list[str]:
        if not self.n_rows:
            return ["No row has been chosen so far."]
        kept = len(self.indices)
        share = "under 0.01%" if 0 < kept < self.n_rows / 10_000 else f"{kept / self.n_rows:.2%}"
        centroids = f", and made up {self.n_synthetic:,} centroids" if self.n_synthetic else ""
        return [
            f"Kept {kept:,} of {self.n_rows:,} rows ({share}){centroids}.",
            *(self._proved(exact) if self.lossless else [self._not_proved()]),
            *self.notes,
        ]

    def _proved(self, exact: bool) -> list[str]:
        proved, count = "proved in rationals" if exact else "proved", len(self.undecided)
        if count:
            claim = f"Every dropped row is {proved} needless; {count:,} rows are kept as undecided."
        elif self.method in ("hull", "minimal"):
            claim = f"Every dropped row is {proved} needless."
        else:
            claim = f"Every verdict is {proved}."
        return [
            claim,
            "Lossless: the hard-margin SVM is the same on the kept rows, whatever rows come later.",
        ]

    def _not_proved(self) -> str:
        if self.method == "working-set":
            return (
                "Not lossless: the kept rows give the soft-margin SVM of all rows for this C and "
                "kernel, but not once other rows come."
            )
        if self.method in PROVED_METHODS:
            return "Not lossless: the drops are proved only for a nearby kernel."
        return f"Not lossless: {self.method} is a heuristic, and no drop is proved."


def show_clash(
    args: Namespace,
    error: NotSeparableError,
    data: str,
    further_lines: Sequence[str],
    **further_fields: Any,
) -> None:
    """`data` says what was understood, since a wrong label is a likely cause."""
    for line in (*data.splitlines(), f"psvopt: the data is not separable: {error}", *further_lines):
        print(printable(line), file=sys.stderr)
    if args.json:
        fields = {"classes": error.classes, "clashing_rows": error.rows.tolist(), "data": data}
        print(json.dumps({"separable": False, **further_fields, **fields}, default=str))
