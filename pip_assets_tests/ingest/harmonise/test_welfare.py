"""Sums, deflators, scales, negative values and the design. Expected values are worked out by hand."""

import pandas as pd
import pyreadstat
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.dataset_file.checks import check_config
from pip_assets.ingest.harmonise.delivered import delivered_columns
from pip_assets.ingest.harmonise.harmonise import harmonise
from pip_assets_tests.support.delivered_survey import (
    FORMATS,
    ROSTER,
    deliver,
    describe,
    harmonised,
    load_dataset,
)

HOMES = pd.DataFrame(
    {
        "code": [1, 2, 3, 4],
        "zone": [2, 1, 2, 1],
        "size": [4, 1, 2, 3],
        "kids": [2, 0, 2, 0],
        "adults": [2.5, 1.0, 1.25, 2.0],
        "wt": [10, 20, 30, 40],
        "food": [600, 100, 200, -900],
        "rest": [240, 50, 60, 300],
        "index": [1.0, 0.5, 2.0, 1.0],
    }
)
PEOPLE = pd.DataFrame(
    {
        "code": [1, 1, 1, 1, 2, 3, 3, 4, 4, 4],
        "line": [1, 2, 3, 4, 1, 1, 2, 1, 2, 3],
        "age": [40, 38, 13, 0, 70, 13, 9, 50, 20, 14],
    }
)
TOTALS = [840, 150, 260, -600]
SCALES = {
    "oecd": [2.7, 1, 1.5, 2.4],
    "oecd_modified": [2.1, 1, 1.3, 2],
    "sqrt": [2, 1, 2**0.5, 3**0.5],
}


def welfare(**keys):
    return {"column": ["food", "rest"], "period": "year", "per": "household", "negative": "drop"} | keys


def values(result, name):
    return result.table[name].to_pylist()


def counts(result):
    return {finding.code: finding.count for finding in result.facts.findings}


def by_household(result, name):
    return list(dict(zip(values(result, "code"), values(result, name), strict=True)).values())


@pytest.mark.parametrize("format", FORMATS)
def test_parts_are_added_up_and_deflated_in_every_format(tmp_path, format):
    frame = HOMES.assign(cpi=[100, 100, 125, 50])
    keys = welfare(divide_by=["INDEX", {"column": "cpi", "base": 100}], period="month")
    result = harmonised(tmp_path, frame, f"hh.{format}", welfare=keys)
    assert values(result, "welfare") == pytest.approx([2520, 3600, 624, -4800])
    assert result.table.column_names == ["welfare", "weight", "hsize", "urban", "code"]
    assert counts(result) == {"negative_welfare": 1}


@pytest.mark.parametrize(("choice", "first"), [("zero", 150), ("drop", None)])
def test_a_missing_part_is_counted(tmp_path, choice, first):
    frame = HOMES.assign(food=[600, None, 200, 0], rest=[None, None, 60, 300])
    result = harmonised(tmp_path, frame, welfare=welfare(missing_part=choice))
    assert values(result, "welfare") == [first, None, 130, 100]
    assert counts(result)["missing_part"] == 1


def test_unusable_deflators_are_counted(tmp_path):
    result = harmonised(tmp_path, HOMES.assign(index=[2, 0, -0.5, None]), welfare=welfare(divide_by="index"))
    assert values(result, "welfare") == [105, None, None, None]
    assert counts(result)["unusable_deflator"] == 3


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("layout", ["children", "roster", "persons"])
def test_each_scale_from_each_layout(tmp_path, scale, layout):
    frame, keys = HOMES, {"welfare": welfare(scale=scale, negative="keep")}
    if layout == "children":
        keys["welfare"]["children"] = "kids"
    elif layout == "roster":
        deliver(tmp_path, "roster.csv", PEOPLE)
        frame, keys = HOMES.assign(age=60), keys | {"tables": ROSTER}  # The head's age is not everyone's.
    else:
        frame = HOMES.merge(PEOPLE).rename(columns={"age": "years"})
        keys |= {"key_columns": ["code", "line"], "columns": {"pid": "line", "age": "years"}}
    result = harmonised(tmp_path, frame, **keys)
    assert by_household(result, "equivalent_size") == pytest.approx(SCALES[scale])
    own = [total / adults for total, adults in zip(TOTALS, SCALES[scale], strict=True)]
    assert by_household(result, "welfare_own") == pytest.approx(own)
    assert by_household(result, "welfare") == [210, 150, 130, 0]


def test_a_column_of_equivalent_adults_applies_to_amounts_per_head(tmp_path):
    frame = HOMES.assign(adults=[2.5, 0, 1.25, None], each=[210, 150, 130, 10])
    keys = welfare(column="each", per="person", scale={"column": "adults"})
    result = harmonised(tmp_path, frame, welfare=keys)
    assert values(result, "welfare_own") == [336, None, 208, None]
    assert values(result, "welfare") == [210, None, 130, None]
    assert counts(result)["scale_unknown"] == 2
    assert "welfare_negative" not in result.table.column_names


def test_members_own_incomes_are_pooled_and_a_missing_age_blanks_the_household(tmp_path):
    people = PEOPLE.assign(pay=[900, -60, None, None, 150, 0, 260, 1, 2, 3], age=[*PEOPLE.age[:-1], None])
    deliver(tmp_path, "roster.csv", people)
    keys = welfare(column="pay", per="person", scale="oecd_modified", missing_part="zero")
    result = harmonised(tmp_path, HOMES, tables=ROSTER, welfare=keys)
    assert values(result, "welfare") == [210] * 4 + [150, 130, 130] + [None] * 3
    assert values(result, "welfare_own") == pytest.approx([400] * 4 + [150, 200, 200] + [None] * 3)
    assert (counts(result)["scale_unknown"], counts(result)["missing_member_amount"]) == (3, 2)


def test_a_person_s_part_is_not_added_to_a_household_s(tmp_path):
    deliver(tmp_path, "roster.csv", PEOPLE.assign(pay=range(10)))
    with pytest.raises(DeliveryError, match="pay differs among the members"):
        harmonised(tmp_path, HOMES, tables=ROSTER, welfare=welfare(column=["food", "pay"]))


def test_an_oecd_scale_never_takes_the_age_on_a_household_s_row(tmp_path):
    with pytest.raises(DeliveryError, match=r"needs each member's age.*welfare\.children"):
        harmonised(tmp_path, HOMES.assign(age=40), welfare=welfare(scale="oecd"), columns={"age": "age"})


@pytest.mark.parametrize(("choice", "own"), [("zero", 0), ("keep", -200)])
def test_negative_welfare_is_counted_with_its_weight(tmp_path, choice, own):
    result = harmonised(tmp_path, HOMES, welfare=welfare(negative=choice))
    assert values(result, "welfare") == [210, 150, 130, 0]
    assert values(result, "welfare_own") == [210, 150, 130, own]
    assert values(result, "welfare_negative") == [0, 0, 0, 1]
    assert "equivalent_size" not in result.table.column_names
    assert "1 of 4 rows. They stand for 50% of the people" in result.facts.findings[0].message  # 120 of 240


def test_the_design_may_take_several_columns(tmp_path):
    frame = HOMES.assign(region=["a|b", "a", "a", None], psu=["c", "b|c", "d", "d"])
    design = {"psu": ["region", "psu"], "strata": "zone"}
    result = harmonised(tmp_path, frame, welfare=welfare(), design=design, identifiers=["psu"])
    assert values(result, "psu") == [r"a\|b|c", r"a|b\|c", "a|d", None]
    assert values(result, "strata") == [2, 1, 2, 1]
    assert values(result, "provider_psu") == list(frame.psu)
    assert counts(result)["design_missing"] == 1


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"welfare": welfare(column=["food", "FOOD"])}, "welfare.column names one of them twice"),
        ({"welfare": welfare(column=[])}, "welfare.column should be one name"),
        ({"welfare": welfare(scale="oced")}, "welfare.scale should be per_capita, oecd"),
        ({"welfare": welfare(scale={"base": 1})}, "welfare.scale.column is required"),
        ({"welfare": welfare(scale={"column": "adult"})}, "welfare.scale.column names adult, which is not"),
        ({"welfare": welfare(divide_by=["indx"])}, "welfare.divide_by names indx, which is not"),
        ({"welfare": welfare(divide_by=[{"column": "index", "bse": 100}])}, "Did you mean base"),
        ({"welfare": welfare(children="kids")}, "welfare.children has no effect"),
        ({"design": {"psu": ["zone", "ea"]}}, "design.psu names ea, which is not"),
        ({"design": {"psu": "zone"}, "columns": {"psu": "code"}}, "name different columns"),
    ],
)
def test_config_check_names_each_mistake(tmp_path, keys, message):
    (tmp_path / "pip-assets.yml").write_text("release: '20220909'\n")
    describe(tmp_path, **deliver(tmp_path, "hh.csv", HOMES) | {"welfare": welfare()} | keys)
    assert message in " ".join(finding.message for finding in check_config(tmp_path).findings)


def test_further_columns_come_in_the_table_s_order_with_their_labels(tmp_path):
    deliver(tmp_path, "roster.csv", PEOPLE[::-1])
    labels = {"zone": {1: "West", 2: "East", 3: "Unused"}, "kids": {0: "None"}}
    pyreadstat.write_sav(HOMES, tmp_path / "deliveries/hh.sav", variable_value_labels=labels)
    describe(tmp_path, current_file="deliveries/hh.sav", tables=ROSTER, welfare=welfare(), columns=None)
    dataset = load_dataset(tmp_path, "lcs")
    found = delivered_columns(tmp_path, dataset, ["ZONE", "kids", "persons.Age", "absent"])
    assert list(found) == ["ZONE", "kids", "persons.Age"]
    assert (found["ZONE"].labels, found["kids"].labels) == (labels["zone"], labels["kids"])
    rows = harmonise(tmp_path, dataset).table.to_pandas()[["code", "line"]].merge(PEOPLE).merge(HOMES)
    for name, column in (("ZONE", rows.zone), ("kids", rows.kids), ("persons.Age", rows.age)):
        assert found[name].values.to_pylist() == list(column)
