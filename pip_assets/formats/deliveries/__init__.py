"""Readers of the files that providers deliver. Callers use `read.py`."""
