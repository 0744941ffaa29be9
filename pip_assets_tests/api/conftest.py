import shutil

import numpy as np
import pytest

from pip_assets import Workspace
from pip_assets.api.catalog import Catalog
from pip_assets_tests.api.asking import served
from pip_assets_tests.release.frozen_workspace import three_surveys
from pip_assets_tests.support.world_builder import YEARS, even_records, small_world, survey_id


@pytest.fixture(scope="package")
def frozen_once(tmp_path_factory):
    """The small world at $2 and $0.20, with two additions.

    XAD has a survey of five households in 2016. In XAE, 1 million urban people are spread evenly up to $20,
    and 3 million rural ones up to $5.
    """
    world = small_world(tmp_path_factory.mktemp("world"))
    world.set_config("estimates.min_households", 10)
    world.set_config("estimates.lines", [2.0, 0.2])
    world.set_config("lineup.projected_from", 2016)
    world.add_even_survey("XAD", 2016, 7, rows=5)
    for year in YEARS:
        world.tables.pop["XAE", year, "urban"], world.tables.pop["XAE", year, "rural"] = 1e6, 3e6
        world.tables.gdp["XAE", year, "urban"] = world.tables.gdp["XAE", year, "rural"] = 1000
    world.add_economy("XAE", "EST", 4_000_000)
    name = world.add_even_survey("XAE", 2012, 10, rows=200, urban_rural=True)
    for level in ("urban", "rural"):
        world.set_cpi(name, 1.0, level=level)
        world.set_ppp("XAE", 1.0, level=level)
    dollars = np.outer([20, 5], (np.arange(100) + 0.5) / 100).ravel()
    records = even_records(survey_id("XAE", 2012), 10, 200)
    world.replace_survey(
        name, records.assign(welfare=dollars * 365, urban=np.repeat([1, 0], 100).astype("int8"))
    )
    workspace = Workspace(world.root)
    assert workspace.run(workers=0).outcome == "success"
    workspace.freeze_release()
    workspace.promote_release()
    return world.root


@pytest.fixture(scope="package")
def catalog(frozen_once):
    return Catalog(frozen_once / "releases")


@pytest.fixture
def releases(frozen_once, tmp_path):
    return shutil.copytree(frozen_once / "releases", tmp_path / "releases")


@pytest.fixture(scope="package")
def without_lineup(tmp_path_factory):
    workspace = Workspace(three_surveys(tmp_path_factory.mktemp("surveys")).root)
    workspace.run(workers=0)
    workspace.freeze_release()
    return Catalog(workspace.root / "releases")


@pytest.fixture(scope="package")
def address(frozen_once):
    with served("--workspace", frozen_once) as found:
        yield found
