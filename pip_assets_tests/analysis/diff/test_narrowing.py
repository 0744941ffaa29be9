"""In 2016 XAA has 250,000 poor and XAB 600,000, and each passes a quarter of a change on to XAC."""

import pytest

from pip_assets import Workspace
from pip_assets.model.errors import UsageError
from pip_assets_tests.support.command import command
from pip_assets_tests.support.world_builder import small_world, survey_id


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """Its tables have changed since the run: every country's prices, and a hole in XAD's GDP."""
    world = small_world(tmp_path_factory.mktemp("narrowing"))
    world.set_config("workers", 0)
    Workspace(world.root).run()
    for country, year in (("XAA", 2016), ("XAB", 2014), ("XAD", 2011)):
        world.set_cpi(survey_id(country, year), 2.0)
    world.set_gdp("XAD", 2010, None)
    return Workspace(world.root)


def tried(workspace, countries=None):
    return workspace.what_if(workspace.root / "auxiliary", countries=countries)


def test_a_country_narrows_the_totals_parts_and_every_list(workspace):
    whole, narrow = tried(workspace), tried(workspace, "xab")
    assert {"XAA", "XAB", "XAD"} <= {node.entity_id for node in whole.rebuilt}
    assert "XAD" in {finding.key for finding in whole.findings}

    total = narrow.world.total
    assert (total.causes, total.countries) == ({"cpi": 750_000}, {"XAB": 750_000})
    assert (total.old, total.new) == (1_262_500, 1_262_500 + 312_500 + 750_000 + 200_000)
    assert {each.group for each in narrow.totals} == {"WLD", "NTH"}
    assert [name for name in ("XAA", "XAD", "STH") if name in repr(narrow)] == []


def test_the_screen_gives_those_countries_part(workspace):
    shown = command(
        workspace.root, "what-if", "--auxiliary", workspace.root / "auxiliary", "--countries", "XAB"
    )
    assert "0.75 million more people below $2.00 a day, due to XAB" in shown.out


def test_a_region_stands_for_its_countries(workspace):
    assert tried(workspace, "nth").world.total.countries == {"XAB": 750_000, "XAA": 312_500}
    assert set(workspace.estimates(countries="NTH").country_code) == {"XAA", "XAB"}
    assert set(workspace.lineup("STH,XAA").country_code) == {"XAA", "XAD"}
    planned = workspace.plan(countries="NTH").nodes
    assert {node.survey_id[:3] for node in planned if node.survey_id} == {"XAA", "XAB"}
    with pytest.raises(UsageError, match=r"no output is from NT\. Did you mean NTH"):
        tried(workspace, "NT")
