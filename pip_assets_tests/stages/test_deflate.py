from itertools import product

import pyarrow as pa
import pytest
from pytest import approx

from pip_assets.formats.parquet import from_parquet, to_parquet
from pip_assets.model.auxiliary import AuxiliaryValues
from pip_assets.stages.deflate import deflate
from pip_assets.stages.deflators import select_deflators
from pip_assets_tests.stages.surveys import (
    UNIT_PRICES,
    cleaned,
    column,
    deflated,
    findings,
    framework,
    households,
    refusal,
    survey,
)

BY_LEVEL = {
    "cpi": {"2017_national": 2.0, "2017_urban": 3.0, "2017_rural": 5.0},
    "ppp": {"ppp_2017_01_01_national": 7.0, "ppp_2017_01_01_urban": 11.0, "ppp_2017_01_01_rural": 13.0},
    "pop": {"2018_national": 1000.0, "2018_urban": 400.0, "2018_rural": 600.0},
}
ALL_BY_AREA = {"cpi_data_level": "area", "ppp_data_level": "area", "pop_data_level": "area"}


def test_colombia_2018_with_its_published_prices_and_not_its_own_columns():
    table = households(welfare=[3_650_000], cpi2017=[99.0], ppp=[99.0], welfare_ppp_2017_01_02=[99.0])
    values = {
        "cpi": {"2017_national": 1.039019035089967},
        "ppp": {"ppp_2017_01_02_national": 1419.37426757813},
    }
    output = deflated(table, values)
    assert column(output, "welfare_lcu") == [10_000]
    assert column(output, "welfare_ppp_2017_01_02") == approx([6.780779], abs=5e-7)
    assert column(output, "cpi2017") == [1.039019035089967]
    assert cleaned(table).facts.columns == ("welfare", "weight", "area", "wquintile")


@pytest.mark.parametrize(("cpi", "ppp", "pop"), list(product(["national", "area"], repeat=3)))
def test_each_measure_resolves_by_itself(cpi, ppp, pop):
    table = households(urban=[1, 0, 1], weight=[1, 2, 3])
    output = deflated(table, BY_LEVEL, cpi_data_level=cpi, ppp_data_level=ppp, pop_data_level=pop)
    cpis = [3, 5, 3] if cpi == "area" else [2, 2, 2]
    ppps = [11, 13, 11] if ppp == "area" else [7, 7, 7]
    expected = [daily / (c * p) for daily, c, p in zip([1, 2, 3], cpis, ppps, strict=True)]
    assert column(output, "welfare_ppp_2017_01_01") == approx(expected)
    assert (column(output, "cpi2017"), column(output, "ppp_2017_01_01")) == (cpis, ppps)
    assert column(output, "weight") == ([100, 600, 300] if pop == "area" else [1, 2, 3])
    assert output.facts.adj_pop == (pop == "area")
    assert output.facts.pop_factors == ({"urban": 100, "rural": 300} if pop == "area" else {})


@pytest.mark.parametrize("draws", [[1, 1, 2, 2, 2], ["a", "a ", "b", " b", "b"]])
def test_every_draw_is_weighted_to_the_whole_population(draws):
    table = households(sim=draws, urban=[1, 0, 1, 1, 0], weight=[1, 2, 1, 3, 6])
    output = deflated(table, BY_LEVEL, imputed=True, pop_data_level="area")
    assert column(output, "weight") == [400, 600, 100, 300, 600]
    assert column(output, "pop_fact") == [400, 300, 100, 100, 100]


def test_an_urban_survey_needs_no_rural_values():
    output = deflated(households(), {"pop": {"2018_urban": 50.0}}, coverage="urban", pop_data_level="area")
    assert column(output, "weight") == [25, 25]


def test_every_usable_version_has_a_column_newest_first():
    ppp = {"2005_01_01": 9.0, "2011_01_01": 2.0, "2017_01_02": 8.0, "2011_02_01": 4.0, "2017_01_01": 5.0}
    values = {
        "ppp": {f"ppp_{version}_national": value for version, value in ppp.items()},
        "cpi": {"2011_national": 2.0, "2017_national": 0.5, "2021_national": 0.25},
    }
    output = deflated(households(welfare=[3650]), values)
    assert list(output.table.to_pylist()[0].items()) == [
        ("welfare_lcu", 10),
        ("weight", 1),
        ("welfare_ppp_2017_01_02", 2.5),
        ("welfare_ppp_2017_01_01", 4),
        ("welfare_ppp_2011_02_01", 1.25),
        ("welfare_ppp_2011_01_01", 2.5),
        ("area", None),
        ("ppp_2017_01_02", 8),
        ("ppp_2017_01_01", 5),
        ("ppp_2011_02_01", 4),
        ("ppp_2011_01_01", 2),
        ("cpi2017", 0.5),
        ("cpi2011", 2),
    ]
    assert list(output.facts.welfare_vars) == ["welfare_lcu", *output.table.column_names[2:6]]


def test_a_version_that_lacks_an_area_is_omitted_and_recorded():
    values = {"ppp": BY_LEVEL["ppp"] | {"ppp_2017_01_02_urban": 4.0}}
    output = deflated(households(urban=[1, 0]), values, ppp_data_level="area")
    assert output.facts.welfare_vars == ("welfare_lcu", "welfare_ppp_2017_01_01")
    assert output.facts.omitted_versions == {"ppp_2017_01_02": "no rural PPP"}
    assert findings(output) == [("ppp_version_omitted", "ppp_2017_01_02", None)]


@pytest.mark.parametrize(
    ("values", "error_type", "cause"),
    [
        ({"cpi": {}}, "missing_cpi", "cpi.csv has no rural or urban row for COL, GEIH, 2018"),
        ({"cpi": {"2017_national": 1.0, "2017_urban": 1.0}}, "missing_cpi", "no rural row"),
        ({"cpi": {"2011_rural": 1.0, "2011_urban": 1.0}}, "missing_cpi", "no rural or urban CPI for 2017"),
        ({"cpi": {"2017_rural": 0.0, "2017_urban": 1.0}}, "missing_cpi", "no rural CPI for 2017"),
        ({"ppp": {"ppp_2017_01_01_rural": 1.0}}, "missing_ppp", "ppp.csv has no urban row for COL"),
        ({"pop": {"2018_national": 9.0, "2018_urban": 5.0}}, "missing_pop", "no rural value for COL"),
    ],
)
def test_a_row_without_its_value_fails_the_survey(values, error_type, cause):
    assert cause in refusal(error_type, deflated, households(urban=[1, 0]), BY_LEVEL | values, **ALL_BY_AREA)


@pytest.mark.parametrize(
    ("columns", "error_type"),
    [
        ({"welfare": [1.0, None], "area": ["urban", "rural"]}, "not_finite"),
        ({"area": ["urban", None]}, "missing_area"),
        ({}, "missing_column"),
    ],
)
def test_an_incomplete_clean_table_is_refused(columns, error_type):
    deflators = select_deflators(framework(**ALL_BY_AREA), AuxiliaryValues(**BY_LEVEL), ("rural", "urban"))
    refusal(error_type, deflate, households(**columns), deflators, survey(), 2018.0)


@pytest.mark.parametrize(
    ("urban", "fields"), [([1, 0], ALL_BY_AREA), ([1, 1], ALL_BY_AREA), ([1, None], {}), ([None, None], {})]
)
def test_a_stored_clean_table_deflates_as_a_fresh_one(urban, fields):
    table = households(urban=pa.array(urban, pa.int8()))
    output = cleaned(table, **fields)
    deflators = select_deflators(framework(**fields), AuxiliaryValues(**BY_LEVEL), output.facts.areas)
    stored = deflate(from_parquet(to_parquet(output.table)), deflators, survey(), 2018.0)
    assert stored.table.to_pylist() == deflated(table, BY_LEVEL, **fields).table.to_pylist()


def test_only_the_values_that_deflation_uses_are_selected():
    unused = AuxiliaryValues(
        cpi=UNIT_PRICES["cpi"] | {"2017_urban": 3.0, "2021_national": 4.0},
        ppp=UNIT_PRICES["ppp"] | {"ppp_2005_01_01_national": 5.0},
        pop=BY_LEVEL["pop"],
        gdp={"2018_national": 6.0},
    )
    areas = ("rural", "urban")
    needed = select_deflators(framework(), AuxiliaryValues(**UNIT_PRICES), areas)
    assert select_deflators(framework(), unused, areas) == needed
