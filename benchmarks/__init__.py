"""A package, so that a dependency's stray `benchmarks` cannot hide it from the tests."""
