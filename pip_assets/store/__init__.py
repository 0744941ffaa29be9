"""Immutable artifacts, the manifest that says which are current, and the writer's lease."""
