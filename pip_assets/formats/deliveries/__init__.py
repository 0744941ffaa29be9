"""Readers of the files that providers deliver. `read.py` is the way in."""
