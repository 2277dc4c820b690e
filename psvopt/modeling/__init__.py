"""Models stated in blocks, and the frozen problems that they build."""
