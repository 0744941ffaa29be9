import pandas as pd
import pytest
import yaml

from pip_assets.ingest.harmonise.harmonise import harmonise
from pip_assets.model.errors import UsageError
from pip_assets_tests.support.delivered_survey import load_dataset
from pip_assets_tests.support.own_survey import SURVEY_ID, households

UNITS = ["welfare.period", "welfare.per", "weight.per"]


def scaffolded(own, *files):
    own.explore(*files)
    result = own.workspace.scaffold_dataset("budget", survey_id=SURVEY_ID)
    return result, yaml.safe_load(own.file.read_text("utf-8"))


def as_stata(own, rows, **labels):
    pd.DataFrame(rows).to_stata(own.root / "deliveries" / "b.dta", write_index=False, version=118, **labels)
    return scaffolded(own, "b.dta")


def test_the_crosswalk_is_written_and_the_rest_is_flagged(own):
    own.deliver([row | {"roof": "tin"} for row in households()])
    result, values = scaffolded(own)
    assert values["columns"] == {
        "hhid": {"from": "hhid"},
        "urban": {"from": "zone", "values": {"Rural": 0, "Urban": 1}},
        "head_age": {"from": "age"},
    }
    assert (values["welfare"]["column"], values["weight"]["column"], values["household_size"]) == (
        "income",
        "wgt",
        "hhsize",
    )
    assert values["metadata"].keys() == {"abstract", "creators", "citation", "licence", "contact"}
    assert (result.todo, result.unplaced, values["in_release"]) == (UNITS, ["roof"], False)
    assert "#   roof\n" in own.file.read_text("utf-8")
    errors = [finding.key for finding in own.workspace.check_config().findings if finding.severity == "error"]
    assert errors == UNITS


def test_the_period_and_unit_are_never_guessed(own):
    result, _ = as_stata(own, households(), variable_labels={"income": "Monthly income per capita"})
    assert result.todo == UNITS


def test_the_dictionarys_name_wins_and_rival_synonyms_are_left_open(own):
    own.deliver([row | {"hsize": 3, "expenditure": 5} for row in households()])
    result, values = scaffolded(own)
    assert (values["household_size"], values["welfare"]["column"]) == ("hsize", "TODO")
    assert result.unplaced == ["hhsize", "income", "expenditure"]


@pytest.mark.parametrize(
    ("name", "codes", "labels", "expected"),
    [
        ("sex", (1, 2), {1: "1. Homme", 2: "2. Femme"}, {1: 1, 2: 0}),
        ("sex", (1, 2), None, {1: "TODO", 2: "TODO"}),
        ("female", (0, 1), {0: "No", 1: "Yes"}, {0: "TODO", 1: "TODO"}),
        ("male", (0, 1), None, None),
        ("male", (0, 1), {0: "No", 1: "Yes"}, None),
        ("male", (0, 1), {0: "Male", 1: "Female"}, {0: 1, 1: 0}),
        ("male", (1, 2), None, {1: "TODO", 2: "TODO"}),
    ],
)
def test_codes_are_translated_only_where_their_meaning_is_plain(own, name, codes, labels, expected):
    rows = [row | {"pid": n + 1, name: codes[n]} for row in households() for n in (0, 1)]
    _, values = as_stata(own, rows, value_labels={name: labels} if labels else None)
    assert values["columns"]["male"].get("values") == expected


def test_odd_names_and_labels_stay_text(own):
    rows = [row | {"on": 1} for row in households()]
    _, values = as_stata(own, rows, variable_labels={"on": "x\nin_release: true", "age": "a: [b\r\nc"})
    assert (values["in_release"], values["columns"]["head_age"]) == (False, {"from": "age"})


def test_an_untouched_file_follows_the_codebook(own):
    scaffolded(own)
    assert own.workspace.scaffold_dataset("BUDGET.yml").outcome == "unchanged"
    own.deliver([row | {"electricity": 1} for row in households()])
    own.explore()
    assert own.workspace.scaffold_dataset("budget").outcome == "written"
    values = yaml.safe_load(own.file.read_text("utf-8"))
    assert ("electricity" in values["columns"], values["survey_id"]) == (True, SURVEY_ID)


@pytest.mark.parametrize("by_scaffold", [True, False])
def test_an_edited_file_is_never_overwritten(own, by_scaffold):
    scaffolded(own) if by_scaffold else own.describe()
    own.file.write_bytes(edited := own.file.read_bytes() + b"# Ask about rent.\n")
    own.deliver([row | {"educy": 6} for row in households()])
    for _ in range(2):
        result, _ = scaffolded(own)
        assert (result.outcome, own.file.read_bytes()) == ("kept", edited)
    assert "head_educy: {from: educy}" in result.draft.read_text("utf-8")


def test_plain_answers_fill_placeholders_and_nothing_else(own):
    scaffolded(own)
    text = own.file.read_text("utf-8").replace("per: TODO", "per: person", 1)
    own.file.write_text(text, "utf-8")
    own.edit_question("What period", answer="Monthly.", status="answered")
    own.edit_question("one person's", answer="household", status="answered")
    own.edit_question("Do the weights", answer="not household, I think", status="answered")
    result = own.workspace.scaffold_dataset("budget")
    assert (result.filled, result.todo) == ({"welfare.period": "month"}, ["weight.per"])
    assert own.file.read_text("utf-8") == text.replace("period: TODO", "period: month")


def test_it_needs_a_codebook(own):
    own.describe()
    with pytest.raises(UsageError, match="has no codebook"):
        own.workspace.scaffold_dataset("budget")
    with pytest.raises(UsageError, match="Did you mean budget"):
        own.workspace.scaffold_dataset("budgte")


def filled_in(own):
    text = own.file.read_text("utf-8").replace("period: TODO", "period: year")
    text = text.replace("per: TODO", "per: household").replace("stacked: TODO", "stacked: average")
    own.file.write_text(text, "utf-8")
    return harmonise(own.root, load_dataset(own.root, "budget")).table


def test_the_design_the_line_and_breakdowns_are_proposed_and_work(own):
    rows = [
        row
        | {"grappe": n // 4, "strate": n % 2, "sex": 1 + n % 2, "zref": 410.5 + n % 2, "below": n % 2}
        | {"Roof_Type": 1 + n % 2, "education": 1 + n % 2, "rooms": 1 + n % 3}
        for n, row in enumerate(households())
    ]
    labels = {
        "sex": {1: "Male", 2: "Female"},
        "Roof_Type": {1: "Tin", 2: "Thatch"},
        "education": {1: "a", 2: "b"},
    }
    result, values = as_stata(own, rows, value_labels=labels, variable_labels={"below": "Below poverty line"})
    assert values["design"] == {"psu": "grappe", "strata": "strate"}
    assert list(values["fields"]) == ["head_age", "head_sex", "zref", "roof_type", "own_education"]
    assert (result.todo, result.unplaced) == (UNITS, ["below", "rooms"])
    assert "--line-column zref" in own.file.read_text("utf-8")
    table = filled_in(own)
    assert not {"male", "age"} & set(table.column_names)
    assert table.select(["head_sex", "roof_type", "zref", "strata"]).to_pylist()[1] == {
        "head_sex": "Female",
        "roof_type": "Thatch",
        "zref": 411.5,
        "strata": 1,
    }


def test_a_roster_gives_everyone_s_age_and_the_household_file_the_head_s(own):
    members = [{"hhid": row["hhid"], "pid": n, "age": 30 - n} for row in households() for n in (1, 2)]
    pd.DataFrame(members).to_csv(own.root / "deliveries/members.csv", index=False)
    pd.DataFrame(households()).to_csv(own.root / "deliveries/homes.csv", index=False)
    _, values = scaffolded(own, "homes.csv", "members.csv")
    assert (values["columns"]["age"], values["columns"]["head_age"]) == (
        {"from": "members.age"},
        {"from": "age"},
    )


def test_a_head_s_sex_on_every_member_s_row_is_not_the_member_s(own):
    rows = [row | {"pid": n, "sex": 1} for row in households() for n in (1, 2)]
    _, values = as_stata(own, rows, variable_labels={"sex": "Sexe du chef de ménage"})
    assert ("male" in values["columns"], "head_sex" in values["columns"]) == (False, True)
    assert values["columns"]["age"] == {"from": "age"}


def test_files_with_the_same_columns_are_stacked(own):
    for name in ("q1.csv", "q2.csv"):
        pd.DataFrame(households()).to_csv(own.root / "deliveries" / name, index=False)
    result, values = scaffolded(own, "q2.csv", "q1.csv")
    assert values["current_file"] == ["deliveries/q1.csv", "deliveries/q2.csv"]
    assert result.todo == [*UNITS, "weight.stacked", "same_households"]
    own.file.write_text(own.file.read_text("utf-8").replace("households: TODO", "households: true"), "utf-8")
    assert filled_in(own).num_rows == 2 * len(households())
