"""Reading Stata files."""
