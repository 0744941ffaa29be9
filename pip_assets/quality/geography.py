"""Summarises the location columns of a survey file: countries, areas, regions and coordinates."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from pip_assets.model.arrays import ChunkedArray
from pip_assets.model.columns import AnyTable, decoded, is_coded, whole
from pip_assets.model.geography import Geography
from pip_assets.stages.codes import read_codes
from pip_assets.stages.numbers import MISSING, plain, read_numbers

_COUNTRY = ("countrycode", "country_code", "code")
_AREA = ("urban", "area")
_UNITS = ("subnatid", "subnatid1", "subnatid2")
_LATITUDE = ("latitude", "lat", "gps_lat", "gps_latitude")
_LONGITUDE = ("longitude", "lon", "long", "lng", "gps_lon", "gps_long", "gps_longitude")
_AREAS = {0: "rural", 1: "urban"}
# A column with more distinct values than this names places too small to compare, or to keep.
MAX_UNITS = 500


def geography_columns(names: Sequence[str]) -> list[str]:
    return [name for name in names if name.lower() in (*_COUNTRY, *_AREA, *_UNITS, *_LATITUDE, *_LONGITUDE)]


def geography_of(table: AnyTable) -> Geography:
    columns = {name.lower(): table[name] for name in geography_columns(table.column_names)}
    country = next((columns[name] for name in _COUNTRY if name in columns), None)
    codes = [] if country is None else _distinct(country)
    units = {name: _distinct(columns[name]) for name in _UNITS if name in columns}
    return Geography(
        countries=tuple(code.upper() for code in codes if re.fullmatch("[a-z]{3}", code)),
        areas=_areas(columns),
        units={name: " ".join(sorted(map(_short_hash, found))) for name, found in units.items() if found},
        box=_box(columns),
    )


def _areas(columns: dict[str, ChunkedArray]) -> tuple[str, ...]:
    """The areas in the file, read as cleaning reads them. Numbers in `area` are ignored."""
    for name in (name for name in _AREA if name in columns):
        codes = read_codes(plain(pc.unique(decoded(columns[name]))), _AREAS, labels_only=name == "area")
        if found := tuple(area for code, area in _AREAS.items() if codes.count(code)):
            return found
    return ()


def _distinct(column: ChunkedArray) -> list[str]:
    """A column's distinct values as text, ignoring storage type, spacing and letter case."""
    # A file's coded text has no value that is not in some row.
    values = (whole(column).dictionary if is_coded(column.type) else pc.unique(column)).drop_null()
    if len(values) > MAX_UNITS:
        return []
    texts = (f"{v:.15g}" if isinstance(v, float) else str(v) for v in values.to_pylist())
    return sorted(
        {"".join(text.casefold().split()) for text in texts if text.strip() not in MISSING} - {"nan"}
    )


def _short_hash(text: str) -> str:
    return hashlib.sha256(unicodedata.normalize("NFC", text).encode()).hexdigest()[:6]


def _box(columns: dict[str, ChunkedArray]) -> tuple[int, int, int, int] | None:
    pair = [next((columns[n] for n in names if n in columns), None) for names in (_LATITUDE, _LONGITUDE)]
    if pair[0] is None or pair[1] is None:
        return None
    latitude, longitude = (read_numbers(plain(column)).floats() for column in (pair[0], pair[1]))
    # Receivers without a fix report 0, 0.
    placed = (np.abs(latitude) <= 180) & (np.abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
    if not placed.any():
        return None
    latitude, longitude = latitude[placed], longitude[placed]
    # Widened to whole degrees, since an exact extreme is where one household lives.
    south, west = math.floor(latitude.min()), math.floor(longitude.min())
    return south, math.floor(latitude.max()) + 1, west, math.floor(longitude.max()) + 1
