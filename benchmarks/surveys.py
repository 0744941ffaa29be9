"""Workspaces of large synthetic surveys, with the prices that the R baseline applies."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from pip_assets_tests.support.workspace_builder import FIRST_MTIME, WorkspaceBuilder

CPI = {2011: (1.52, 1.48), 2017: (1.11, 1.09), 2021: (0.93, 0.94)}  # Rural, then urban.
PPP = {"ppp_2011_v2_v2": 3.1, "ppp_2017_v1_v2": 3.6, "ppp_2021_v1_v1": 4.2}
_CODED = {
    "age": (0, 95), "male": (0, 1), "urban": (0, 1), "hsize": (1, 9), "educy": (0, 20), "educat4": (1, 4),
    "educat5": (1, 5), "educat7": (1, 7), "literacy": (0, 1), "school": (0, 1), "lstatus": (1, 3),
    "empstat": (1, 5), "industrycat4": (1, 4),
}  # fmt: skip
_YEAR = 2018


def workspace(
    root: Path, surveys: int, rows: int, columns: int = 20, with_design: bool = False
) -> list[Path]:
    """Returns the files. Each has its own records, urban and rural prices, and three PPP rounds."""
    builder, module = WorkspaceBuilder(root), "GPWG" if columns == 20 else "ALL"
    for number in range(surveys):
        country = f"XA{chr(ord('A') + number)}"
        survey_id = f"{country}_{_YEAR}_HBS_V01_M_V01_A_GMD_{module}"
        builder.add_survey(survey_id, urban_rural=True)
        records = _records(country, rows, columns, number, with_design)
        write_stata(builder.paths[survey_id], records)
        usable = (records["welfare"] >= 0) & (records["weight"] > 0)
        for code, level in enumerate(("rural", "urban")):
            for base_year, values in CPI.items():
                builder.set_cpi(survey_id, values[code], base_year=base_year, level=level)
            for version, value in PPP.items():
                builder.set_ppp(country, value, version=version, level=level)
            # We re-weight to the population and R does not. With this one, our means can be compared.
            people = records["weight"][usable & (records["urban"] == code)].sum()
            builder.set_pop(country, _YEAR, float(people), level=level)
    return list(builder.paths.values())


@contextmanager
def settings(root: Path, **changed: object) -> Iterator[None]:
    """With these keys of pip-assets.yml changed for a while. None leaves a key out."""
    path = root / "pip-assets.yml"
    before = path.read_text(encoding="utf-8")
    keys = {key: value for key, value in (yaml.safe_load(before) | changed).items() if value is not None}
    path.write_text(yaml.safe_dump(keys), encoding="utf-8")
    yield
    path.write_text(before, encoding="utf-8")


def _records(country: str, rows: int, width: int, seed: int, with_design: bool) -> np.ndarray:
    rng, person = np.random.default_rng(seed), np.arange(rows)
    columns = {
        "countrycode": np.full(rows, country, "S3"),
        "year": np.full(rows, _YEAR, "<i2"),
        "hhid": (person // 4 + 10_000_000).astype("S8"),
        "pid": (person % 4 + 1).astype("S1"),
        "subnatid1": np.array([f"{n} - Region {n}" for n in range(1, 13)], "S")[rng.integers(0, 12, rows)],
        "welfare": np.where(rng.random(rows) < 0.001, -1, rng.lognormal(9, 0.7, rows)),
        "weight": rng.uniform(20, 200, rows),
        **{name: rng.integers(low, high + 1, rows, "i1") for name, (low, high) in _CODED.items()},
    }
    if with_design:
        columns |= {"psu": (person // 200).astype("<i4"), "strata": (person // 20_000).astype("<i2")}
    for n in range(width - len(columns)):  # A third of an ALL file's further columns are amounts.
        columns[f"item{n}"] = rng.integers(0, 10, rows, "i1") if n % 3 else rng.lognormal(5, 1, rows)
    return np.rec.fromarrays(list(columns.values()), names=list(columns))


def write_stata(path: Path, records: np.ndarray) -> None:
    """pandas would take minutes over the text columns, so it writes only the frame around the records."""
    kinds = {name: records.dtype[name] for name in records.dtype.names or ()}
    row = {n: ["x" * kind.itemsize] if kind.kind == "S" else np.ones(1, kind) for n, kind in kinds.items()}
    frame = io.BytesIO()
    pd.DataFrame(row).to_stata(frame, version=118, write_index=False)
    data = bytearray(frame.getvalue())
    struct.pack_into("<Q", data, data.index(b"<N>") + 3, len(records))
    start, at = data.index(b"<data>") + 6, data.index(b"<map>") + 5
    growth = records.nbytes - records.itemsize
    offsets = [o + growth if o > start else o for o in struct.unpack_from("<14Q", data, at)]
    struct.pack_into("<14Q", data, at, *offsets)
    with path.open("wb") as file:
        file.writelines((data[:start], records.tobytes(), data[start + records.itemsize :]))
    os.utime(path, (FIRST_MTIME, FIRST_MTIME))  # A file that is too new is taken to be still copying.
