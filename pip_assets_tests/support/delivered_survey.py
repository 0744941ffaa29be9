"""A small survey as a provider would deliver it, with its dataset file and its right answers."""

import os

import pandas as pd
import pyreadstat
import yaml

from pip_assets.ingest.dataset_file.checks import checked_dataset
from pip_assets.ingest.harmonise.harmonise import harmonise

SURVEY_ID, PIP_ID = "XAA_2023_LCS_V01_M_V01_A_GMD_GPWG", "XAA_2023_LCS_CON_GPWG"
FORMATS = ("dta", "sav", "csv", "xlsx", "parquet", "fwf")
FWF_WIDTH = 12

# Monthly spending x 12 / size, and household weight x size, worked out by hand.
WELFARE = [7203.0, 3000.0, 18000.0, 4937.0]
WEIGHTS = [201.0, 600.0, 50.25, 3703.5]


def households():
    return pd.DataFrame(
        {
            "code": ["007", "012", "100", "0100"],
            "zone": [2, 1, 2, 1],
            "size": [2, 3, 1, 3],
            "wt": [100.5, 200.0, 50.25, 1234.5],
            "spend": [1200.5, 750.0, 1500.0, 1234.25],
            "name": ["a", "b", "c", "d"],
        }
    )


def roster():
    codes = ["012", "007", "0100", "012", "100", "007", "0100", "012", "0100"]
    return pd.DataFrame({"code": codes, "line": [1, 1, 1, 2, 1, 2, 2, 3, 3], "years": range(30, 39)})


ROSTER = {"persons": {"file": "deliveries/roster.csv", "key": ["code", "line"], "joins": ["code"]}}


def deliver(root, name, frame):
    """Writes deliveries/NAME in the format of its extension, and returns what the dataset file must say."""
    path = root / "deliveries" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    keys = {"current_file": f"deliveries/{name}"}
    match path.suffix:
        case ".dta":
            frame.to_stata(path, write_index=False, version=118)
        case ".sav":
            pyreadstat.write_sav(frame, path)
        case ".csv":
            frame.to_csv(path, index=False)
        case ".xlsx":
            frame.to_excel(path, index=False)
        case ".parquet":
            frame.to_parquet(path)
        case ".fwf":
            lines = ["".join(f"{cell:>{FWF_WIDTH}}" for cell in row) for row in frame.itertuples(index=False)]
            path.write_text("\n".join(lines) + "\n", encoding="utf-8")
            keys |= {"fwf_widths": [FWF_WIDTH] * frame.shape[1], "fwf_col_names": list(frame)}
    settle(path)
    return keys


def settle(path):
    """Makes the file's time old enough to be trusted, and other than it was."""
    old = path.stat().st_mtime_ns - 10**12
    os.utime(path, ns=(old, old))


def describe(root, name="lcs", **changes):
    """Writes the dataset file. A change of None removes the key."""
    values = {
        "dataset_name": name,
        "survey_id": SURVEY_ID,
        "current_file": "deliveries/hh.csv",
        "welfare": {"column": "spend", "period": "month", "per": "household"},
        "weight": {"column": "wt", "per": "household"},
        "household_size": "size",
        "key_columns": ["code"],
        "columns": {"urban": {"from": "zone", "values": {1: 0, 2: 1}}},
        "framework": {"welfare_type": "consumption", "survey_year": 2024.5},
        "cpi": {2017: 1.25},
        "in_release": True,
    } | changes
    path = root / "datasets" / f"{name}.yml"
    path.parent.mkdir(parents=True, exist_ok=True)
    kept = {key: value for key, value in values.items() if value is not None}
    path.write_text(yaml.safe_dump(kept, sort_keys=False), encoding="utf-8")
    return path


def harmonised(root, frame=None, name="hh.csv", **changes):
    describe(root, **deliver(root, name, households() if frame is None else frame) | changes)
    return harmonise(root, load_dataset(root, "lcs"))


def load_dataset(root, name):
    return checked_dataset(root, name).require()[0]
