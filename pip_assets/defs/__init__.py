"""Dagster's view of a workspace. Nothing outside this package and definitions.py imports Dagster."""
