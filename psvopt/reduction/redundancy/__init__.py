"""Removing the constraints of a problem that its others imply."""
