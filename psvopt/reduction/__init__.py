"""Methods that shrink a training set."""
