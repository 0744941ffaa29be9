"""A whole plan or run: the checks before it, the work, and what it leaves on record."""
