"""Certificates and their checks. Nothing here imports a solver."""
