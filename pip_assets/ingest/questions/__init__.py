"""Questions for a survey's provider: kept in a CSV, sent in a workbook, and answered there."""
