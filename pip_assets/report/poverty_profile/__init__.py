"""A survey's poverty profile, as a workbook and as an offline HTML page."""
