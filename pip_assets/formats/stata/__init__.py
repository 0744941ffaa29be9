"""Reading and writing Stata files."""
