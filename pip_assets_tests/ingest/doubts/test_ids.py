"""Ids that do not identify households, or that recur."""

import numpy as np
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets_tests.ingest.doubts.surveys import (
    PER_PERSON,
    asked,
    examined,
    homes,
    per_head,
    persons,
    settled,
)
from pip_assets_tests.support.delivered_survey import PIP_ID, ROSTER, deliver
from pip_assets_tests.support.two_surveys import two_surveys

HOMES = homes()
PEOPLE = persons(HOMES)
AVERAGED = {"column": "wt", "per": "household", "stacked": "average"}
WHOLE_IDS = [
    {"columns": {"hhid": {"from": ["ea", "number"]}}},
    {"columns": {"hhid": ["ea", "number"]}},
    {"columns": {"hhid": "number"}, "design": {"psu": "ea"}},
]


def test_households_that_share_a_number_stop(tmp_path):
    assert asked(tmp_path, HOMES, columns={"hhid": "number"}) == ["columns.hhid"]
    assert asked(tmp_path, HOMES, columns={"hhid": "number"}, rules={"max_duplicate_keys": 290}) == []


@pytest.mark.parametrize(
    "keys", [*WHOLE_IDS, {"columns": {"hhid": "number"}, "key_columns": ["ea", "number"]}]
)
def test_the_whole_key_becomes_the_id(tmp_path, keys):
    assert settled(tmp_path, HOMES, **keys).hhid.nunique() == 300


@pytest.mark.parametrize("size", ["size", None])
@pytest.mark.parametrize("person", [{"pid": "line"}, {}])
def test_strangers_are_never_pooled(tmp_path, size, person):
    frame = PEOPLE.assign(pay=per_head(PEOPLE))
    keys = {"welfare": PER_PERSON, "row_unit": "person", "household_size": size}
    assert asked(tmp_path, frame, columns={"hhid": "number"} | person, **keys)[0] == "columns.hhid"
    for whole in WHOLE_IDS:
        table = settled(tmp_path, PEOPLE, **keys | whole | {"columns": whole["columns"] | person})
        assert list(table.welfare) == pytest.approx(per_head(PEOPLE)) and table.hhid.nunique() == 300


def test_a_few_dwellings_of_two_households_stop_the_adding_up(tmp_path):
    frame = PEOPLE.assign(dwelling=PEOPLE.code - (PEOPLE.code % 60 == 0))
    columns = {"hhid": "dwelling", "pid": "line"}
    assert asked(tmp_path, frame, welfare=PER_PERSON, household_size=None, columns=columns) == [
        "columns.hhid"
    ]


def test_an_id_of_a_few_values_hides_no_other_question(tmp_path):
    frame = HOMES.assign(part=1 + HOMES.code // 290, spend=HOMES.spend.round(-3).mask(HOMES.code % 5 == 0, 0))
    assert asked(tmp_path, frame, columns={"hhid": "part"}) == ["columns.hhid", "welfare.real_values"]


def test_a_number_that_as_many_persons_share_as_the_size_says_is_the_household_s(tmp_path):
    result = examined(tmp_path, PEOPLE, columns=None, row_unit="person")
    assert result.doubts == [] and len(result.table["hhid"].unique()) == 300
    assert "`columns.hhid: {from: code}`" in result.facts.findings[-1].message


@pytest.mark.parametrize("keys", [{"row_unit": "person"}, {"tables": ROSTER}])
def test_a_release_takes_an_id_that_the_dataset_file_does_not_map(tmp_path, keys):
    two_surveys(tmp_path)
    deliver(tmp_path, "roster.csv", PEOPLE[["code", "line"]])
    welfare = {"column": "spend", "period": "month", "per": "household"}
    examined(tmp_path, HOMES if "tables" in keys else PEOPLE, welfare=welfare, columns=None, **keys)
    workspace = Workspace(tmp_path)
    workspace.run()
    assert workspace.load(PIP_ID).hhid.nunique() == 300
    workspace.freeze_release()
    assert workspace.test_release().passed


def test_clusters_and_ages_are_not_taken_for_households(tmp_path):
    frame = HOMES.assign(pay=HOMES.spend, years=HOMES.spend % 70).rename(columns={"ea": "v1"})
    keys = {"household_size": None, "columns": None, "weight": {"column": "wt", "per": "person"}}
    assert asked(tmp_path, frame, welfare=PER_PERSON, **keys) == []


@pytest.mark.parametrize("name", ["folio", "v7"])
def test_a_household_s_number_that_nobody_named_is_asked_about(tmp_path, name):
    frame = PEOPLE.assign(pay=per_head(PEOPLE)).rename(columns={"code": name})
    keys = {"welfare": PER_PERSON, "household_size": None, "columns": None, "row_unit": "person"}
    assert asked(tmp_path, frame, **keys) == ["columns.hhid"]
    assert asked(tmp_path, frame, confirmed="columns.hhid", **keys) == []


@pytest.mark.parametrize("key", [None, ["code", "copy"]])
def test_draws_that_are_not_named_as_such_stop(tmp_path, key):
    frame = pd.concat([HOMES.assign(copy=n, spend=HOMES.spend + n) for n in range(1, 6)])
    assert asked(tmp_path, frame, key_columns=key) == ["columns.imputation_id"]
    table = settled(tmp_path, frame, key_columns=key, columns={"hhid": "code", "imputation_id": "copy"})
    assert table.hhid.nunique() == 300


def test_draws_are_seen_by_their_column_though_each_row_has_an_id_of_its_own(tmp_path):
    frame = pd.concat([HOMES.assign(implicate=n, code=HOMES.code * 10 + n) for n in range(1, 6)])
    assert asked(tmp_path, frame, row_unit="household") == ["columns.imputation_id"]
    assert asked(tmp_path, frame, row_unit="household", confirmed="columns.imputation_id") == []


def test_members_are_never_counted_across_the_rounds_of_one_file(tmp_path):
    frame = pd.concat([PEOPLE.assign(quarter=n) for n in range(1, 5)])
    keys = {"welfare": PER_PERSON, "same_households": True, "columns": {"hhid": "code", "pid": "line"}}
    assert asked(tmp_path, frame, **keys) == ["columns.hhid"]
    assert asked(tmp_path, frame, welfare=PER_PERSON, row_unit="person") == ["columns.hhid"]
    table = settled(tmp_path, frame, key_columns=["quarter", "code", "line"], **keys)
    assert list(table.welfare) == pytest.approx(per_head(frame)) and table.hhid.nunique() == 300


def test_members_are_counted_within_their_draw(tmp_path):
    frame = pd.concat([PEOPLE.assign(copy=n) for n in (1, 2, 3)])
    columns = {"hhid": "code", "pid": "line", "imputation_id": "copy"}
    table = settled(tmp_path, frame, welfare=PER_PERSON, household_size=None, columns=columns)
    assert list(table.hsize) == list(frame["size"]) and table.hhid.nunique() == 300


@pytest.mark.parametrize("rows", [lambda frame: frame, persons])
@pytest.mark.parametrize("stacked", ["average", "add"])
def test_a_panel_is_asked_about(tmp_path, rows, stacked):
    later = HOMES.assign(spend=(HOMES.spend * np.random.default_rng(1).lognormal(0, 0.4, 300)).round())
    files = [rows(HOMES), rows(later[150:])]
    keys = {
        "weight": AVERAGED | {"stacked": stacked},
        "row_unit": "person" if rows is persons else "household",
    }
    assert asked(tmp_path, files, **keys) == ["same_households"]
    assert settled(tmp_path, files, same_households=True, **keys).hhid.nunique() == 300
    assert settled(tmp_path, files, design={"psu": "code"}, **keys).hhid.nunique() == 300
    assert settled(tmp_path, files, same_households=False, **keys).hhid.nunique() == 450


def test_numbers_that_plainly_restart_in_each_file_are_no_question(tmp_path):
    assert settled(tmp_path, [HOMES, homes(seed=1)], weight=AVERAGED).hhid.nunique() == 600
