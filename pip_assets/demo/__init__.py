"""The synthetic example workspace."""
