import numpy as np
import pytest

from pip_assets import Workspace
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder
from pip_assets_tests.support.world_builder import even_records, survey_id


def test_a_relative_line_applies_area_prices_first(tmp_path):
    """Both areas have the same dollars, spread evenly up to 10, and towns are three times as dear."""
    builder, name = WorkspaceBuilder(tmp_path), survey_id("XAA", 2017)
    records, is_urban = even_records(name, 10, rows=200), np.arange(200) % 2
    table = records.assign(urban=is_urban, welfare=records.welfare * (1 + 2 * is_urban))
    [pip_id] = builder.add_survey(name, table, urban_rural=True)
    for level, prices in (("urban", 3.0), ("rural", 1.0)):
        builder.set_cpi(name, 1.0, level=level)
        builder.set_ppp("XAA", prices, level=level)
        builder.set_pop("XAA", 2017, 1_000_000, level=level)
    workspace = Workspace(tmp_path)
    workspace.run(workers=0)
    for of in ("median", "mean"):
        rows = workspace.estimates(lines_relative=0.5, of=of, se=True)
        assert list(rows.headcount) == pytest.approx([0.25] * 3)
        assert list(rows.poverty_line) == pytest.approx([2.5] * 3, abs=0.02)
        assert set(rows.line_unit) == {"ppp_per_day"}
    assert workspace.profile(pip_id, line_relative=0.5).headline.headcount.value == pytest.approx(0.25)
