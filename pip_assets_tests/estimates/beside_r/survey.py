"""An invented survey that has the columns of every design.

`python -m pip_assets_tests.estimates.beside_r.survey` has values.R write values.csv again.
"""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.linalg import hadamard

FOLDER = Path(__file__).parent
LINE, DRAWS = 900, 4
_UNITS_BY_STRATUM = (6, 5, 4, 4, 3, 2)


def households():
    """24 units of 20 households. The region `south` has four units, and `kind` cuts across them all."""
    rng = np.random.RandomState(7)  # Unlike the newer generators, its stream never changes.
    stratum_of_unit = np.repeat(np.arange(6), _UNITS_BY_STRATUM)
    unit, rows = np.repeat(np.arange(24), 20), 480
    stratum, sampled = stratum_of_unit[unit], np.array(_UNITS_BY_STRATUM)[stratum_of_unit]
    frame = np.array([40, 9, 4, 25, 7, 300])[stratum]
    table = {
        "hhid": np.arange(1, rows + 1),
        "stratum": stratum + 1,
        "unit": unit + 1,
        "split": np.where(unit == 23, 7, stratum + 1),  # These strata leave two units alone.
        "sure": (unit % 11 == 0).astype(int),
        "listed": frame,
        "taken": sampled[unit] / frame,
        "region": np.array(["north", "north", "south", "west", "west", "west"])[stratum],
        "kind": rng.choice(["owner", "tenant"], rows),
        "size": rng.randint(1, 7, rows),
        "wt": (weight := rng.uniform(40, 200, rows).round(2)),
        "income": (income := np.exp(7 + rng.normal(0, 0.25, 24)[unit] + rng.normal(0, 0.6, rows)).round(2)),
        "z": np.where(stratum < 3, 1000, 800),
    }
    signs = hadamard(16)[1:13][unit // 2] * (1 - 2 * (unit % 2))[:, None]
    pairs = hadamard(32)[1 + np.arange(rows) % 30] - hadamard(32)[2 + np.arange(rows) % 30]
    is_left_out, is_beside = unit[:, None] == np.arange(24), stratum[:, None] == stratum_of_unit
    counts = [np.concatenate([_resampled(rng, n) for n in _UNITS_BY_STRATUM])[unit] for _ in range(40)]
    factors = {
        "jk": ~is_left_out * 24 / 23,
        "jkn": np.where(is_beside, ~is_left_out * sampled / (sampled - 1), 1),
        "pair": np.where((unit // 2)[:, None] == np.arange(12), 2 * (unit % 2)[:, None], 1),
        "brr": 1 + signs,
        "fay": 1 + 0.7 * signs,
        "sdr": 1 + pairs / 2**1.5 + rng.normal(0, 0.2, pairs.shape),  # A few are negative.
        "boot": np.transpose(counts),
    }
    for name, own in factors.items():
        whole = own * weight[:, None]
        table |= {
            f"{name}{n}": each for n, each in enumerate((whole.round() if name == "sdr" else whole).T, 1)
        }
    table |= {f"mult{n}": each for n, each in enumerate(factors["boot"].T, 1)}
    for draw in range(1, DRAWS + 1):
        table[f"draw{draw}"] = (income * np.exp(rng.normal(0.03 * draw, 0.2, rows))).round(2)
    return pd.DataFrame(table)


def _resampled(rng, units):
    return rng.multinomial(units - 1, np.ones(units) / units) * units / (units - 1)


def imputed(table):
    return pd.concat(table.assign(sim=n, income=table[f"draw{n}"]) for n in range(1, DRAWS + 1))


def run_r(out):
    with TemporaryDirectory() as folder:
        households().to_csv(data := Path(folder, "survey.csv"), index=False)
        subprocess.run(["Rscript", FOLDER / "values.R", data, out], check=True)


if __name__ == "__main__":
    run_r(FOLDER / "values.csv")
