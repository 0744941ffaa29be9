"""Compares two snapshots, and splits each change among its causes."""
