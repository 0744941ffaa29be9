"""Questions for a survey's provider: kept in a CSV, sent in a workbook, and answered there."""

from pip_assets.ingest.questions.records import open_blockers, read_questions

__all__ = ["open_blockers", "read_questions"]
