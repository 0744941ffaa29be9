"""Ids, findings, outcomes, errors and the values that packages hand to one another."""
