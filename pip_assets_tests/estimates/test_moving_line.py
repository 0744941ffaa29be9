"""At a relative line, the linearised errors are within a tenth of those of a design bootstrap."""

import numpy as np
import pandas as pd
import pytest

from pip_assets.estimates.query import RelativeLine
from pip_assets_tests.estimates.samples import records
from pip_assets_tests.estimates.test_design import with_errors

MEASURES = ("headcount", "poverty_gap", "weighted_poor")


def bootstrapped(table, of, times=4000):
    """Rao and Wu's, by area and for everyone. It shares no code with the estimates."""
    table, rng = table.sort_values("welfare"), np.random.default_rng(0)
    units = table.groupby(["strata", "psu"])
    unit, sizes = units.ngroup().to_numpy(), units.size().groupby("strata").size()
    welfare, full, found = table.welfare.to_numpy(), table.weight.to_numpy(), []
    domains = np.array([*(table.area == area for area in sorted(set(table.area))), full > 0], float)
    for _ in range(times):
        drawn = np.concatenate([rng.multinomial(n - 1, np.ones(n) / n) * n / (n - 1) for n in sizes])
        weight = full * drawn[unit]
        median = welfare[np.searchsorted(weight.cumsum(), weight.sum() / 2)]
        line = 0.6 * (median if of == "median" else np.average(welfare, weights=weight))
        gap, own = np.maximum(1 - welfare / line, 0), domains * weight
        poor = own @ (gap > 1e-9)
        found.append(np.transpose([poor / own.sum(axis=1), own @ gap / own.sum(axis=1), poor]))
    return np.std(found, axis=0)


def assert_near_the_bootstrap(table, of="median"):
    sample, line = records(table.welfare, table.weight, groups=table.area), RelativeLine(0.6, of=of)
    rows = with_errors(sample, table.psu, table.strata, by="area", own_lines=[line])
    ours = [[getattr(row, f"{name}_se") for name in MEASURES] for row in rows]
    np.testing.assert_allclose(ours, bootstrapped(table, of), rtol=0.1)


@pytest.mark.parametrize(
    ("of", "units", "heap", "heaped_share"),
    [
        *(("median", 60, 1, 0), ("median", 300, 1, 0), ("median", 100, 50, 1), ("median", 100, 100, 0.5)),
        *(("median", 300, 100, 0.8), ("median", 100, 250, 0.8), ("mean", 100, 1, 0), ("mean", 200, 100, 0.8)),
    ],
)
def test_invented_samples_heaped_or_not(of, units, heap, heaped_share):
    rng, psu = np.random.default_rng(units + heap), np.arange(units).repeat(12)
    welfare = np.exp(7 + rng.normal(0, 0.35, units)[psu] + rng.normal(0, 0.6, len(psu)))
    welfare = np.where(rng.random(len(psu)) < heaped_share, np.round(welfare / heap) * heap, welfare)
    columns = {"welfare": welfare, "weight": rng.uniform(1, 3, len(psu)), "psu": psu, "strata": psu % 5}
    assert_near_the_bootstrap(pd.DataFrame(columns).assign(area=psu % 2), of)


@pytest.mark.parametrize("heap", [0.01, 1000, 5000, 10_000])
def test_burkina_faso_as_it_is_and_heaped(shared, heap):
    table = pd.read_stata(shared / "data/surveys/bkf94I.dta", convert_categoricals=False)
    heaped = (table.exppc.astype(float) / heap).round() * heap
    assert_near_the_bootstrap(
        table.assign(welfare=heaped, weight=table.weight * table["size"], area=table.zone)
    )
