"""Reads a current output back from the store."""

import pyarrow as pa

from pip_assets.engine.current import Output
from pip_assets.formats.parquet import from_parquet
from pip_assets.store.store import Store


def side_by_side(store: Store, output: Output) -> pa.Table:
    """The deflated columns, then the clean ones. `weight` is the deflated one, perhaps re-weighted."""
    assert output.deflate is not None
    table = from_parquet(store.artifacts.read(output.deflate.artifact))
    further = [name for name in output.clean.facts.columns if name not in table.column_names]
    clean = from_parquet(store.artifacts.read(output.clean.artifact), further)
    for name in further:
        table = table.append_column(name, clean[name])
    return table
