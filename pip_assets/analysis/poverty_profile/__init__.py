"""The figures of one survey's poverty profile."""
