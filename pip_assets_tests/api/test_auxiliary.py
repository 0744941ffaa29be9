import json

import pytest

from pip_assets_tests.api.asking import VERSION, body, frame, refusal


@pytest.mark.parametrize("which", ["catalog", "without_lineup"])
def test_every_listed_table_has_rows_and_stata_finds_its_four(request, which):
    catalog = request.getfixturevalue(which)
    tables = {name: frame(catalog, f"aux?table={name}") for name in frame(catalog, "aux").tables}
    assert [name for name, rows in tables.items() if rows.empty] in ([], ["pce"])
    key, surveys = ["country_code", "reporting_year", "welfare_type"], frame(catalog, "pip")
    assert len(surveys.merge(tables["framework"], on=key, validate="m:1")) == len(surveys)
    assert set(tables["countries"].country_code) == set(surveys.country_code)
    assert set(tables["regions"].region_code) >= {*tables["country_list"].region_code.dropna(), "WLD"}


def test_tables_have_pips_columns(catalog, shared):
    layouts = json.loads((shared / "data" / "api" / "aux_layouts.json").read_bytes())["20240627"]
    for name in frame(catalog, "aux").tables:
        ours = [each for each in frame(catalog, f"aux?table={name}&long_format=false") if not each.isdigit()]
        theirs = list(layouts[name]["columns"])
        assert set(ours) - set(theirs) <= {"early"}, name
        assert name not in ("countries", "regions", "framework") or ours == theirs


def test_a_series_is_long_unless_asked_otherwise(catalog):
    long = frame(catalog, "aux?table=POP").set_index(["country_code", "data_level", "year"]).value
    assert (long["XAC", "national", 2013], long["XAE", "rural", 2012]) == (1e6, 3e6)
    wide = frame(catalog, "aux?table=pop&long_format=false").set_index(["country_code", "data_level"])
    assert wide.rename(columns=int).stack().to_dict() == long.to_dict()
    assert refusal(catalog, "aux?table=regions&long_format=true").key == "long_format"
    assert "framework" in refusal(catalog, "aux?table=../microdata/_internal/estimates").valid


def test_every_value_that_is_called_valid_is_accepted(catalog):
    for route in ("pip", "pip-grp", "aux"):
        rows = json.loads(body(catalog, f"valid-params?endpoint={route}"))
        assert len(rows) > 10
        for row in rows:
            more = "&table=pop" if row["param_names"] == "long_format" else ""
            assert body(catalog, f"{route}?{row['param_names']}={row['param_values']}{more}")


def test_the_release_describes_itself(catalog):
    assert json.loads(body(catalog, "valid-years")) == {
        "valid_survey_years": [2010, 2011, 2012, 2014, 2016],
        "valid_interpolated_years": list(range(2010, 2017)),
    }
    assert json.loads(body(catalog, "citation"))["version_id"] == [VERSION]
    assert json.loads(body(catalog, "pip-info?format=csv"))["available_data_versions"] == [VERSION]
    assert "country profiles" in str(refusal(catalog, "cp-download?country=XAA"))
    assert "pip-grp" in refusal(catalog, "pipgrp").valid
