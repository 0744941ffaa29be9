"""Reads and writes the store's Parquet files."""

from pip_assets.formats.parquet.read import from_parquet, open_parquet
from pip_assets.formats.parquet.write import to_parquet, write_parquet

__all__ = ["from_parquet", "open_parquet", "to_parquet", "write_parquet"]
