"""Validating a dataset, and turning what is wrong into questions."""
