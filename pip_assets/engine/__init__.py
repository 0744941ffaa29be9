"""Fingerprints, planning, and executing a plan on a worker pool."""
