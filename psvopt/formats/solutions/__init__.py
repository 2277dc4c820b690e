"""Solution files, as other solvers and their users write them. Nothing in one is believed."""
