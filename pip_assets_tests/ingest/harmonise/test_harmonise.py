import pandas as pd
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.harmonise import harmonise
from pip_assets.ingest.source.checksum import INGEST_VERSION
from pip_assets_tests.support.delivered_survey import (
    FORMATS,
    WEIGHTS,
    WELFARE,
    harmonised,
    households,
    load_dataset,
)


def column(result, name):
    return result.table[name].to_pylist()


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_this_table_in_this_ingest_version(tmp_path, kind):
    result = harmonised(tmp_path, name=f"hh.{kind}")
    assert INGEST_VERSION == 2 and result.facts.findings == ()
    assert result.table.to_pydict() == {
        "welfare": WELFARE,
        "weight": WEIGHTS,
        "hsize": [2, 3, 1, 3],
        "urban": [1, 0, 1, 0],
        "code": ["007", "012", "100", "0100"],
    }


@pytest.mark.parametrize(
    ("period", "daily"), [("day", 1500), ("week", 1500 / 7), ("month", 1500 * 12 / 365), ("year", 1500 / 365)]
)
def test_periods_become_a_year_of_365_days(tmp_path, period, daily):
    result = harmonised(tmp_path, welfare={"column": "spend", "period": period, "per": "person"})
    assert column(result, "welfare")[2] / 365 == pytest.approx(daily, rel=1e-14)


def test_weights_that_count_people_are_kept_and_absent_ones_count_each_person(tmp_path):
    assert column(harmonised(tmp_path, weight={"column": "WT", "per": "person"}), "weight") == list(
        households().wt
    )
    unweighted = harmonised(tmp_path, weight=None, confirmed="weight")
    assert column(unweighted, "weight") == [2, 3, 1, 3] and unweighted.facts.findings[0].code == "no_weight"


def test_a_household_without_members_has_no_welfare_and_is_counted(tmp_path):
    result = harmonised(tmp_path, households().assign(size=[0, None, 1, 3]))
    assert column(result, "welfare") == [None, None, *WELFARE[2:]]
    assert [(f.code, f.count) for f in result.facts.findings] == [("rows_without_amounts", 2)]


def test_codes_are_matched_as_numbers_words_or_labels(tmp_path):
    values = {"01": 0, "ville": "urban", 9: None}
    frame = households().assign(zone=["1", " VILLE", "9", "8"])
    result = harmonised(tmp_path, frame, columns={"urban": {"from": "zone", "values": values}})
    assert column(result, "urban") == [0, 1, None, None] and result.facts.unmapped == {"urban": 1}
    labelled = households().assign(zone=pd.Categorical(["Ville", "Brousse", "Ville", "Brousse"]))
    steps = {"urban": {"from": "zone", "values": {"Ville": 1, "Brousse": 0}}, "subnatid1": "zone"}
    result = harmonised(tmp_path, labelled, "hh.dta", columns=steps)
    assert column(result, "urban") == [1, 0, 1, 0] and column(result, "subnatid1") == list(labelled.zone)


def test_the_dictionarys_own_words_need_no_values(tmp_path):
    frame = households().assign(zone=["Urban", "rural", "1", None])
    assert column(harmonised(tmp_path, frame, columns={"urban": "zone"}), "urban") == [1, 0, 1, None]


def test_codes_whose_labels_contradict_the_dictionary_are_refused(tmp_path):
    frame = households().assign(zone=pd.Categorical(["Urban", "Rural"] * 2, ["Urban", "Rural"]))
    with pytest.raises(DeliveryError, match="labels 0 as Urban, which is 1 in urban"):
        harmonised(tmp_path, frame, "hh.dta", columns={"urban": "zone"})


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (
            households().rename(columns={"spend": "spent"}),
            r"welfare.column names spend.*Did you mean spent\?",
        ),
        (households().assign(spend=[1, "about 987654", 2, 3]), "column spend: the value in record 2"),
        (households().assign(zone=[987654] * 4), "no value that columns.urban.values lists"),
        (households()[:0], "no records"),
    ],
)
def test_a_delivery_that_does_not_fit_is_refused_without_quoting_it(tmp_path, frame, cause):
    with pytest.raises(DeliveryError, match=cause) as caught:
        harmonised(tmp_path, frame)
    assert "987654" not in str(caught.value)


def test_text_in_another_encoding_is_refused_only_where_it_would_go_on(tmp_path):
    harmonised(tmp_path)
    households().assign(name="Côte").to_csv(
        tmp_path / "deliveries" / "hh.csv", index=False, encoding="cp1252"
    )
    dataset = load_dataset(tmp_path, "lcs")
    assert column(harmonise(tmp_path, dataset), "welfare") == WELFARE
    with pytest.raises(DeliveryError, match="Set `encoding`"):
        harmonise(tmp_path, dataset.model_copy(update={"identifiers": ["name"]}))


def test_values_out_of_bounds_are_deleted_only_on_request(tmp_path):
    frame = households().assign(years=[30, 999, 121, -9])
    steps = {"age": {"from": "years", "missing_values": [-9]}}
    keys = {"columns": steps, "column_rules": {"age": {"max": 120}, "spend": {"min": 800}}}
    assert column(harmonised(tmp_path, frame, **keys), "age") == [30, 999, 121, None]
    result = harmonised(tmp_path, frame, **keys, rules={"drop_out_of_bounds": True})
    assert column(result, "age") == [30, None, None, None] and column(result, "welfare")[1] is None
    assert result.facts.dropped == {"spend": 1, "age": 2}


def test_only_listed_fields_and_identifiers_go_on(tmp_path):
    frame = households().assign(ha=[0.5, 1, 2, 3], AREA=["01", "02", "03", "04"], age=40)
    result = harmonised(
        tmp_path,
        frame,
        columns={"land": "ha", "hhid": "code"},
        fields={"land": {"type": "number"}},
        identifiers=["area"],
    )
    assert result.table.column_names == [
        "welfare",
        "weight",
        "hsize",
        "hhid",
        "land",
        "code",
        "provider_area",
    ]
    assert result.facts.findings[0].message.endswith("lists them: age.")
