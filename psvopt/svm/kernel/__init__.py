"""The soft margin with a kernel, by its dual."""
