import csv
from pathlib import Path

import numpy as np
import pytest

from pip_assets.model.errors import NotBuiltError
from pip_assets_tests.analysis.varied import AREAS_ID, GROUPS_ID, PLAIN, PLAIN_ID


def cell(source):
    rows = list(csv.reader(Path(source.file).read_text(encoding="utf-8-sig").splitlines()))
    return float(rows[source.row - 1][rows[0].index(source.column)])


def test_the_way_from_the_file_to_the_mean(built):
    table = built.surveys[PLAIN].copy()
    table.loc[:2, "welfare"] = [np.nan, np.nan, -5]
    built.replace_survey(PLAIN, table)
    built.run()
    story = built.workspace.explain(PLAIN_ID.lower())
    assert (story.rows_read, story.rows) == (60, 57)
    assert [(d.reason, d.rows) for d in story.dropped] == [("missing welfare", 2), ("negative welfare", 1)]
    [chain] = story.chains
    assert chain.steps[0].mean == pytest.approx(np.average(table.welfare[3:], weights=table.weight[3:]))
    assert [step.factor for step in chain.steps[1:]] == [365, *(cell(s.source) for s in chain.steps[2:])]
    assert [chain.steps[-1].mean, story.mean_ppp] == pytest.approx([built.expected_mean_ppp(PLAIN_ID)] * 2)


def test_each_area_has_its_own_factors(template):
    story = template.workspace.explain(AREAS_ID, ppp_year=2011)
    assert [chain.area for chain in story.chains] == ["rural", "urban"]
    for chain in story.chains:
        expected = template.expected_mean_ppp(AREAS_ID, ppp_year=2011, level=chain.area)
        assert chain.steps[-1].mean == pytest.approx(expected)
        assert chain.population == template.tables.pop["XAB", 2016, chain.area]
        assert chain.population_source and chain.weight_factor
    assert story.mean_ppp == pytest.approx(template.expected_mean_ppp(AREAS_ID, ppp_year=2011))


def test_grouped_data_start_from_the_monthly_mean(template):
    start, daily, *_ = template.workspace.explain(GROUPS_ID).chains[0].steps
    assert (start.mean, cell(start.source), daily.mean) == (2200, 2200, pytest.approx(2200 * 12 / 365))


def test_a_table_edited_since_the_run_is_not_cited(built):
    used = built.cpi(PLAIN)
    built.set_cpi(PLAIN, 9.0)
    story = built.workspace.explain(PLAIN_ID)
    cpi, ppp = story.chains[0].steps[2:]
    assert (cpi.factor, cpi.source, bool(ppp.source)) == (used, None, True)
    assert story.findings[-1].code == "tables_edited"


def test_an_unknown_name_gets_a_suggestion(template):
    with pytest.raises(NotBuiltError, match=f"Did you mean {PLAIN_ID}"):
        template.workspace.explain(PLAIN_ID[:-1])
