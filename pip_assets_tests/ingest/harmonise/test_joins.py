import pandas as pd
import pytest

from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.harmonise.joins import Link
from pip_assets_tests.support.delivered_survey import (
    ROSTER,
    WEIGHTS,
    WELFARE,
    deliver,
    harmonised,
    households,
    roster,
)

PEOPLE_BY_WELFARE = dict(zip(WELFARE, WEIGHTS, strict=True))


def with_roster(root, persons, frame=None, **changes):
    deliver(root, "roster.csv", persons)
    return harmonised(root, frame, **{"tables": ROSTER} | changes)


def people_by_welfare(result):
    return pytest.approx(result.table.to_pandas().groupby("welfare").weight.sum().to_dict(), rel=1e-14)


@pytest.mark.parametrize("size", ["size", None])
def test_a_roster_gives_a_row_per_person_and_the_same_distribution(tmp_path, size):
    result = with_roster(tmp_path, roster(), household_size=size, columns={"age": "years", "pid": "line"})
    assert people_by_welfare(result) == PEOPLE_BY_WELFARE and result.facts.findings == ()
    assert result.table.select(["code", "pid", "age", "weight"]).slice(0, 3).to_pydict() == {
        "code": ["007", "007", "012"],
        "pid": [1, 2, 1],
        "age": [31, 35, 30],
        "weight": [100.5, 100.5, 200],
    }


def test_orphans_are_counted_and_an_incomplete_roster_changes_no_total(tmp_path):
    strays = pd.DataFrame({"code": ["999", "999", None], "line": [1, 2, 1]})
    result = with_roster(tmp_path, pd.concat([roster().query("code != '100'")[1:], strays]))
    assert result.facts.links == {"persons": Link(rows=10, orphans=3, unmatched=1, is_roster=True)}
    counts = [(finding.code, finding.count) for finding in result.facts.findings]
    assert counts == [("orphans", 3), ("unmatched", 1), ("roster_differs", 1)]
    assert people_by_welfare(result) == PEOPLE_BY_WELFARE


def test_a_weight_of_people_is_shared_from_the_household_and_kept_from_the_roster(tmp_path):
    weight = {"column": "people", "per": "person"}
    shared = with_roster(tmp_path, roster(), households().assign(people=WEIGHTS), weight=weight)
    own = roster().merge(households()[["code", "wt"]]).rename(columns={"wt": "people"})
    assert people_by_welfare(shared) == people_by_welfare(with_roster(tmp_path, own, weight=weight)).expected
    assert people_by_welfare(shared) == PEOPLE_BY_WELFARE


def test_a_key_that_lost_its_zeros_in_one_file_still_joins(tmp_path):
    persons = roster().query("code != '0100'").astype({"code": int})
    result = with_roster(tmp_path, persons, households()[:3])
    assert result.facts.links["persons"] == Link(6, 0, 0, True) and result.table["code"][0].as_py() == "007"


def test_a_second_table_of_persons_joins_on_the_whole_key(tmp_path):
    deliver(
        tmp_path, "school.csv", roster().assign(grade=roster().years - 30)[["code", "line", "grade"]][::-1]
    )
    tables = ROSTER | {"school": ROSTER["persons"] | {"file": "deliveries/school.csv"}}
    table = with_roster(tmp_path, roster(), tables=tables, columns={"age": "years", "educy": "grade"}).table
    assert [age - 30 for age in table["age"].to_pylist()] == table["educy"].to_pylist() and len(table) == 9


@pytest.mark.parametrize(
    "keys",
    [
        {"row_unit": "person", "key_columns": None},
        {"columns": {"hhid": "code", "pid": "line"}, "key_columns": None, "household_size": None},
        {"columns": {"pid": "line"}, "key_columns": ["code", "line"], "household_size": None},
    ],
)
def test_a_file_of_persons_gives_the_same_distribution(tmp_path, keys):
    assert people_by_welfare(harmonised(tmp_path, roster().merge(households()), **keys)) == PEOPLE_BY_WELFARE


def test_persons_take_their_households_values_from_a_table(tmp_path):
    deliver(tmp_path, "homes.csv", households())
    keys = {
        "tables": {"homes": {"file": "deliveries/homes.csv", "joins": "code"}},
        "key_columns": ["code", "line"],
    }
    with pytest.raises(DeliveryError, match="`row_unit: person`"):
        harmonised(tmp_path, roster(), **keys)
    assert people_by_welfare(harmonised(tmp_path, roster(), **keys, row_unit="person")) == PEOPLE_BY_WELFARE


@pytest.mark.parametrize("key", [["code", "line"], ["code"]])
def test_persons_are_not_taken_for_households(tmp_path, key):
    with pytest.raises(DeliveryError, match="Is a row a person"):
        harmonised(tmp_path, roster().merge(households()), key_columns=key)


@pytest.mark.parametrize(
    ("persons", "frame", "key", "cause"),
    [
        (
            roster(),
            pd.concat([households(), households()[:1]]),
            ["code", "line"],
            "hh.csv repeats a value of code in 1",
        ),
        (roster(), households(), ["code"], "roster.csv repeats a value of code in 5"),
        (roster().assign(code="x"), households(), ["code", "line"], "No row of roster.csv matches"),
    ],
)
def test_files_that_cannot_be_joined_are_refused(tmp_path, persons, frame, key, cause):
    with pytest.raises(DeliveryError, match=cause):
        with_roster(tmp_path, persons, frame, tables={"persons": ROSTER["persons"] | {"key": key}})


def test_a_key_written_as_a_float_in_one_file_still_joins(tmp_path):
    persons = roster().query("code != '0100'").astype({"code": float})
    assert with_roster(tmp_path, persons, households()[:3]).facts.links["persons"] == Link(6, 0, 0, True)
