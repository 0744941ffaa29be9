"""Figures on request, diffs, what-if and explanations."""
