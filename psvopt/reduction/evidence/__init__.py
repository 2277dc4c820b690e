"""What the methods can say for their choices."""
