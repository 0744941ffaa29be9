"""Checks a survey file against the rules of its module."""
