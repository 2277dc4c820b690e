"""The package's own primal simplex. docs/simplex.md explains the method."""
