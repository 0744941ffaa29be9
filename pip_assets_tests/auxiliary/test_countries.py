import pytest

from pip_assets.auxiliary.countries import CountryList


@pytest.mark.parametrize("typed", ["sas.,South\xa0Asia", "\uff33\uff21\uff33,south  asia."])
def test_a_slip_in_a_region_does_not_make_another_region(tmp_path, typed):
    path = tmp_path / "country_list.csv"
    path.write_text(f"country_code,pcn_region_code,pcn_region\nAAA,SAS,South Asia\nBBB,{typed}\n", "utf-8")
    assert CountryList(path).groups["BBB"] == {"pcn_region": "South Asia", "pcn_region_code": "SAS"}
