"""`psvopt reduce` with many files, with ``--state``, or with ``--scheduler``."""

import argparse
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from psvopt._base.files.outputs import require_distinct, require_writable
from psvopt.cli.data_options import selection_from
from psvopt.cli.progress import showing_progress
from psvopt.cli.reduce_one import flags_that_need_all_rows
from psvopt.cli.reduce_report import Report, show_clash
from psvopt.cli.streams.many import Job, ReducedFiles, look_at_all, reduce_files
from psvopt.cli.streams.writing import write_from_files
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.reduction.methods.auto import first_that_serves
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams import cluster, saved
from psvopt.reduction.streams.candidates import drops_in_parts
from psvopt.reduction.streams.passes import can_take_passes
from psvopt.reduction.streams.stream import Stream, for_stream, require_streamable


def run(args: argparse.Namespace, settings: Settings) -> int:
    _refuse_early(args)
    if not args.state:
        return _reduce(args, settings, None)
    with saved.locked(args.state):
        earlier = saved.load(args.state)[0] if Path(args.state).exists() else None
        settings = for_stream(settings, earlier)
        require_streamable(settings)
        if args.weight is not None and settings.method != "aggregate":
            raise InputError("--state takes --weight only for the method aggregate")
        return _reduce(args, settings, earlier)


def _reduce(args: argparse.Namespace, settings: Settings, earlier: Stream | None) -> int:
    if settings.method != "auto":
        _require_for_scheduler(args, settings)
    job = Job(selection_from(args), settings, bool(args.state), bool(args.scheduler))
    connection = cluster.connected(args.scheduler) if args.scheduler else nullcontext()

    def attempt(settings: Settings) -> ReducedFiles:
        _require_for_scheduler(args, settings)
        if args.output and settings.method == "aggregate" and parts[0].source:
            tables.require_room_for_weights(parts[0].source, args.output)
        return reduce_files(parts, replace(job, settings=settings), earlier)

    try:
        with showing_progress("reducing") as meter, connection:
            parts = look_at_all(args.files, job)
            reduced = first_that_serves(settings, attempt)
            meter.begin("writing")
            written = _write(args, reduced)
    except NotSeparableError as error:
        data = "\n".join(f"{part.path}:\n{part.description}" for part in parts)
        further_lines = ["The state is as it was."] if args.state else []
        show_clash(args, error, parts[0].source, data, further_lines)
        return 1
    places = zip(reduced.added, reduced.starts, strict=True)
    files = [{"path": it.path, "first_row": start, "rows": it.n_rows} for it, start in places]
    _report(reduced).show(args, written, files=files, repeated=[it.path for it in reduced.repeated])
    has_answer = len(reduced.stream.classes) > 1 and reduced.stream.settings.method == "aggregate"
    return int(has_answer and not reduced.stream.is_proved)


def _refuse_early(args: argparse.Namespace) -> None:
    for flag in flags_that_need_all_rows(args):
        raise InputError(f"{flag} needs one data file, with neither --state nor --scheduler")
    if "" in (args.state, args.scheduler):
        raise InputError("--state and --scheduler must not be empty")
    if args.files.count("-") > (not args.scheduler):
        raise InputError("standard input can be read only once, and not with --scheduler")
    require_distinct([args.output, args.state])
    for path in args.files if args.output else ():
        tables.check_output(path, args.output)
    if args.state:
        require_writable(args.state, args.files)


def _require_for_scheduler(args: argparse.Namespace, settings: Settings) -> None:
    if args.scheduler and not (drops_in_parts(settings) or can_take_passes(settings)):
        raise InputError(
            "--scheduler takes the methods psv and minimal, linear or polynomial, and aggregate, "
            "with one C and without --exact"
        )


def _write(args: argparse.Namespace, reduced: ReducedFiles) -> list[str]:
    """The state comes last, so that a run which fails has added nothing."""
    lines: list[str] = []
    if args.output:
        lines += write_from_files(reduced, args.output, not (args.state or args.scheduler))
    if args.state and reduced.added:
        saved.save(reduced.stream, args.state, reduced.stream.settings.keywords())
        lines.append(f"Wrote the state to {args.state}.")
    return lines


def _report(reduced: ReducedFiles) -> Report:
    stream, notes = reduced.stream, []
    if stream.awaited:
        notes.append(f"Classes still to come, for which rows are held: {describe(stream.awaited)}.")
    elif len(stream.classes) == 1:
        notes.append("Only one class has been seen, so every row that another may need is kept.")
    return Report(stream, "\n".join(_files(reduced)), notes)


def _files(reduced: ReducedFiles) -> list[str]:
    lines = []
    for part, start in zip(reduced.added, reduced.starts, strict=True):
        numbers = f"rows {start:,} to {start + part.n_rows - 1:,}"
        lines += [f"{part.path}: {numbers}.", *part.description.split("\n")]
    repeated = (f"{part.path}: already in the state, so not added." for part in reduced.repeated)
    return [*lines, *repeated]
