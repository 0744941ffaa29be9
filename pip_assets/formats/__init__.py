"""Reading and writing Stata, Parquet and other tables."""
