import io

import pandas as pd
import pytest

from pip_assets_tests.support.command import command, command_process
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, SECOND, SECOND_OUTPUT

PROMISED = {"pip_id", "reporting_level", "preferred", "population", "mean_lcu", "mean_ppp", "median_ppp"}
PROMISED |= {"gini", "poverty_line", "headcount", "poverty_gap"}


def test_estimates_as_json_csv_a_file_and_a_table(built, tmp_path):
    options = ("estimates", "--line", "3.65", "--line", "6.85")
    rows = command(built.root, *options, "--json").json
    assert [row["poverty_line"] for row in rows] == [3.65, 6.85] * 2 and set(rows[0]) >= PROMISED
    assert rows[0]["mean_ppp"] == pytest.approx(built.expected_mean_ppp(FIRST_OUTPUT))
    printed = pd.read_csv(
        io.StringIO(command(built.root, *options, "--csv").out), float_precision="round_trip"
    )
    assert list(printed.gini) == [row["gini"] for row in rows]
    assert command(built.root, *options, "--out", tmp_path / "figures.dta").status == 0
    assert list(pd.read_stata(tmp_path / "figures.dta").gini) == list(printed.gini)
    table = command(built.root, *options).out
    assert f"{rows[3]['headcount']:.2%}" in table and "poor is below $3.65 or $6.85" in table


def test_a_label_stays_text(built):
    built.replace_survey(FIRST, built.surveys[FIRST].assign(subnatid1="=1+1 [red]\x1b[2J"))
    command(built.root, "run")
    assert r"=1+1 [red]\x1b[2J" in command(built.root, "estimates", FIRST, "--by", "subnatid1").out
    assert (
        "\"'=1+1 [red]\\x1b[2J" in command(built.root, "estimates", FIRST, "--by", "subnatid1", "--csv").out
    )


@pytest.mark.parametrize(
    "arguments",
    [
        ("estimates", "--line", "nan"),
        ("estimates", "--csv", "--json"),
        ("estimates", "--out", "figures.txt"),
        ("diff", "current", "--threshold", "-1"),
        ("diff", "current", "--measures", "mean"),
        ("diff", "nothing"),
        ("what-if", "--auxiliary", "nowhere"),
    ],
)
def test_bad_usage_ends_with_status_2(builder, arguments):
    assert command(builder.root, *arguments).status == 2


def test_an_unbuilt_workspace_has_no_rows_and_stays_unbuilt(builder):
    assert command(builder.root, "estimates", "--json").json == []
    assert "pip-assets run" in command(builder.root, "versions").out
    assert command(builder.root, "what-if", "--auxiliary", builder.root / "auxiliary").status == 1
    assert not (builder.root / "store").exists()


def test_a_damaged_output_costs_only_its_own_rows_until_the_next_run(built):
    [path] = (built.root / "store/artifacts/deflated").glob("XAA*")
    path.write_bytes(path.read_bytes()[::-1])
    ended = command(built.root, "estimates", "--line", 9, "--json")
    assert (ended.status, [row["pip_id"] for row in ended.json]) == (3, [SECOND_OUTPUT])
    assert "does not match its checksum" in ended.err
    command(built.root, "run")
    assert command(built.root, "estimates", "--line", 9).status == 0


def test_stored_estimates_load_no_array_library(built):
    command(built.root, "estimates")
    ended = command_process(built.root, "estimates", "--json", python_options=["-X", "importtime"])
    loaded = {line.rpartition("|")[2].strip() for line in ended.err.splitlines()}
    assert len(ended.json) == 2 and "msgspec" in loaded and not loaded & {"numpy", "pyarrow", "pandas"}


def test_explain_what_if_and_diff_for_people_and_programs(built):
    assert "cpi.csv, row 2, cpi2017" in command(built.root, "explain", FIRST_OUTPUT).out
    assert command(built.root, "explain", FIRST_OUTPUT, "--json").json["rows"] == 20
    what_if = ("what-if", "--auxiliary", built.root / "auxiliary", "--line", "6.85")
    assert "No figure changed" in command(built.root, *what_if).out
    old = built.cpi(FIRST)
    built.set_cpi(FIRST, 2.5)
    built.remove_cpi(SECOND)
    predicted = command(built.root, *what_if).out.replace("\r\n", "\n")
    assert f"{old} -> 2.5" in predicted and "more below $6.85" in predicted and "has no row" in predicted
    command(built.root, "run")
    predicted = predicted.replace("\nA run would build: metadata 2, deflate 2, estimates 1.\n", "")
    assert command(built.root, "diff", "--line", "6.85").out.splitlines()[1:] == predicted.splitlines()[1:]
    first = command(built.root, "versions", "--json").json[1]["version"]
    diff = command(built.root, "diff", first, "current", "--json").json
    assert (diff["added"], [entry["pip_id"] for entry in diff["removed"]]) == ([], [SECOND_OUTPUT])
    assert {cause for change in diff["changed"] for cause in change["causes"]} == {"cpi"}
