import pytest

from pip_assets.auxiliary.countries import CountryList
from pip_assets.model.errors import TableError


@pytest.mark.parametrize("typed", ["sas.,South\xa0Asia", "\uff33\uff21\uff33,south  asia."])
def test_a_slip_in_a_region_does_not_make_another_region(tmp_path, typed):
    path = tmp_path / "country_list.csv"
    path.write_text(f"country_code,pcn_region_code,pcn_region\nAAA,SAS,South Asia\nBBB,{typed}\n", "utf-8")
    assert CountryList(path).groups["BBB"] == {"pcn_region": "South Asia", "pcn_region_code": "SAS"}


@pytest.mark.parametrize("column", ["pcn_region", "region"])
def test_a_region_has_one_code(tmp_path, column):
    path = tmp_path / "country_list.csv"
    path.write_text(f"country_code,{column}_code,{column}\nAAA,STH,South\nBBB,SHT,south\n", "utf-8")
    with pytest.raises(TableError, match="row 3: South has the code SHT here, and STH in row 2"):
        CountryList(path)
