"""Proofs on disk. docs/proof-files.md gives the format."""
