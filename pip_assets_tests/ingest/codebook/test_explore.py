import pandas as pd
import pyreadstat
import pytest

from pip_assets.model.errors import NewerFormatError
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import households, read_rows

WRITERS = {
    "dta": lambda frame, path: frame.to_stata(path, write_index=False),
    "sav": pyreadstat.write_sav,
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


def columns(exploration, table=0):
    return {column.name: column for column in exploration.profile.tables[table].columns}


def labels(own):
    return [row["label"] for row in own.workspace.questions("budget")]


def test_structure_keys_coverage_and_matches(own):
    rows = households()
    for n, row in enumerate(rows):
        row |= {"interview_date": f"2024-{7 + n % 3:02}-{1 + n % 28:02}", "age": "" if n < 7 else row["age"]}
    own.deliver(rows)
    result = own.explore()
    (table,) = result.profile.tables
    assert (table.rows, table.keys, table.path) == (120, [["hhid"]], "deliveries/budget.csv")
    assert {name: column.field for name, column in columns(result).items() if column.field} == {
        "hhid": "hhid",
        "zone": "urban",
        "hhsize": "hsize",
        "wgt": "weight",
        "income": "welfare",
        "age": "age",
    }
    assert columns(result)["age"].missing == 7
    coverage = table.coverage
    assert (coverage.period, coverage.areas) == (["2024-07", "2024-09"], {"urban": 40, "rural": 80})
    assert (coverage.households, coverage.weight_total) == (120, 6400)  # 6,358 in full.
    assert own.question("In which months")["status"] == "proposed"
    assert "| age |  | integer | 7 |" in result.page.read_text("utf-8")


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_columns(own, kind):
    expected = columns(own.explore())
    WRITERS[kind](pd.DataFrame(households()), own.root / "deliveries" / f"budget.{kind}")
    assert columns(own.explore(f"budget.{kind}")) == expected


def test_a_fixed_width_file_needs_its_widths_once(own):
    lines = (f"{row['hhid']}{row['income']:6}{row['hhsize']:2}\n" for row in households())
    (own.root / "deliveries" / "b.dat").write_text("".join(lines), "utf-8")
    explore = ("dataset", "explore", "deliveries/b.dat")
    assert "needs `--fwf-widths`" in command(own.root, *explore).err
    assert (
        command(own.root, *explore, "--fwf-widths", "4,6,2", "--fwf-col-names", "hhid,income,size").status
        == 0
    )
    (table,) = command(own.root, *explore, "--json").json["profile"]["tables"]
    assert (table["rows"], table["keys"]) == (120, [["hhid"]])
    text = own.workspace.scaffold_dataset("b").file.read_text("utf-8")
    assert "format: fwf\ncurrent_file: deliveries/b.dat\nfwf_widths: [4, 6, 2]\n" in text


def test_a_sas_file_is_described(own, shared):
    result = own.workspace.explore_dataset(shared / "data" / "sas-spss" / "sample.sas7bdat")
    assert (result.profile.tables[0].rows, columns(result)["mydate"].missing) == (5, 1)


def test_households_numbered_within_their_cluster(own):
    own.deliver([{"cluster": n // 24, "hh": n // 2 % 12, "pid": n % 2, "income": n} for n in range(120)])
    (table,) = own.explore().profile.tables
    assert (table.keys, table.coverage.households) == ([["cluster", "hh", "pid"]], 60)


def test_a_roster_is_linked_whichever_file_comes_first(own):
    own.deliver([{"HHID": f"{n:04}", "pid": p} for n in range(3, 124) for p in (1, 2)], "members.csv")
    members = own.explore("budget.csv", "members.csv").profile.tables[1]
    assert (members.joins, members.orphans) == (["hhid"], 6)
    homes = own.explore("members.csv", "budget.csv").profile.tables[1]
    assert (homes.joins, homes.orphans) == (["HHID"], 2)


def test_what_it_cannot_tell_becomes_a_question_once(own):
    own.deliver(
        [
            row | {"zone": 1 + n % 2, "consumption": n, "age": 999 if n % 5 == 0 else 30 + n % 9, "educy": ""}
            for n, row in enumerate(households())
        ]
    )
    first = own.explore().new_questions
    assert {
        "Which column holds the income or consumption to measure poverty by?",
        "What period does an amount in the welfare column cover?",
        "What do the codes in zone mean?",
        "Does 999 in age mean that the value is missing?",
        "Should educy in budget.csv be empty?",
    } <= set(labels(own))
    before = own.questions_file.read_bytes()
    assert own.explore().new_questions == []
    own.workspace.scaffold_dataset("budget")
    assert own.questions_file.read_bytes() == before
    assert len(first) == len(set(labels(own)))


def test_a_holding_is_registered_and_asks_nothing(own):
    own.explore(holding=True, note="Waiting for the codebook")
    own.explore(holding=True, provider=None)
    (row,) = read_rows(own.root / "registry" / "holdings.csv")
    assert [row[key] for key in ("provider", "file", "rows", "note")] == [
        "nso",
        "budget.csv",
        "120",
        "Waiting for the codebook",
    ]
    assert labels(own) == []
    own.workspace.scaffold_dataset("budget")
    assert "What period does an amount in income cover?" in labels(own)


def test_two_files_of_one_name_are_not_mixed(own):
    own.explore(name=None)
    own.deliver(households(40), "2025/budget.csv")
    ended = command(own.root, "dataset", "explore", "deliveries/2025/budget.csv")
    assert (ended.status, "Add --name budget if this is a new delivery" in ended.err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["deliveries/none.csv"], 2, "is not a file"),
        (["deliveries"], 2, "is not a file"),
        (["deliveries/budget.csv", "--name", "../up"], 2, "Try up"),
        (["deliveries/budget.csv", "--name", "AUX"], 2, "Try aux_"),
        (["deliveries/budget.csv", "--format", "stata"], 2, "format: "),
        (["deliveries/budget.csv", "--format", "dta"], 1, "budget.csv"),
        (["deliveries/budget.csv", "--fwf-widths", "4,x"], 2, "fwf_widths: "),
        (["deliveries/budget.csv", "--note", "later"], 2, "Add --holding"),
        (["ftp://127.0.0.1/a.csv"], 2, "not an http or https address"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing(own, arguments, status, words):
    ended = command(own.root, "dataset", "explore", *arguments)
    assert (ended.status, words in ended.err) == (status, True), ended
    assert not (own.root / "datasets").exists()


def test_a_newer_codebook_is_refused(own):
    path = own.explore().page.with_suffix(".json")
    path.write_text('{"version": 2}', "utf-8")
    with pytest.raises(NewerFormatError):
        own.workspace.scaffold_dataset("budget")
