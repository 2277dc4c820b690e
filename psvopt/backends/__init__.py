"""Solvers behind one interface. docs/backends.md shows how to add one."""

from psvopt.backends.configurable import Configurable
from psvopt.backends.interface import Backend, Claim, Claims, Outcome, Session
from psvopt.backends.registry import Availability, get_backend, list_backends

__all__ = [
    "Availability",
    "Backend",
    "Claim",
    "Claims",
    "Configurable",
    "Outcome",
    "Session",
    "get_backend",
    "list_backends",
]
