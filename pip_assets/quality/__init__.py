"""Validation and quality controls."""
