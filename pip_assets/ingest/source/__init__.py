"""Datasets as a source of surveys for `run`."""
