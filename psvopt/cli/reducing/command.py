"""`psvopt reduce`, from its files to its report."""

from argparse import Namespace
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from psvopt._base.files.outputs import require_outputs
from psvopt._base.progress import Meter, showing_progress
from psvopt.cli.data_options import given_in, selection_from
from psvopt.cli.reducing import report, writing
from psvopt.cli.reducing.features import absent_classes, common_names, require_unlike, widened
from psvopt.cli.reducing.files import File, Files, connected, open_parts
from psvopt.data.chunks import Rows, all_classes
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.formats.proof_files import write_document
from psvopt.formats.tables import Table
from psvopt.interfaces.plots.plot import format_of, plot_table
from psvopt.reduction import forecast
from psvopt.reduction.methods.auto import first_that_serves
from psvopt.reduction.names import PROVED_METHODS, RATIONAL_METHODS
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import monomials_for
from psvopt.reduction.streams import saved
from psvopt.reduction.streams.driver import reduce_source, reduce_whole, require_parts
from psvopt.reduction.streams.stream import Stream, for_stream, require_streamable


def run(args: Namespace, settings: Settings) -> int:
    _refuse_early(args)
    if not args.state:
        return _run(args, settings, None)
    with saved.locked(args.state):
        earlier = saved.load(args.state)[0] if Path(args.state).exists() else None
        settings = for_stream(settings, earlier)
        require_streamable(settings)
        if args.weight is not None and settings.method != "aggregate":
            raise InputError("--state takes --weight only for the method aggregate")
        return _run(args, settings, earlier)


def _run(args: Namespace, settings: Settings, earlier: Stream | None) -> int:
    if args.scheduler and settings.method != "auto":  # before connecting
        require_parts(settings, "--scheduler", "leave it out")
    connection = connected(args.scheduler) if args.scheduler else nullcontext()
    try:
        with showing_progress("reading") as meter, connection:
            opened, files = _open(args, earlier, meter)
            attempt = partial(_reduce, args, files, earlier)
            stream, whole = first_that_serves(settings, attempt)
            reasons = [_explanation(files.tables[0], whole, row) for row in args.explain]
            meter.begin("writing")
            written = _write(args, files, stream, whole, opened[0].features.label)
    except NotSeparableError as error:
        lines = ["The state is as it was."] if args.state else []
        if args.plot:
            rows = np.searchsorted(files.tables[0].rows, error.rows)
            lines.append(_plot(args.plot, files.tables[0], error._restated(rows=rows)))
        report.show_clash(args, error, opened, lines)
        return 1
    repeated = [file.path for file in opened if file not in files.files]
    report.show(args, stream, files, repeated, reasons, written)
    has_answer = len(stream.classes) > 1 and stream.settings.method == "aggregate"
    return int(has_answer and not stream.is_proved)


def _open(args: Namespace, earlier: Stream | None, meter: Meter) -> tuple[list[File], Files]:
    """All the files, and as a source those that the state does not have yet."""
    selection, on_dask = selection_from(args), bool(args.scheduler)
    if report.is_lone(args):
        opened = [File.open(args.files[0], selection)]
    else:
        opened = open_parts(args.files, selection, bool(args.state), on_dask)
    named = {file.path: file.features.names for file in opened}
    if earlier and earlier.features:
        named = {"the state": earlier.features, **named}
    names, first = common_names(named, opened[0].features), earlier.n_rows if earlier else 0
    added = [file for file in opened if not earlier or file.fingerprint not in earlier.files]
    return opened, Files(added, names, first, on_dask, meter)


def _reduce(
    args: Namespace, files: Files, earlier: Stream | None, settings: Settings
) -> tuple[Stream, Reduction | None]:
    """The rows as the files number them and, if all were read at once, their reduction."""
    if args.scheduler:
        require_parts(settings, "--scheduler", "leave it out")
    for source in (file.source for file in files.files[:1] if file.source):
        if args.output and settings.method == "aggregate":
            tables.require_room_for_weights(source, args.output)
    if settings.method in PROVED_METHODS:  # the hard margin knows no class weights
        settings = replace(settings, class_weight=None)
        if not earlier and forecast.is_wide(files.n_chosen or 1, len(files.names)):
            for chunk in files.head():
                forecast.warn_if_most_stay(chunk.X, chunk.y, files.n_chosen, settings)
    declared = () if report.is_lone(args) else _declared(args, files, earlier)
    if args.state:
        empty = Stream.of_rows(Rows.empty(len(files.names)), settings, files.names)
        later = replace(
            empty,
            n_rows=files.end - files.first,
            declared=declared,
            files=tuple(file.fingerprint for file in files.files),
        )
        return (widened(earlier, files.names) if earlier else empty).reading(files, later), None
    metered = replace(settings, progress=files.meter)
    if _flags_that_need_all_rows(args):
        _require_fit_for_flags(args, files.tables[0], settings)
        found = reduce_whole(files.whole(), metered)
    else:
        found = reduce_source(files, metered)
    return Stream.of_outcome(found, settings, files.names), found.last


def _declared(args: Namespace, files: Files, earlier: Stream | None) -> tuple[object, ...]:
    """All classes, if ``--classes`` names one that is still to come."""
    selection = selection_from(args)
    seen = all_classes([earlier.classes if earlier else (), *(it.classes for it in files.files)])
    if not selection.labels_as_is:
        require_unlike(seen)
    absent = absent_classes(selection.classes or (), seen)
    if absent and not args.state:
        raise InputError(f"--classes {absent[0]}: no file has such a class")
    return absent and (*seen, *absent)


def _flags_that_need_all_rows(args: Namespace) -> list[str]:
    return [f"--{flag}" for flag in ("proof", "explain", "plot") if getattr(args, flag)]


def _refuse_early(args: Namespace) -> None:
    for flag in () if report.is_lone(args) else _flags_that_need_all_rows(args):
        raise InputError(f"{flag} needs one data file, with neither --state nor --scheduler")
    if "" in (args.state, args.scheduler):
        raise InputError("--state and --scheduler must not be empty")
    if args.files.count("-") > (not args.scheduler):
        raise InputError("standard input can be read only once, and not with --scheduler")
    if args.proof and args.method not in RATIONAL_METHODS:
        raise InputError(
            f"the method {args.method} has no proof file; these do: {', '.join(RATIONAL_METHODS)}"
        )
    if args.proof and args.kernel not in (None, "linear", "poly"):
        raise InputError(f"--proof needs the linear or the poly kernel, not {args.kernel}")
    require_outputs([args.output, args.proof, args.plot, args.state], args.files)
    for path in args.files if args.output else ():
        tables.check_output(path, args.output)
    if args.plot is not None:
        format_of(args.plot)


def _require_fit_for_flags(args: Namespace, table: Table, settings: Settings) -> None:
    for row in args.explain:
        table.position_of(row)
    is_poly_proof = args.proof and args.kernel == "poly"
    if is_poly_proof and monomials_for(settings.unfitted_kernel(), table.X) is None:
        raise InputError(
            "--proof needs the poly kernel's monomials: use a lower degree, from 1, "
            "and a coef0 from 0"
        )
    has_zeros = table.weights is not None and not table.weights.all()
    if args.proof and has_zeros and settings.method in PROVED_METHODS:
        raise InputError(
            f"the proof file of {settings.method} cannot leave out the rows of zero weight: "
            "remove them from the file, or use --method aggregate"
        )


def _explanation(table: Table, reduction: Reduction | None, row: int) -> str:
    assert reduction is not None
    return str(reduction.explain(table.position_of(row)).renumbered(table.rows))


def _write(
    args: Namespace, files: Files, stream: Stream, whole: Reduction | None, label: str | None
) -> list[str]:
    """The state comes last, so that a run which fails has added nothing."""
    lines = []
    if args.proof and whole:
        flags = given_in(selection_from(args))  # which rows and columns were read, and how
        write_document({"selection": flags, **whole._proof_contents()}, args.proof)
        lines.append(f"Wrote the proof to {args.proof}.")
    if args.output:
        at_hand = None if args.state or args.scheduler else files
        lines += writing.write_kept(stream, at_hand, label, args.output)
    if args.plot and whole:
        lines.append(_plot(args.plot, files.tables[0], whole))
    if args.state and files.files:
        saved.save(stream, args.state, stream.settings.keywords())
        lines.append(f"Wrote the state to {args.state}.")
    return lines


def _plot(path: str, table: Table, outcome: Reduction | NotSeparableError) -> str:
    plot_table(outcome, table, path)
    return f"Wrote the picture to {path}."
