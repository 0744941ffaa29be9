"""Exploring a delivery: a codebook of its columns that discloses no household's record."""
