"""Decisions to use, admit or withhold a survey."""
