"""Checks that the draws of an imputed dataset are copies of one sample."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from pip_assets.estimates.design_columns import ALIKE_DRAWS, codes_of
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.sampled import Sampled
from pip_assets.model.arrays import Array


def draw_columns(sampled: Sampled, columns: Mapping[str, Array]) -> dict[str, Array]:
    """An `hhid` if there is none, since a household must count once however many draws there are."""
    if "imputation_id" not in columns:
        return {}
    draw = codes_of(pa.chunked_array([columns["imputation_id"]]))
    if count := int(np.count_nonzero((draw < 0) & sampled.kept)):
        raise _error(f"is missing in {count:,} of the rows. Give every row its draw")
    is_known = (draw >= 0) & ~np.isnan(sampled.amounts.welfare) & (sampled.amounts.weight > 0)
    rows = np.bincount(draw[is_known], minlength=1)
    has_original = bool(np.any(columns["imputation_id"].to_numpy(False)[is_known] == 0))
    if rows[rows > 0].min(initial=rows.max()) < (1 if has_original else ALIKE_DRAWS) * rows.max():
        raise _error(
            f"gives draws of {rows[rows > 0].min():,} to {rows.max():,} rows with welfare, and each should "
            "be the whole sample. If draw 0 is the data before imputation, leave it out with `keep_rows`"
        )
    if "hhid" not in columns:
        order = np.argsort(draw, kind="stable")
        places = np.empty(len(draw), np.int64)
        places[order] = np.arange(len(draw)) - np.searchsorted(draw[order], draw[order])
        return {"hhid": pa.array(places + 1)}
    households = codes_of(pa.chunked_array([columns["hhid"]]))[is_known]
    in_first = np.unique(households[draw[is_known] == rows.argmax()])
    if len(in_first) < ALIKE_DRAWS * len(np.unique(households)):
        raise _error("gives draws with different households. Name as hhid an id that is the same in each")
    return {}


def _error(cause: str) -> DeliveryError:
    return DeliveryError(f"columns.imputation_id {cause}.", "bad_draws")
