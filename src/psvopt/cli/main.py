"""The `psvopt` command: its subcommands, and what becomes of an error.

Each subcommand is a module with `add_arguments(parser)` and `run(args)`. It imports what it needs
inside `run`, so that ``--help`` loads no solver.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import psvopt
from psvopt.errors import InputError, UnprovedError

_COMMANDS = (
    "reduce",
    "check",
    "solve",
    "export",
    "compare",
    "compare-methods",
    "backends",
)  # fmt: skip
_EXIT_STATUS = "Exit status: 0 for a proved answer, 1 for none, 2 for bad input."


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of a label
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status: int = args.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        # The reader has gone, and Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        return _fail(str(error), 2)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except MemoryError:
        return _fail("the input needs more memory than this process can have", 2)
    except UnprovedError as error:
        return _fail(str(error), 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="psvopt",
        description="LPs and convex QPs with checked proofs, and smaller SVM training sets.",
        epilog=_EXIT_STATUS,
    )
    parser.add_argument("--version", action="version", version=f"psvopt {psvopt.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in _COMMANDS:
        module = import_module(f"psvopt.cli.{name.replace('-', '_')}")
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, epilog=_EXIT_STATUS
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _fail(message: str, status: int) -> int:
    print(f"psvopt: {message}", file=sys.stderr)
    return status


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"psvopt: warning: {message}", file=sys.stderr)
