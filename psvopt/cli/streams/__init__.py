"""Reducing data files that are large, many, or added day by day."""
