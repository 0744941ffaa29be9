import json

from pip_assets.model.auxiliary import AuxiliaryValues
from pip_assets.stages.metadata import build_metadata
from pip_assets_tests.stages.surveys import UNIT_PRICES, cleaned, framework, groups, households, survey


def metadata(values, table=None, module="GPWG", **fields):
    facts = cleaned(table or households(urban=[1, 0]), module, **fields).facts
    return build_metadata(survey(module), framework(**fields), facts, AuxiliaryValues(**values), "spec-1")


def test_the_record_of_a_household_survey_is_plain_json():
    table = households(welfare=[1, None], weight=None, weight_p=[3, 1], urban=[1, 0])
    record = metadata(UNIT_PRICES | {"gdp": {"2018_national": 6.5}}, table, ppp_data_level="area")
    assert json.loads(json.dumps(record)) == record
    expected = {
        "format_version": 1,
        "survey_id": "COL_2018_GEIH_V01_M_V02_A_GMD_GPWG",
        "pip_id": "COL_2018_GEIH_INC_GPWG",
        "veralt": "v02",
        "tool": "PC",
        "welfare_type": "income",
        "reporting_level": "2",
        "cpi_data_level": "national",
        "ppp_data_level": "area",
        "aux_data_levels": "different",
        "distribution_type": "micro",
        "recode_spec_version_id": "spec-1",
        "columns": ["welfare", "weight", "area", "weight_p", "wquintile"],
        "weight_source": "weight_p",
        "dropped": [{"reason": "missing welfare", "rows": 1, "weight_share": 0.25}],
        "cpi": {"2017_national": 1.0},
        "gdp": {"2018_national": 6.5},
    }
    assert {key: record[key] for key in expected} == expected
    assert not {"pop", "pce", "gdm", "gd_type"} & record.keys()
    assert [finding["code"] for finding in record["findings"]] == ["weight_fallback"]


def test_grouped_data_has_a_type_and_no_recodes():
    record = metadata(UNIT_PRICES | {"gdm": {"national": 80.0}}, groups("T02", [1, 1], [1, 2]), "GROUP")
    assert (record["gd_type"], record["gdm"]) == ("T02", {"national": 80})
    assert (record["reporting_level"], record["aux_data_levels"]) == ("1", "same")
    assert "recode_spec_version_id" not in record


def test_an_empty_round_is_recorded():
    cpi = {"2011_national": 1.0, "2017_national": 1.0}
    record = metadata({"cpi": cpi, "ppp": {"ppp_2005_01_01_national": 1.0, "ppp_2017_01_01_national": 1.0}})
    assert [(f["code"], f["key"]) for f in record["findings"]] == [
        ("ppp_round_skipped", "cpi_2005"),
        ("ppp_round_skipped", "ppp_2011"),
    ]


def test_a_cpi_row_that_only_shares_the_year_is_a_warning():
    (finding,) = metadata(UNIT_PRICES | {"cpi_stand_in_year": 2018.25})["findings"]
    assert finding["severity"] == "warning"
    assert "no row for 2018, so the row for 2018.25 stands in" in finding["message"]
