"""The columns of the standard table that describe the sample's design."""

from collections.abc import Iterator, Mapping

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from pip_assets.config.dataset import Dataset
from pip_assets.estimates.design_columns import DESIGN_COLUMNS, units_and_strata
from pip_assets.estimates.stated_design import CERTAINTY, DRAWN, FRAME, STATEMENT, StatedDesign
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.crosswalk import require_decoded
from pip_assets.ingest.harmonise.draws import draw_columns
from pip_assets.ingest.harmonise.joins import Joined
from pip_assets.ingest.harmonise.keys import Indices, combined
from pip_assets.ingest.harmonise.replicates import replicate_columns
from pip_assets.ingest.harmonise.sampled import Sampled, numbers_of
from pip_assets.ingest.harmonise.unnamed_design import (
    frame_fault,
    recurring_units,
    unnamed_frame,
    unnamed_replicates,
)
from pip_assets.model.arrays import Array
from pip_assets.model.findings import Finding


def design_columns(dataset: Dataset, joined: Joined) -> dict[str, Array]:
    """psu and strata. One that several columns identify is their values as text, such as `3|12`."""
    columns = {}
    for name, parts in dataset.design.columns.items():
        if name in dataset.columns:
            continue  # It names the same column, and may give codes for missing.
        sources = [joined.column(part, f"design.{name}") for part in parts]
        for source in sources:
            require_decoded(source)
        values = [joined.spread(source) for source in sources]
        columns[name] = combined(values)
    return columns


def about_design(dataset: Dataset, columns: dict[str, Array]) -> Iterator[Finding]:
    for name in dataset.design.columns:
        if count := columns[name].null_count:
            message = f"design.{name} is missing in {count:,} of the rows. Standard errors need it in each."
            yield Finding("warning", "design_missing", message, count=count, key=name)


def sampling_columns(sampled: Sampled, columns: Mapping[str, Array]) -> dict[str, Array]:
    """What standard errors need besides psu and strata. `columns` are the standard table's others.

    What the dataset leaves unstated moves no figure, so it stops nothing here. It is kept with the
    records, and stops whoever asks for standard errors.
    """
    added, stated = draw_columns(sampled, columns), StatedDesign()
    if replicates := sampled.dataset.design.named_replicates:
        own, stated = replicate_columns(sampled, replicates)
        added |= own
    elif sampled.kept.any():
        own, stated = _of_units(sampled, {**columns, **added})
        added |= own
    if stated != StatedDesign():
        added[STATEMENT] = pa.repeat(msgspec.json.encode(stated).decode(), len(sampled.joined))
    return added


def _of_units(sampled: Sampled, columns: Mapping[str, Array]) -> tuple[dict[str, Array], StatedDesign]:
    keys, kept, added = sampled.dataset.design, sampled.kept, dict[str, Array]()
    ids = {name: columns[name] for name in (*DESIGN_COLUMNS, "hhid", "weight") if name in columns}
    stated = StatedDesign(keys.lone_units or StatedDesign().lone_units)
    design = units_and_strata(pa.table(ids).filter(pa.array(kept)), stated)
    named = {key: name for key, name in (("certainty", keys.certainty), ("fpc", keys.frame_column)) if name}
    joined = sampled.look(list(named.values())) if named else sampled.joined
    for key, name in named.items():
        values = numbers_of(joined, joined.column(name, f"design.{key}"))
        if key == "fpc" and (fault := frame_fault(values[kept], design)):
            raise DeliveryError(
                f"design.fpc: {name} {fault}. It should be each stratum's number of units in the frame, or "
                "its sampling fraction. Check design.psu and design.strata too.",
                "bad_design",
            )
        if key == "certainty":
            shares = np.bincount(design.unit_of_row, values[kept] == 1) / np.bincount(design.unit_of_row)
            if not (np.isin(np.nan_to_num(values[kept]), (0, 1)).all() and np.isin(shares, (0, 1)).all()):
                message = f"design.certainty: {name} should be 1 in every row of a certain unit, and else 0."
                raise DeliveryError(message, "bad_design")
        added[FRAME if key == "fpc" else CERTAINTY] = pa.array(values, from_pandas=True)
        design = units_and_strata(pa.table(ids | added).filter(pa.array(kept)), stated)
    # The units that were drawn decide the sampling fraction, and whether one stood alone.
    if "psu" in ids and (FRAME in added or (design.sizes == 1).any()):
        added[DRAWN] = pa.array(_units_drawn(sampled))
        design = units_and_strata(pa.table(ids | added).filter(pa.array(kept)), stated)
        if not design.absent.any():
            del added[DRAWN]
    if pattern := "" if keys.replicates else unnamed_replicates(sampled):
        return added, replace(stated, unnamed_replicates=pattern)  # They would settle the rest.
    frame = "" if keys.fpc else unnamed_frame(sampled, design)
    lone = 0 if keys.lone_units or len(design.stratum_of_unit) < 2 else design.lone_strata
    return added, replace(
        stated, unnamed_fpc=frame, lone_strata=lone, recurring_units=recurring_units(sampled, design)
    )


def _units_drawn(sampled: Sampled) -> Indices:
    """For each row, its stratum's units in the delivery, before any row was filtered or dropped."""
    dataset = sampled.dataset
    strata = dataset.design.strata or dataset.sources_of("strata")

    def key(joined: Joined, names: list[str]) -> Array:
        parts = [joined.spread(joined.column(name, "design")).cast(pa.string()) for name in names]
        return combined([pa.repeat("", len(joined)), *(part.fill_null("") for part in parts)])

    whole = sampled.unfiltered()
    units = pa.table(
        {"stratum": key(whole, strata), "unit": key(whole, dataset.design.psu or dataset.sources_of("psu"))}
    )
    counts = units.filter(pc.field("unit") != "|").group_by("stratum").aggregate([("unit", "count_distinct")])
    places = pc.index_in(key(sampled.joined, strata), counts["stratum"].combine_chunks())
    return np.asarray(np.nan_to_num(counts["unit_count_distinct"].take(places).to_numpy()), np.int64)
