"""Decides which nodes are out of date, and why."""
