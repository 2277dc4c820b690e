"""The `psvopt` command: its subcommands, and what becomes of an error.

Each subcommand is a module with `add_arguments(parser)` and `run(args)`. Only the one that is named
is imported, so ``psvopt --help`` is quick and ``psvopt check`` loads no solver.
"""

import argparse
import io
import os
import re
import sys
import warnings
from collections.abc import Collection, Iterator, Sequence
from importlib import import_module
from itertools import zip_longest
from typing import Any

import psvopt
from psvopt.errors import InputError, UnprovedError

_COMMANDS = {
    "reduce": "Keep just the rows of a data file that an SVM needs.",
    "train": "Train an SVM on a data file, check its optimum, and save the model.",
    "predict": "Predict the rows of a data file with a saved model.",
    "check": "Check a proof file or a trained model against its input, with no solver.",
    "solve": "Solve an MPS, QPS or LP file, and check the proof of the answer.",
    "audit": "Say whether another solver's answer is feasible and optimal.",
    "convert": "Write a model file in another format: MPS or LP.",
    "export": "Write one of the SVM formulations of a data file as MPS or LP.",
    "compare": "Compare solvers on model files, or on the LPs (18) of a data file.",
    "compare-methods": "Compare the methods on a data file: rows kept, test error and time.",
    "backends": "List the backends, each with its version or the reason why it is unavailable.",
}
_EXIT_STATUS = "Exit status: 0 for a proved answer, 1 for none, 2 for bad input."
_WEIGHT = re.compile(r"(?!--|-[A-Za-z]=).+=[-+]?[\d.]+([eE][-+]?\d+)?")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of a label
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if argv is None else argv
    args = _parser(words[:1]).parse_args(_with_flag_for_each_weight(words))
    args.words = list(words)  # so that a message can give the command to run instead
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status = int(args.run(args))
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


def _with_flag_for_each_weight(words: Sequence[str]) -> Iterator[str]:
    """As a list of values, ``-1=5`` would pass for a flag, and the data file for a weight."""
    is_listing = False
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        if is_listing and _WEIGHT.fullmatch(word):
            yield f"--class-weight={word}"
        elif not ((is_listing := word == "--class-weight") and _WEIGHT.fullmatch(following)):
            yield word


def _parser(loaded: Collection[str] = _COMMANDS) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="psvopt",
        description="LPs and convex QPs with checked proofs, and smaller SVM training sets.",
        epilog=_EXIT_STATUS,
    )
    parser.add_argument("--version", action="version", version=f"psvopt {psvopt.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, epilog=_EXIT_STATUS)
        if name in loaded:
            module = import_module(f"{__package__}.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(command=name, run=module.run)
    return parser


def _fail(message: str, status: int) -> int:
    print(f"psvopt: {message}", file=sys.stderr)
    return status


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"psvopt: warning: {message}", file=sys.stderr)
