"""Bringing in a survey that is not in GMD form."""
