import pandas as pd
import pytest
import yaml

from pip_assets.model.errors import UsageError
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
        "age": {"from": "age"},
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
    rows = [row | {name: codes[n % 2]} for n, row in enumerate(households())]
    _, values = as_stata(own, rows, value_labels={name: labels} if labels else None)
    assert values["columns"]["male"].get("values") == expected


def test_odd_names_and_labels_stay_text(own):
    rows = [row | {"on": 1} for row in households()]
    _, values = as_stata(own, rows, variable_labels={"on": "x\nin_release: true", "age": "a: [b\r\nc"})
    assert (values["in_release"], values["columns"]["age"]) == (False, {"from": "age"})


def test_an_untouched_file_follows_the_profile(own):
    scaffolded(own)
    assert own.workspace.scaffold_dataset("BUDGET.yml").outcome == "unchanged"
    own.deliver([row | {"educy": 6} for row in households()])
    own.explore()
    assert own.workspace.scaffold_dataset("budget").outcome == "written"
    values = yaml.safe_load(own.file.read_text("utf-8"))
    assert ("educy" in values["columns"], values["survey_id"]) == (True, SURVEY_ID)


@pytest.mark.parametrize("by_scaffold", [True, False])
def test_an_edited_file_is_never_overwritten(own, by_scaffold):
    scaffolded(own) if by_scaffold else own.describe()
    own.file.write_bytes(edited := own.file.read_bytes() + b"# Ask about rent.\n")
    own.deliver([row | {"educy": 6} for row in households()])
    for _ in range(2):
        result, _ = scaffolded(own)
        assert (result.outcome, own.file.read_bytes()) == ("kept", edited)
    assert "educy: {from: educy}" in result.draft.read_text("utf-8")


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


def test_it_needs_a_profile(own):
    own.describe()
    with pytest.raises(UsageError, match="has no profile"):
        own.workspace.scaffold_dataset("budget")
    with pytest.raises(UsageError, match="Did you mean budget"):
        own.workspace.scaffold_dataset("budgte")
