"""``psvopt backends``."""

import argparse
import json
from dataclasses import asdict

from psvopt.backends import list_backends


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the list as JSON")


def run(args: argparse.Namespace) -> int:
    backends = list_backends()
    if args.json:
        print(json.dumps([asdict(backend) for backend in backends]))
        return 0
    width = max(len(backend.name) for backend in backends)
    for backend in backends:
        kinds = "LP" + ", QP" * backend.solves_qps + ", MILP" * backend.solves_integers
        state = (
            f"unavailable: {backend.reason}" if backend.reason else f"{kinds:14}{backend.version}"
        )
        print(f"{backend.name:{width}}  {state}")
    return 0
