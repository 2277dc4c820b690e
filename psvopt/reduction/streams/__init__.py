"""Reducing data that comes in pieces: chunks in turn, or partitions side by side."""
