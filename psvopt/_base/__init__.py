"""What any numeric program needs."""
