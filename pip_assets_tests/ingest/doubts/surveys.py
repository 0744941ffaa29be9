"""Seeded surveys of a realistic shape, and what the rules make of them."""

import numpy as np
import pandas as pd

from pip_assets.ingest.harmonise.harmonise import examine
from pip_assets_tests.support.delivered_survey import deliver, describe, load_dataset

PER_HOUSEHOLD = {"column": "spend", "period": "year", "per": "household"}
PER_PERSON = {"column": "pay", "period": "year", "per": "person"}
PERSONS = {"household_size": None, "columns": {"hhid": "code", "pid": "line"}}


def homes(count=300, seed=0):
    """Ten households to a cluster, which shares one weight. Spending grows with the size."""
    random = np.random.default_rng(seed)
    size, cluster = 1 + random.poisson(2.5, count), np.arange(count) // 10
    return pd.DataFrame(
        {
            "code": np.arange(count) + 1,
            "ea": cluster + 1,
            "number": np.arange(count) % 10 + 1,
            "size": size,
            "wt": random.uniform(50, 400, count)[cluster].round(2),
            "spend": (random.lognormal(8, 0.7, count) * size**0.7).round(),
        }
    )


def persons(frame):
    """The first member earns two thirds of `spend` and the second the rest, in `pay`."""
    rows = frame.loc[frame.index.repeat(frame["size"])].reset_index(drop=True)
    rows["line"] = rows.groupby("code").cumcount() + 1
    share = np.select([rows["size"] == 1, rows.line == 1, rows.line == 2], [1, 2 / 3, 1 / 3], 0)
    return rows.assign(pay=rows.spend * share)


def examined(root, frame, name="hh.csv", **keys):
    """A list of frames is stacked."""
    frames = frame if isinstance(frame, list) else [frame]
    files = [deliver(root, f"{n}{name}", each)["current_file"] for n, each in enumerate(frames)]
    usual = {"welfare": PER_HOUSEHOLD, "key_columns": None, "columns": {"hhid": "code"}}
    describe(root, current_file=files, **usual | keys)
    return examine(root, load_dataset(root, "lcs"))


def asked(root, frame, **keys):
    return [doubt.key for doubt in examined(root, frame, **keys).doubts]


def settled(root, frame, **keys):
    """The standard table, which must raise no doubt."""
    result = examined(root, frame, **keys)
    assert result.doubts == []
    return result.table.to_pandas()


def per_head(frame):
    return list(frame.spend / frame["size"])
