from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pip_assets import NotBuiltError, UsageError, Workspace
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT

WELFARE = "welfare_ppp_2017_01_02"


@pytest.fixture
def built(two_surveys_once, tmp_path):
    return two_surveys_once.copy(tmp_path / "workspace")


def test_load_sets_clean_and_deflated_columns_side_by_side(built):
    table = Workspace(built.root).load(FIRST_OUTPUT)
    assert np.average(table[WELFARE], weights=table.weight) == pytest.approx(
        built.expected_mean_ppp(FIRST_OUTPUT)
    )
    delivered = built.surveys[FIRST].set_index(["hhid", "pid"])
    rows = list(zip(table.hhid, table.pid, strict=True))
    assert table.welfare_lcu.tolist() == pytest.approx((delivered.welfare[rows] / 365).tolist())
    assert table.age.tolist() == delivered.age[rows].tolist()


@pytest.mark.parametrize(
    ("ending", "read"), [("dta", pd.read_stata), ("csv", pd.read_csv), ("parquet", pd.read_parquet)]
)
def test_an_export_holds_what_load_gives(built, tmp_path, ending, read):
    workspace = Workspace(built.root)
    exported, loaded = read(workspace.export(FIRST, out=tmp_path / f"out.{ending}")), workspace.load(FIRST)
    added = ["pip_id", "welfare_ppp", "male", "country_code", "reporting_year"] if ending == "dta" else []
    assert list(exported) == [*loaded, *added]
    assert exported[WELFARE].tolist() == pytest.approx(loaded[WELFARE].tolist(), rel=1e-14)


@pytest.mark.parametrize(("name", "format"), [("out.csv", "dta"), ("out.xlsx", None)])
def test_an_export_is_never_in_another_format_than_its_name_says(built, tmp_path, name, format):
    with pytest.raises(UsageError):
        Workspace(built.root).export(FIRST, format=format, out=tmp_path / name)
    assert not (tmp_path / name).exists()


def test_a_mistyped_name_gets_a_suggestion(built):
    with pytest.raises(NotBuiltError, match=FIRST_OUTPUT):
        Workspace(built.root).load("XAA_2018_HBS_INC_GPWG")


def test_damage_met_by_load_is_repaired_by_the_next_run(built):
    workspace = Workspace(built.root)
    path = Path(workspace.inventory().path_data[0])
    path.chmod(0o644)
    path.write_bytes(path.read_bytes()[::-1])
    with pytest.raises(NotBuiltError, match=FIRST_OUTPUT):
        workspace.load(FIRST_OUTPUT)
    workspace.run()
    assert len(workspace.load(FIRST_OUTPUT)) == 20


def test_an_unknown_inventory_is_refused(built):
    with pytest.raises(UsageError, match="acquisition, validation, pip"):
        Workspace(built.root).inventory("clean")
    with pytest.raises(UsageError, match="dlw_gmd_inv"):
        Workspace(built.root).inventory("acquisition", name="dlw_gmd")
