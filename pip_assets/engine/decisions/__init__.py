"""Decisions about single surveys: which version is used, and what is admitted or withheld."""
