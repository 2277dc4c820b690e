"""Exact certificates, rebuilt in rationals from where a float solver ended."""
