"""Solvers side by side, judged by proved answers. docs/comparing-solvers.md has the details."""
