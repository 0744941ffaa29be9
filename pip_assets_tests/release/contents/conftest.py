"""A release without a line-up. Welfare is even from 0 to a top, so each figure is known by hand."""

import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.world_builder import WorldBuilder, even_records, survey_id

# By year. That of 2012 is not comparable, and 2011 and 2013 are equally near to five years before 2017.
TOPS = {2009: 6, 2011: 8, 2012: 30, 2013: 10, 2017: 20}
ROWS = 2000


@pytest.fixture(scope="package")
def release(tmp_path_factory):
    site = WorldBuilder(tmp_path_factory.mktemp("contents"))
    site.set_config("estimates", {"lines": [2.15, 3.65, 5.0], "min_households": 10})
    for year, top in TOPS.items():
        name = site.add_even_survey("XAA", year, top, rows=ROWS)
        site.set_pfw(name, comparability=int(year == 2012))
    # A quarter of XAB's people are urban and three times as well off. In 2016 the poorest half gain most.
    for year, added in ((2010, 0), (2016, 1)):
        table = even_records(name := survey_id("XAB", year), 4, 2 * ROWS)
        urban = np.arange(2 * ROWS) % 2
        welfare = table.welfare * (1 + 2 * urban) + 365 * added
        site.add_survey(name, table.assign(urban=urban.astype(np.int8), welfare=welfare), urban_rural=True)
        for level, people in (("national", 4e6), ("urban", 1e6), ("rural", 3e6)):
            site.set_cpi(name, 1.0, level=level)
            site.set_ppp("XAB", 1.0, level=level)
            site.set_pop("XAB", year, people, level=level)
    site.add_even_survey("XAC", 2010, 7.654321, rows=5)
    site.add_even_survey("XAC", 2015, 8, rows=40)
    workspace = Workspace(site.root)
    assert workspace.run(workers=0).outcome == "success"
    for gate in {finding.gate for finding in workspace.check_release().blocking}:
        workspace.waive(gate, reason="The surveys are made up", who="A tester")
    return workspace.freeze_release().path


@pytest.fixture(scope="package")
def public(release):
    return lambda name: pd.read_parquet(release / "public" / f"{name}.parquet")
