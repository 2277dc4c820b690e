"""Pictures of reductions, and of rows that clash."""
