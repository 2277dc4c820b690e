"""The package's own primal simplex, compiled with Numba. docs/simplex.md explains the method."""
