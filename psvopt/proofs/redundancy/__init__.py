"""The proof that constraints are redundant, or needed. docs/redundancy.md explains it."""
