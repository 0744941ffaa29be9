import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, SECOND


def counts(ended, end):
    return [stage["counts"][end] for stage in ended.json["stages"].values()]


def test_a_run_reports_each_stage(builder):
    ended = command(builder.root, "run", "--json")
    assert (ended.status, ended.json["outcome"]) == (0, "success")
    assert list(ended.json["stages"]) == ["acquire", "validate", "clean", "metadata", "deflate", "estimates"]
    assert ended.json["stages"]["clean"]["counts"] == {
        "succeeded": 2,
        "cached": 0,
        "failed": 0,
        "blocked": 0,
        "skipped": 0,
    }


@pytest.mark.parametrize("how", ["cut_off", "empty", "not_stata"])
def test_one_bad_file_makes_the_run_partial_and_is_named(builder, how):
    builder.corrupt_survey(SECOND, how)
    ended = command(builder.root, "run", "--json")
    [failure] = [failure for stage in ended.json["stages"].values() for failure in stage["failures"]]
    assert (ended.status, failure["survey_id"], failure["error_type"]) == (3, SECOND, "corrupt_file")
    assert counts(ended, "succeeded")[-1] == 1

    again = command(builder.root, "run")
    assert again.status == 3
    assert failure["condition_msg"] in again.out


def test_a_source_that_is_gone_fails_the_run(builder):
    builder.set_config("source.path", "elsewhere")
    ended = command(builder.root, "run")
    assert ended.status in (1, 2)
    assert "elsewhere" in ended.out + ended.err


@pytest.mark.parametrize(
    "selection", [["--surveys", FIRST], ["--surveys", FIRST_OUTPUT.lower()], ["--countries", "xaa"]]
)
def test_a_selection_builds_only_what_it_names(builder, selection):
    assert counts(command(builder.root, "run", *selection, "--json"), "succeeded") == [1] * 6
    assert [row["survey_id"] for row in command(builder.root, "inventory", "--json").json] == [FIRST]


@pytest.mark.parametrize("spelling", [["XAA,XAB"], ["XAA, XAB"], ["XAA", "--countries", "XAB"]])
def test_a_list_takes_commas_or_a_repeated_option(builder, spelling):
    assert counts(command(builder.root, "run", "--countries", *spelling, "--json"), "succeeded") == [2] * 6


def test_acquire_and_validate_each_run_one_stage(builder):
    assert counts(command(builder.root, "acquire", "--json"), "succeeded") == [2, 0, 0, 0, 0, 0]
    assert counts(command(builder.root, "validate", "--json"), "succeeded") == [0, 2, 0, 0, 0, 0]


def test_the_two_ways_to_force_exclude_each_other(built):
    ended = command(built.root, "run", "--force", "--force-surveys", FIRST)
    assert ended.status == 2
    assert "--force-surveys" in ended.err


def test_a_plan_gives_the_old_and_new_value(builder):
    builder.set_cpi(FIRST, 1.039)
    command(builder.root, "run")
    assert command(builder.root, "plan", "--json").json["nodes"] == []

    builder.set_cpi(FIRST, 1.14286)
    assert "CPI XAA HBS 2018, 2017 base: 1.0390 -> 1.1429" in command(builder.root, "plan").out
    nodes = command(builder.root, "plan", "--json").json["nodes"]
    assert [(n["stage"], n["entity_id"]) for n in nodes] == [
        (s, FIRST_OUTPUT) for s in ("metadata", "deflate", "estimates")
    ]
    [reason] = nodes[1]["reasons"]
    assert (reason["reason"], reason["old"], reason["new"]) == ("aux_cpi_changed", 1.039, 1.14286)


def test_a_plan_shows_enough_digits_to_tell_a_small_change(builder):
    builder.set_cpi(FIRST, 1.5)
    command(builder.root, "run")
    builder.set_cpi(FIRST, 1.500002)
    assert "1.500000 -> 1.500002" in command(builder.root, "plan").out


def test_a_plan_of_a_new_workspace_writes_nothing(builder):
    before = set(builder.root.rglob("*"))
    assert "would build 12 nodes of 2 surveys" in command(builder.root, "plan").out
    assert set(builder.root.rglob("*")) == before
