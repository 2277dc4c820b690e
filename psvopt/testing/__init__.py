"""The conformance suite for backends. docs/backends.md shows how to run it."""

from psvopt.testing.suite import CHECKS, check_backend

__all__ = ["CHECKS", "check_backend"]
