"""The check of (18) for many rows at once. docs/reduction.md explains each kind of proof."""
