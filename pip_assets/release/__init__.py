"""Frozen releases: writing one, reading one back, the consumer contract, and promotion."""
