"""`psvopt reduce` with one data file."""

import argparse
from dataclasses import replace
from functools import partial

import numpy as np

from psvopt._base.files.outputs import require_distinct, require_writable
from psvopt.cli.data_options import selection_from
from psvopt.cli.progress import showing_progress
from psvopt.cli.proof_files import write_file_proof
from psvopt.cli.reduce_report import Report, show_clash
from psvopt.cli.streams.large import DataFile
from psvopt.cli.streams.writing import write_from_file
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.formats.tables import Table
from psvopt.formats.tables.reading import open_table
from psvopt.reduction import forecast
from psvopt.reduction.in_memory import reduce_in_memory
from psvopt.reduction.methods.auto import first_that_serves
from psvopt.reduction.names import PROVED_METHODS, RATIONAL_METHODS
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import monomials_for
from psvopt.reduction.streams.rows import kept_by
from psvopt.reduction.streams.stream import Stream


def flags_that_need_all_rows(args: argparse.Namespace) -> list[str]:
    return [f"--{flag}" for flag in ("proof", "explain", "plot") if getattr(args, flag)]


def run(args: argparse.Namespace, settings: Settings) -> int:
    _refuse_early(args)
    try:
        with showing_progress("reading") as meter:
            file = DataFile(open_table(args.files[0], selection_from(args)), meter)
            reduction, stream = first_that_serves(settings, partial(_reduce, args, file))
            reasons = [_explanation(file.whole, reduction, row) for row in args.explain]
            meter.begin("writing")
            written = _write(args, file, reduction, stream)
    except NotSeparableError as error:
        data, count = file.described()  # a fault further on in the file matters more than a clash
        written = [_plot_clash(args.plot, file.whole, error)] if args.plot else []
        show_clash(args, error, file.source, data, written, rows=count)
        return 1
    Report(stream, file.described()[0]).show(args, [*reasons, *written], explanations=reasons)
    return 0


def _reduce(
    args: argparse.Namespace, file: DataFile, settings: Settings
) -> tuple[Reduction, Stream]:
    """The stream, and a clash, number the rows as the file does."""
    if args.output and settings.method == "aggregate":
        tables.require_room_for_weights(file.source, args.output)
    if settings.method in PROVED_METHODS:  # the hard margin knows no class weights
        settings = replace(settings, class_weight=None)
    if flags_that_need_all_rows(args) or not file.takes_chunks(settings):
        reduction, numbers = _reduce_whole(args, file, settings), file.whole.rows
    elif settings.method == "aggregate":
        return file.aggregated(settings)
    else:
        reduction, rows = file.candidates(settings)
        numbers = rows.numbers
    kept, undecided = kept_by(reduction, numbers), numbers[reduction.undecided]
    return reduction, Stream.of_kept(reduction, kept, undecided, settings, file.described()[1])


def _reduce_whole(args: argparse.Namespace, file: DataFile, settings: Settings) -> Reduction:
    table = file.whole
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
    forecast.warn_if_most_stay(table.X, table.y, len(table.X), settings)
    file.meter.begin("reducing")
    try:
        with forecast.silenced():  # the report has the other warnings as its notes
            settings = replace(settings, progress=file.meter)
            return reduce_in_memory(table.X, table.y, settings, table.weights)
    except NotSeparableError as error:
        raise error._renumbered(table.rows) from None


def _refuse_early(args: argparse.Namespace) -> None:
    if args.proof and args.method not in RATIONAL_METHODS:
        raise InputError(
            f"the method {args.method} has no proof file; these do: {', '.join(RATIONAL_METHODS)}"
        )
    if args.proof and args.kernel not in (None, "linear", "poly"):
        raise InputError(f"--proof needs the linear or the poly kernel, not {args.kernel}")
    require_distinct([args.output, args.proof, args.plot])
    if args.output:
        tables.check_output(args.files[0], args.output)
    if args.proof:
        require_writable(args.proof, args.files)
    if args.plot is not None:
        from psvopt.interfaces.plots.figures import format_of  # it imports matplotlib

        format_of(args.plot)
        require_writable(args.plot, args.files)


def _explanation(table: Table, reduction: Reduction, row: int) -> str:
    return str(reduction.explain(table.position_of(row)).renumbered(table.rows))


def _write(
    args: argparse.Namespace, file: DataFile, reduction: Reduction, stream: Stream
) -> list[str]:
    lines = []
    if args.proof:
        write_file_proof(reduction, selection_from(args), args.proof)
        lines.append(f"Wrote the proof to {args.proof}.")
    if args.output:
        lines += write_from_file(file.source, stream, args.output)
    if args.plot:
        lines.append(_plot(args.plot, file.whole, reduction))
    return lines


def _plot_clash(path: str, table: Table, error: NotSeparableError) -> str:
    return _plot(path, table, error._restated(rows=np.searchsorted(table.rows, error.rows)))


def _plot(path: str, table: Table, outcome: Reduction | NotSeparableError) -> str:
    from psvopt.interfaces.plots.plot import plot_table  # it imports matplotlib

    plot_table(outcome, table, path)
    return f"Wrote the picture to {path}."
