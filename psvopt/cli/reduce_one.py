"""`psvopt reduce` with one data file."""

import argparse
from contextlib import nullcontext
from dataclasses import replace

from psvopt._base.files.outputs import require_distinct, require_writable
from psvopt.cli.data_options import selection_from
from psvopt.cli.method_options import kernel_shape_from
from psvopt.cli.progress import Meter, showing_progress
from psvopt.cli.reduce_report import Report, show_clash
from psvopt.cli.streams.large import read_candidates
from psvopt.data.kernels import Kernel
from psvopt.errors import InputError
from psvopt.formats import tables
from psvopt.formats.tables import Table
from psvopt.reduction import forecast
from psvopt.reduction.in_memory import reduce_in_memory
from psvopt.reduction.names import PROVED_METHODS
from psvopt.reduction.result import Reduction
from psvopt.reduction.separability import NotSeparableError
from psvopt.reduction.settings import Settings
from psvopt.reduction.spaces import monomials_for


def flags_that_need_all_rows(args: argparse.Namespace) -> list[str]:
    return [f"--{flag}" for flag in ("proof", "explain", "plot") if getattr(args, flag)]


def run(args: argparse.Namespace, settings: Settings) -> int:
    _refuse_early(args)
    try:
        with showing_progress("reading") as meter:
            table, count = _read(args, settings, meter)
            explained = [table.position_of(row) for row in args.explain]
            _refuse_unwritable(args, table)
            meter.begin("reducing")
            reduction = _reduce(args, settings, table, meter)
            reasons = [str(reduction.explain(i).renumbered(table.rows)) for i in explained]
            meter.begin("writing")
            written = _write(args, table, reduction)
    except NotSeparableError as error:
        written = [_plot(args.plot, table, error)] if args.plot else []
        show_clash(args, error._renumbered(table.rows), table.describe(), written, rows=count)
        return 1
    _report(table, count, reduction).show(args, [*reasons, *written], explanations=reasons)
    return 0


def _read(args: argparse.Namespace, settings: Settings, meter: Meter) -> tuple[Table, int]:
    """The rows to reduce, which for a large file are only its candidates, and the count of all."""

    if not flags_that_need_all_rows(args):
        return read_candidates(args.files[0], selection_from(args), settings, meter)
    table = tables.read_table(args.files[0], selection_from(args))
    return table, len(table.X)


def _reduce(args: argparse.Namespace, settings: Settings, table: Table, meter: Meter) -> Reduction:

    # Candidates are nearly all kept, and the forecast for their file was made as it was read.
    with nullcontext() if flags_that_need_all_rows(args) else forecast.silenced():
        return reduce_in_memory(table.X, table.y, replace(settings, progress=meter))


def _refuse_early(args: argparse.Namespace) -> None:

    if args.proof and args.method not in PROVED_METHODS:
        raise InputError(
            f"the method {args.method} has no proof file; these do: {', '.join(PROVED_METHODS)}"
        )
    if args.proof and args.kernel not in (None, "linear", "poly"):
        raise InputError(f"--proof needs the linear or the poly kernel, not {args.kernel}")
    require_distinct([args.output, args.proof, args.plot])
    if args.output:
        tables.check_output(args.files[0], args.output)
    if args.proof:
        require_writable(args.proof, args.files)
    if args.plot is not None:
        from psvopt.interfaces.plots.figures import format_of

        format_of(args.plot)
        require_writable(args.plot, args.files)


def _refuse_unwritable(args: argparse.Namespace, table: Table) -> None:
    """What can be known only once the data is read."""

    if not args.proof or args.kernel != "poly":
        return
    if monomials_for(Kernel("poly", **kernel_shape_from(args)), table.X) is None:
        raise InputError(
            "--proof needs the poly kernel's monomials: use a lower degree, from 1, "
            "and a coef0 from 0"
        )


def _write(args: argparse.Namespace, table: Table, reduction: Reduction) -> list[str]:
    lines = []
    if args.proof:
        from psvopt.cli.proof_files import write_file_proof

        write_file_proof(reduction, selection_from(args), args.proof)
        lines.append(f"Wrote the proof to {args.proof}.")
    if args.output:
        rows, first = table.rows[reduction.indices], len(reduction.indices)
        extra = (reduction.X[first:], reduction.y[first:]) if reduction.n_synthetic else None
        remark = tables.write_rows(table.source, rows, args.output, extra)
        lines += filter(None, [f"Wrote the kept rows to {args.output}.", remark])
    if args.plot:
        lines.append(_plot(args.plot, table, reduction))
    return lines


def _plot(path: str, table: Table, outcome: Reduction | NotSeparableError) -> str:
    from psvopt.interfaces.plots.plot import plot_table

    plot_table(outcome, table, path)
    return f"Wrote the picture to {path}."


def _report(table: Table, count: int, reduction: Reduction) -> Report:
    return Report(
        data=table.describe(),
        method=reduction.method,
        n_rows=count,
        indices=table.rows[reduction.indices].tolist(),
        n_synthetic=reduction.n_synthetic,
        undecided=table.rows[reduction.undecided].tolist(),
        lossless=reduction.lossless,
        notes=reduction.notes,
    )
