"""A training set: rows, classes, weights and kernels."""
