"""Through the command, each design's errors and intervals are those of R's survey and mitools."""

import shutil
import subprocess
from functools import cache

import numpy as np
import pandas as pd
import pytest

from pip_assets_tests.estimates.beside_r.survey import FOLDER, LINE, households, imputed, run_r
from pip_assets_tests.support.designs import built, estimated

VALUES = pd.read_csv(FOLDER / "values.csv")
UNITS = {"psu": "unit", "strata": "stratum", "replicates": "none", "fpc": "none"}
LINES = {
    "fixed": ("--line-lcu", LINE),
    "column": ("--line-column", "z"),
    "median": ("--line-relative", 0.6),
    "mean": ("--line-relative", 0.6, "--of", "mean"),
}


def replicates(stem, **keys):
    return {"replicates": {"columns": f"{stem}[0-9]+", **keys}}


DESIGNS = {
    "units": UNITS,
    "fpc": UNITS | {"fpc": "listed"},
    "lone_certain": UNITS | {"strata": "split", "lone_units": "certainty"},
    "lone_centred": UNITS | {"strata": "split", "lone_units": "centred"},
    "certain": UNITS | {"certainty": "sure", "lone_units": "certainty"},
    "jk1": replicates("jk", method="jk1"),
    "jk2": replicates("pair", method="jk2"),
    "jkn": replicates(
        "jkn", method="jkn", factors=[(n - 1) / n for n in (6, 5, 4, 4, 3, 2) for _ in range(n)]
    ),
    "brr": replicates("brr", method="brr"),
    "fay": replicates("fay", method="fay", rho=0.3),
    "sdr": replicates("sdr", method="sdr"),
    "bootstrap": replicates("boot", method="bootstrap"),
    "own_mean": replicates("boot", scale=1 / 40, centre="replicates"),
}


def assert_as_in_r(root, design, is_imputed=False, line="fixed", parts=("value", "se", "df", "low", "high")):
    rows = {r["group"]: r for by in ("region", "kind") for r in estimated(root, *LINES[line], "--by", by)}
    expected = VALUES[(VALUES.design == design) & (VALUES.imputed == is_imputed) & (VALUES.line == line)]
    assert len(expected) >= 20
    for own in expected.to_dict("records"):
        measure = own["measure"]
        own["low"] = own["low"] if measure == "mean_lcu" else max(own["low"], 0)
        own["high"] = min(own["high"], 1) if measure == "headcount" else own["high"]
        # For a total, this version of survey centres a lone unit on zero and not on the grand mean.
        for part in ("value", "df") if (design, measure) == ("lone_centred", "weighted_poor") else parts:
            ours = rows[own["group"]][measure if part == "value" else f"{measure}_{part}"]
            assert ours == (None if np.isnan(own[part]) else pytest.approx(own[part], rel=1e-7)), (
                own["group"],
                measure,
                part,
            )


@pytest.fixture(scope="module")
def workspace_of(tmp_path_factory):
    """Each design is built once, for all its lines."""

    @cache
    def build(design, is_imputed):
        table = imputed(households()) if is_imputed else households()
        return built(tmp_path_factory.mktemp(design), table, DESIGNS[design])

    return build


@pytest.mark.parametrize(("design", "is_imputed", "line"), VALUES.iloc[:, :3].drop_duplicates().to_numpy())
def test_every_measure_and_domain_is_as_in_r(workspace_of, design, is_imputed, line):
    assert_as_in_r(workspace_of(design, is_imputed), design, is_imputed, line)


@pytest.mark.parametrize(
    ("design", "keys"),
    [
        ("fpc", UNITS | {"fpc": "taken"}),
        ("bootstrap", replicates("mult", method="bootstrap")),
        ("sdr", replicates("SDR", scale=4 / 32)),
        ("brr", {"replicates": {"columns": [f"brr{n}" for n in range(1, 17)], "method": "brr"}}),
    ],
)
def test_other_ways_to_state_a_design_give_the_same(tmp_path, design, keys):
    assert_as_in_r(built(tmp_path, households(), keys), design)


@pytest.mark.parametrize("design", ["fpc", "sdr"])
def test_the_disclosure_policy_leaves_a_breakdowns_errors_exact(tmp_path, design):
    root = built(tmp_path, households(), DESIGNS[design], min_households=10)
    assert_as_in_r(root, design, parts=("se", "df"))
    row = estimated(root, *LINES["fixed"], "--by", "kind")[0]
    assert all(row[name] == round(row[name], 4) for name in ("gini", "gini_low", "gini_high"))


@pytest.mark.thorough
def test_r_still_gives_the_stored_values(tmp_path):
    libraries = ["Rscript", "-e", "library(survey); library(mitools)"]
    if not shutil.which("Rscript") or subprocess.run(libraries, capture_output=True).returncode:
        pytest.skip("It needs R with survey and mitools.")
    run_r(tmp_path / "values.csv")
    now, stored = (table.select_dtypes("number") for table in (pd.read_csv(tmp_path / "values.csv"), VALUES))
    np.testing.assert_allclose(now, stored, rtol=1e-8)
