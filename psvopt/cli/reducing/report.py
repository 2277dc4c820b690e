"""What `psvopt reduce` prints, as words or as JSON."""

import json
import math
import shlex
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from psvopt._base.text import counted, printable
from psvopt.cli.reducing.files import File, Files
from psvopt.data.samples import describe
from psvopt.formats.tables.source import Source
from psvopt.formats.tables.writing import format_for
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.streams.stream import Stream


def is_lone(args: Namespace) -> bool:
    """Whether one file is all the data."""
    return len(args.files) == 1 and args.state is None and args.scheduler is None


def show(
    args: Namespace,
    stream: Stream,
    files: Files,
    repeated: list[str],
    reasons: list[str],
    written: list[str],
) -> None:
    """The rows of `stream` have the numbers that they have in the files."""
    indices, data = stream.kept.indices, []
    for file in files.files:
        if not is_lone(args):
            data.append(f"{file.path}: rows {file.start:,} to {file.start + file.n_rows - 1:,}.")
        data.append(file.describe())
    data += [f"{path}: already in the state, so not added." for path in repeated]
    notes = list(stream.notes)
    if stream.awaited:
        notes.append(f"Classes still to come, for which rows are held: {describe(stream.awaited)}.")
    elif len(stream.classes) == 1 and args.state:
        notes.append("Only one class has been seen, so every row that another may need is kept.")
    fields: dict[str, Any] = {
        "rows": stream.n_rows - stream.n_left_out,
        "kept": len(indices),
        "indices": indices.tolist(),
        "lossless": stream.lossless,
        "synthetic": len(stream.kept) - len(indices),
        "weights": stream.kept.every_weight.tolist(),
        "undecided": stream.undecided.tolist(),
        "method": stream.settings.method,
        "svm_params": {k: None if it == math.inf else it for k, it in stream.svm_params.items()},
        "promise": stream.promise,
        "proved": stream.is_proved,
        "data": "\n".join(data),
        "notes": notes,
        "explanations": reasons,
        "files": [
            {"path": it.path, "first_row": it.start, "rows": it.n_rows} for it in files.files
        ],
        "repeated": repeated,
    }
    lines = [*fields["data"].split("\n"), *_summary(args, fields), *reasons, *written]
    print(json.dumps(fields) if args.json else "\n".join(map(printable, lines)))


def _summary(args: Namespace, fields: dict[str, Any]) -> list[str]:
    rows, kept, made_up, method = (fields[it] for it in ("rows", "kept", "synthetic", "method"))
    if not rows:
        return ["No row has been chosen so far."]
    share = "under 0.01%" if 0 < kept < rows / 10_000 else f"{kept / rows:.2%}"
    centroids = f", and made up {counted(made_up, 'centroid')}" if made_up else ""
    return [
        *([f"Method: {method}."] if args.method == "auto" else []),
        f"Kept {kept:,} of {rows:,} rows ({share}){centroids}.",
        *([fields["promise"]] if method == "aggregate" else _claims(fields, args.exact)),
        *fields["notes"],
    ]


def _claims(fields: dict[str, Any], exact: bool) -> list[str]:
    clause = fields["promise"][0].lower() + fields["promise"][1:]
    if not fields["lossless"]:
        return [f"Not lossless: {clause}"]
    proved, count = "proved in rationals" if exact else "proved", len(fields["undecided"])
    if count:
        claim = f"Every dropped row is {proved} needless; {count:,} rows are kept as undecided."
    elif fields["method"] in ("hull", "minimal"):
        claim = f"Every dropped row is {proved} needless."
    else:
        claim = f"Every verdict is {proved}."
    return [claim, f"Lossless: {clause}"]


def show_clash(
    args: Namespace, error: NotSeparableError, files: list[File], further_lines: list[str]
) -> None:
    """It says what was understood of the files, since a wrong label is a likely cause."""
    data = "\n".join(f"{it.path}:\n" * (not is_lone(args)) + it.describe() for it in files)
    command = _command_for_soft_margin(args, files[0].source)
    is_saved = args.state and Path(args.state).exists()
    way = "start a new state, from all the files" if is_saved else "use the soft margin"
    message = f"psvopt: the data is not separable: {error._restated(_advice=f'{way}: {command}')}"
    for line in (*data.splitlines(), *further_lines, message):
        print(printable(line), file=sys.stderr)
    if args.json:
        rows = {"rows": files[0].n_chosen} if is_lone(args) else {}
        fields = {"classes": error.classes, "clashing_rows": error.rows.tolist(), "data": data}
        print(json.dumps({"separable": False, **rows, **fields, "instead": command}, default=str))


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
