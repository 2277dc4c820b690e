"""Solvers side by side, each judged by its own answer. See docs/comparing-solvers.md."""
