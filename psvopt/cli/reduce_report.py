"""What `psvopt reduce` prints, as words or as JSON."""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from psvopt._base.text import printable
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.writing import format_for
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.streams.stream import Stream


@dataclass(frozen=True)
class Report:
    """The rows of `stream` have the numbers that they have in the files."""

    stream: Stream
    data: str
    notes: Sequence[str] = ()

    def show(self, args: Namespace, further_lines: Sequence[str], **further_fields: Any) -> None:
        if args.json:
            print(json.dumps(self._fields() | further_fields))
        else:
            lines = [*self.data.split("\n"), *self._lines(args), *further_lines]
            print("\n".join(map(printable, lines)))

    def _fields(self) -> dict[str, Any]:
        stream = self.stream
        return {
            "rows": stream.n_rows - stream.n_left_out,
            "kept": len(stream.indices),
            "indices": stream.indices.tolist(),
            "lossless": stream.lossless,
            "synthetic": len(stream.kept) - len(stream.indices),
            "weights": stream.kept.every_weight.tolist(),
            "undecided": stream.undecided.tolist(),
            "method": stream.settings.method,
            "promise": stream.promise,
            "proved": stream.is_proved,
            "data": self.data,
            "notes": [*stream.notes, *self.notes],
        }

    def _lines(self, args: Namespace) -> list[str]:
        fields = self._fields()
        rows, kept, made_up = fields["rows"], fields["kept"], fields["synthetic"]
        if not rows:
            return ["No row has been chosen so far."]
        share = "under 0.01%" if 0 < kept < rows / 10_000 else f"{kept / rows:.2%}"
        centroids = f", and made up {made_up:,} centroid{'s' * (made_up > 1)}" if made_up else ""
        return [
            *([f"Method: {fields['method']}."] if args.method == "auto" else []),
            f"Kept {kept:,} of {rows:,} rows ({share}){centroids}.",
            *self._claims(args.exact),
            *fields["notes"],
        ]

    def _claims(self, exact: bool) -> list[str]:
        method, promise = self.stream.settings.method, self.stream.promise
        if method == "aggregate":
            return [promise]
        clause = promise[0].lower() + promise[1:]
        if not self.stream.lossless:
            return [f"Not lossless: {clause}"]
        proved, count = "proved in rationals" if exact else "proved", len(self.stream.undecided)
        if count:
            claim = f"Every dropped row is {proved} needless; {count:,} rows are kept as undecided."
        elif method in ("hull", "minimal"):
            claim = f"Every dropped row is {proved} needless."
        else:
            claim = f"Every verdict is {proved}."
        return [claim, f"Lossless: {clause}"]


def show_clash(
    args: Namespace,
    error: NotSeparableError,
    source: Source | None,
    data: str,
    further_lines: Sequence[str],
    **further_fields: Any,
) -> None:
    """`data` says what was understood, since a wrong label is a likely cause."""
    command = _command_for_soft_margin(args, source)
    is_saved = args.state and Path(args.state).exists()
    way = "start a new state, from all the files" if is_saved else "use the soft margin"
    message = f"psvopt: the data is not separable: {error._restated(advice=f'{way}: {command}')}"
    for line in (*data.splitlines(), *further_lines, message):
        print(printable(line), file=sys.stderr)
    if args.json:
        fields = {"classes": error.classes, "clashing_rows": error.rows.tolist(), "data": data}
        fields |= {"instead": command}
        print(json.dumps({"separable": False, **further_fields, **fields}, default=str))


def _command_for_soft_margin(args: Namespace, source: Source | None) -> str:
    """The command as it was typed, with another method and without what that one refuses."""
    has_no_weights = args.output and source and format_for(source, args.output) == "libsvm"
    changes = {"--method": "working-set" if has_no_weights and not args.state else "auto"}
    refused = ["--exact"] if args.state or args.scheduler else []
    if has_no_weights or args.kernel not in (None, "linear"):
        refused = ["--exact", "--proof"]
    if args.state and Path(args.state).exists():
        changes["--state"] = str(Path(args.state).with_name(f"new-{Path(args.state).name}"))
    words = list(args.words)
    end = words.index("--") if "--" in words else len(words)
    kept = _without_flags(words[:end], [*changes, *refused])
    added = [word for change in changes.items() for word in change]
    return shlex.join(["psvopt", *kept, *added, *words[end:]])


def _without_flags(words: list[str], flags: list[str]) -> list[str]:
    """Flags may be shortened, and all of these but ``--exact`` have a value."""
    kept, rest = [], iter(words)
    for word in rest:
        name, has_value, _ = word.partition("=")
        flag = next((it for it in flags if len(name) > 2 and it.startswith(name)), None)
        if flag is None:
            kept.append(word)
        elif flag != "--exact" and not has_value:
            next(rest)
    return kept
