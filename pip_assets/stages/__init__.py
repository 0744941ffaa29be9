"""The survey rules: tables in, tables and findings out. No file or network access."""
