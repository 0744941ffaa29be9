"""Declared versions of the readers and writers, so that tuning them rebuilds nothing.

Golden tests hold each number: raise it when, and only when, the results change.
"""

# The table that a Stata file reads to.
READER_VERSION: int = 1
# The meaning of a stored Parquet file, and the content hash of a table.
WRITER_VERSION: int = 1
