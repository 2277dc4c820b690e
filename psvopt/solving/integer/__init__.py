"""Integer problems: a backend finds a point, and branch and cut proves how good it is."""
