"""Warnings about data that passes validation but is probably wrong."""
