"""Exploring a delivery: a profile of its columns that discloses no household's record."""
