"""Poverty and inequality figures from arrays. No file or network access."""
