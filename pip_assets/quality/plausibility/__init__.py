"""Warnings about what passes every check of form and is still likely to be wrong."""
