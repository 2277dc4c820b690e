"""`psvopt reduce` with many files, with ``--state``, or with ``--scheduler``."""

import argparse
from contextlib import nullcontext
from pathlib import Path

from psvopt._base.files.outputs import require_distinct, require_writable
from psvopt.cli.data_options import selection_from
from psvopt.cli.progress import showing_progress
from psvopt.cli.reduce_one import flags_that_need_all_rows
from psvopt.cli.reduce_report import Report, show_clash
from psvopt.cli.streams.many import Job, ReducedFiles, look_at_all, reduce_files
from psvopt.cli.streams.writing import write_kept
from psvopt.data.samples import describe
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.reduction.streams import cluster, saved
from psvopt.reduction.streams.candidates import drops_in_parts
from psvopt.reduction.streams.stream import require_streamable


def run(args: argparse.Namespace, settings: Settings) -> int:

    job = Job(selection_from(args), settings, bool(args.state), bool(args.scheduler))
    _refuse_early(args, job.settings)
    with saved.locked(args.state) if args.state else nullcontext():
        return _reduce(args, job)


def _reduce(args: argparse.Namespace, job: Job) -> int:
    earlier = saved.load(args.state)[0] if args.state and Path(args.state).exists() else None
    connection = cluster.connected(args.scheduler) if args.scheduler else nullcontext()
    try:
        with showing_progress("reducing") as meter, connection:
            parts = look_at_all(args.files, job)
            reduced = reduce_files(parts, job, earlier)
            meter.begin("writing")
            written = _write(args, reduced)
    except NotSeparableError as error:
        data = "\n".join(f"{part.path}:\n{part.description}" for part in parts)
        show_clash(args, error, data, ["The state is as it was."] if args.state else [])
        return 1
    places = zip(reduced.added, reduced.starts, strict=True)
    files = [{"path": it.path, "first_row": start, "rows": it.n_rows} for it, start in places]
    _report(reduced).show(args, written, files=files, repeated=[it.path for it in reduced.repeated])
    return 0


def _refuse_early(args: argparse.Namespace, settings: Settings) -> None:

    for flag in flags_that_need_all_rows(args):
        raise InputError(f"{flag} needs one data file, with neither --state nor --scheduler")
    if "" in (args.state, args.scheduler):
        raise InputError("--state and --scheduler must not be empty")
    if args.files.count("-") > (not args.scheduler):
        raise InputError("standard input can be read only once, and not with --scheduler")
    if args.scheduler and not drops_in_parts(settings):
        raise InputError("--scheduler takes the methods psv and minimal, linear or polynomial")
    require_distinct([args.output, args.state])
    for path in args.files if args.output else ():
        tables.check_output(path, args.output)
    if args.state:
        require_streamable(settings)
        require_writable(args.state, args.files)


def _write(args: argparse.Namespace, reduced: ReducedFiles) -> list[str]:
    """The state comes last, so that a run which fails has added nothing."""

    lines: list[str] = []
    if args.output:
        are_at_hand = not (args.state or args.scheduler)
        remarks = write_kept(reduced, args.output, are_at_hand)
        lines += [f"Wrote the kept rows to {args.output}.", *remarks]
    if args.state and reduced.added:
        saved.save(reduced.stream, args.state, reduced.stream.settings.keywords())
        lines.append(f"Wrote the state to {args.state}.")
    return lines


def _report(reduced: ReducedFiles) -> Report:

    stream = reduced.stream
    notes = list(stream.notes)
    if stream.awaited:
        notes.append(f"Classes still to come, for which rows are held: {describe(stream.awaited)}.")
    elif len(stream.classes) == 1:
        notes.append("Only one class has been seen, so every row that another may need is kept.")
    return Report(
        data="\n".join(_files(reduced)),
        method=stream.settings.method,
        n_rows=stream.n_rows - stream.n_left_out,
        indices=stream.indices.tolist(),
        n_synthetic=len(stream.kept) - len(stream.indices),
        undecided=stream.undecided.tolist(),
        lossless=stream.lossless,
        notes=notes,
    )


def _files(reduced: ReducedFiles) -> list[str]:
    lines = []
    for part, start in zip(reduced.added, reduced.starts, strict=True):
        numbers = f"rows {start:,} to {start + part.n_rows - 1:,}"
        lines += [f"{part.path}: {numbers}.", *part.description.split("\n")]
    repeated = (f"{part.path}: already in the state, so not added." for part in reduced.repeated)
    return [*lines, *repeated]
