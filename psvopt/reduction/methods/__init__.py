"""One file for each method. Each has `choose(task)`, which returns a `Choice`."""
