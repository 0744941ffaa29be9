"""Errors planted in the files of PIP's whole survey list, all at once, and found by a real run."""

import os
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.corpus import make_corpus

EACH = 20
pytestmark = [pytest.mark.thorough, pytest.mark.timeout(1800)]


def candidates(shared):
    """Microdata with one welfare measure and another survey of the same country within ten years."""
    means = pd.read_csv(shared / "data/published/survey_means.csv").drop_duplicates("cache_id")
    means["survey_id"] = means.survey_id.str.replace("_PIP_PC-", "_GMD_")
    means["pip_id"] = means.cache_id.str.replace(r"_D\d_", "_", regex=True)
    pairs = means.merge(means, on="country_code", suffixes=("", "_other"))
    pairs = pairs[(pairs.survey_id != pairs.survey_id_other)]
    pairs = pairs[(pairs.survey_year - pairs.survey_year_other).abs() <= 10]
    alike = pairs.query("comparable_spell == comparable_spell_other and welfare_type == welfare_type_other")
    cpi = pd.read_csv(shared / "data/auxiliary-2022/cpi.csv")
    rates = {
        (row.code, round(row.ref_year, 2)): row.cur_adj for row in cpi.itertuples() if 0 < row.cur_adj != 1
    }
    means = means[means.survey_id.isin(pairs.survey_id) & ~means.survey_id.duplicated(keep=False)]
    means = means[~means.survey_id.str.endswith("GROUP")]
    return means.assign(
        in_spell=means.survey_id.isin(alike.survey_id),
        rate=[rates.get(key) for key in zip(means.country_code, means.survey_year, strict=True)],
    )


def spread(table):
    """A Gini about 0.2 higher, at the same mean."""
    valid = table.welfare.where(table.welfare >= 0)
    wider = valid**1.7
    return wider * (valid * table.weight).sum() / (wider * table.weight).sum()


def errors(rng, root):
    def either_way(factor):
        return lambda table, row: table.assign(
            welfare=table.welfare * (factor or row.rate) ** rng.choice([1, -1])
        )

    def copied(table, row):
        others = sorted(path for path in (root / "surveys").glob("*GPWG.dta") if path.stem != row.survey_id)
        near = [path for path in others if path.stem[:3] == row.country_code]
        return table.assign(welfare=pd.read_stata(rng.choice(near or others)).welfare)

    return {
        "mean_off_by_currency": either_way(None),
        "mean_jump": either_way(2),
        "gini_jump": lambda table, row: table.assign(welfare=spread(table)),
        **{f"mean_off_by_{unit}": either_way(unit) for unit in (12, 52, 100, 365, 1000)},
        "household_weights": lambda table, row: table.assign(weight=table.weight / table.hsize),
        "weights_miss_population": lambda table, row: table.assign(
            weight=table.weight * rng.choice([0.001, 0.1, 0.6, 2, 100])
        ),
        "weight_dropped": lambda table, row: table.assign(welfare=table.welfare.mask(table.index % 5 == 0)),
        "duplicate_data": copied,  # Last, so that what it copies stays as it is.
    }


def test_planted_errors_are_caught_and_sound_surveys_are_left_alone(shared, tmp_path):
    root = make_corpus(shared, tmp_path / "corpus")
    workspace = Workspace(root)
    assert workspace.run().outcome == "success"
    untouched = pd.DataFrame([(f.key, f.code) for f in workspace.plausibility()], columns=["pip_id", "code"])
    print("Flagged in the untouched corpus:", untouched.code.value_counts().to_dict())
    assert not untouched.code.str.contains("mean_off|weights|duplicate").any()

    rng, unused, planted = random.Random(0), candidates(shared), {}
    for code, plant in errors(rng, root).items():
        fit = {"mean_off_by_currency": unused.rate.notna(), "mean_jump": unused.in_spell}
        pool = unused[fit.get(code.replace("gini", "mean"), np.ones(len(unused), bool))]
        for row in rng.sample(list(pool.itertuples()), EACH):
            path = root / "surveys" / f"{row.survey_id}.dta"
            plant(pd.read_stata(path), row).to_stata(path, write_index=False, version=118)
            os.utime(path, (1_600_000_000,) * 2)
            planted[row.pip_id] = code
        unused = unused[~unused.pip_id.isin(planted)]
    assert workspace.run().outcome == "success"
    found = {(finding.key, finding.code) for finding in workspace.plausibility()}
    caught = Counter(code for pip_id, code in planted.items() if (pip_id, code) in found)
    print("Caught with the right cause:", dict(caught))
    assert caught.total() >= 0.95 * len(planted) and len(planted) == 12 * EACH
