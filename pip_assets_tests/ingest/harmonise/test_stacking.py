"""Several files stacked, whose household numbers restart."""

import pandas as pd
import pyreadstat
import pytest

from pip_assets import Workspace
from pip_assets.formats.deliveries.delivery import DeliveryError
from pip_assets.ingest.dataset_file.checks import check_config
from pip_assets.ingest.harmonise.harmonise import harmonise
from pip_assets_tests.support.delivered_survey import PIP_ID, deliver, describe, load_dataset
from pip_assets_tests.support.two_surveys import two_surveys

FIRST = pd.DataFrame({"code": [1, 2], "zone": [1, 2], "size": [2, 1], "wt": [10, 20], "spend": [100, 300]})
SECOND = pd.DataFrame({"SPEND": [90.75, 80], "Wt": [5, 15], "size": [3, 2], "zone": [2, 1], "code": [1, 2]})
WELFARE, WEIGHTS = [600, 3600, 363, 480], [20, 20, 15, 30]
ADDED = {"column": "wt", "per": "household", "stacked": "add"}
AVERAGED = {"column": "wt", "per": "household", "stacked": "average"}


def described(root, frames=(FIRST, SECOND), names=("q1.dta", "q2.csv"), **keys):
    files = [deliver(root, name, frame)["current_file"] for name, frame in zip(names, frames, strict=True)]
    describe(root, current_file=files, **{"weight": ADDED} | keys)


def stacked(root, *arguments, **keys):
    described(root, *arguments, **keys)
    return harmonise(root, load_dataset(root, "lcs"))


def members(frame):
    rows = frame.loc[frame.index.repeat(frame["size"])]
    return rows.assign(line=rows.groupby("code").cumcount() + 1)


def test_columns_match_in_any_case_and_order_and_households_stay_apart(tmp_path):
    result = stacked(tmp_path, columns={"hhid": "code"})
    table = result.table.to_pydict()
    assert (table["welfare"], table["weight"]) == (WELFARE, WEIGHTS)
    assert (table["hhid"], table["stacked_file"]) == (["1|1", "1|2", "2|1", "2|2"], [1, 1, 2, 2])
    (finding,) = result.facts.findings
    assert finding.severity == "note" and "85 people (by file: 40; 45)" in finding.message


def test_members_are_counted_within_their_file(tmp_path):
    keys = {"key_columns": None, "household_size": None, "columns": {"hhid": "code", "pid": "line"}}
    table = stacked(tmp_path, (members(FIRST), members(SECOND)), **keys).table
    assert table["welfare"].to_pylist() == [600, 600, 3600, 363, 363, 363, 480, 480]


def test_each_roster_joins_the_main_file_in_its_place(tmp_path):
    rosters = [
        deliver(tmp_path, f"r{n}.csv", members(frame)[["code", "line"]])["current_file"]
        for n, frame in enumerate((FIRST, SECOND))
    ]
    persons = {"file": rosters, "key": ["code", "line"], "joins": "code"}
    table = stacked(tmp_path, household_size=None, tables={"persons": persons}).table
    assert table["hsize"].to_pylist() == [2, 2, 1, 3, 3, 3, 2, 2]
    with pytest.raises(DeliveryError, match="repeats a value of code"):
        stacked(tmp_path, tables={"persons": persons | {"file": rosters[0]}})


def test_each_file_s_numbers_are_read_in_its_own_way(tmp_path):
    described(
        tmp_path,
        names=("q1.csv", "q2.csv"),
        welfare={"column": "spend", "period": "year", "per": "person", "missing_values": "refused"},
    )
    (tmp_path / "deliveries/q1.csv").write_text(
        "code,zone,size,wt,spend\n1,1,1,1.5,1200.5\n2,1,1,1,refused\n"
    )
    (tmp_path / "deliveries/q2.csv").write_text(
        "code;zone;size;wt;spend\n1;1;1;1,5;1.200,5\n2;1;1;1;refused\n"
    )
    table = harmonise(tmp_path, load_dataset(tmp_path, "lcs")).table
    assert table["welfare"].to_pylist() == [1200.5, None, 1200.5, None]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (SECOND.drop(columns="Wt"), "wt is a column of q1.dta, but not of q2.csv"),
        (SECOND.assign(zone=["a", "b"]), "zone holds text in q2.csv and numbers in q1.dta"),
        (SECOND[:0], "q2.csv has no records"),
    ],
)
def test_files_that_differ_are_refused(tmp_path, second, message):
    with pytest.raises(DeliveryError, match=message):
        stacked(tmp_path, (FIRST, second))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({1: "Urban"}, "1 is Rural in q1.dta, but Urban in q2.dta"),
        ({0: "rural"}, "Rural is 1 in q1.dta, but 0"),
    ],
)
def test_labels_that_differ_are_refused_until_the_codes_are_said_to_agree(tmp_path, labels, message):
    for name, own in (("q1.dta", {1: "Rural", 2: "Urban"}), ("q2.dta", labels)):
        pyreadstat.write_dta(FIRST, tmp_path / name, variable_value_labels={"zone": own})
    describe(tmp_path, current_file=["q1.dta", "q2.dta"])
    with pytest.raises(DeliveryError, match=message):
        harmonise(tmp_path, load_dataset(tmp_path, "lcs"))
    describe(tmp_path, current_file=["q1.dta", "q2.dta"], same_codes="zone", weight=ADDED)
    result = harmonise(tmp_path, load_dataset(tmp_path, "lcs"))
    assert result.table["urban"].to_pylist() == [0, 1, 0, 1]
    assert "stacked_twice" in [finding.code for finding in result.facts.findings]


def test_config_check_names_the_file_that_lacks_a_column(tmp_path):
    two_surveys(tmp_path)
    described(tmp_path, (FIRST, SECOND.drop(columns="Wt")), design={"strata": "stacked_file"})
    messages = [finding.message for finding in check_config(tmp_path).findings]
    assert messages == ["weight.column names wt, which is not a column of deliveries/q2.csv."]


def test_a_stack_validates_runs_and_follows_a_change_to_any_file(tmp_path):
    two_surveys(tmp_path)
    welfare = {"column": "spend", "period": "day", "per": "household", "scale": "sqrt", "negative": "keep"}
    keys = {"weight": AVERAGED, "welfare": welfare, "columns": {"hhid": "code"}, "design": {"strata": "zone"}}
    described(tmp_path, same_households=False, **keys)
    workspace = Workspace(tmp_path)
    assert not [f for f in workspace.validate_dataset("lcs").findings if f.severity in ("error", "warning")]
    workspace.run()
    records = workspace.load(PIP_ID)
    assert records["weight"].sum() == 42.5
    assert sorted(records["welfare_own"] / 365) == pytest.approx(
        [90.75 / 3**0.5, 80 / 2**0.5, 100 / 2**0.5, 300]
    )
    deliver(tmp_path, "q2.csv", SECOND.assign(Wt=[5, 25]))
    workspace.run()
    assert workspace.load(PIP_ID)["weight"].sum() == 52.5
    assert workspace.freeze_release().path.is_dir()
