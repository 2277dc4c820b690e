"""Reducing data that comes in parts: chunks in turn, or partitions side by side."""
