"""Checks of reductions whose rows are never all in memory."""
