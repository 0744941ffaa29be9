"""Household surveys to comparable welfare in PPP dollars."""
