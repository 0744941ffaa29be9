from datetime import date, timedelta

import pandas as pd
import pytest

from pip_assets.surveys import project
from pip_assets_tests.release.gates.released import OTHERS, OUTPUT, V1, V2, V3

LATER = date.today() + timedelta(30)


@pytest.fixture
def site(released_once, tmp_path):
    return released_once.copy(tmp_path / "workspace")


def included(site):
    return OUTPUT in site.workspace.check_release().included


def type_rows(site, *rows, separator=","):
    lines = ["Survey ID,Decision,Reason,Author,Date,Until", *rows]
    (site.root / "decisions.csv").write_text(
        "\r\n".join(lines).replace(",", separator) + "\r\n", "utf-8", newline=""
    )


def test_withholding_rebuilds_nothing_and_is_shown_everywhere(site):
    assert (
        site.command("decide", OUTPUT.lower(), "withhold", "--reason", "=Embargo", "--author", "ana").status
        == 0
    )
    assert site.workspace.plan().nodes == []
    assert f"Decision: {V1} is withheld by ana on {date.today()}: =Embargo." in site.command("plan").out
    assert f"Withheld from releases: {V1}" in site.command("run").out
    rows = site.workspace.estimates().set_index("pip_id")
    assert (list(rows.withheld), list(rows.series)) == ([False, False, True], [True, True, False])
    assert f"{OUTPUT} (withheld)" in site.command("estimates").out
    assert "'=Embargo" in (site.root / "decisions.csv").read_text("utf-8-sig")

    public = site.workspace.freeze_release().path / "public"
    assert OUTPUT not in set(pd.read_parquet(public / "estimates.parquet").pip_id)
    assert pd.read_parquet(public / "decisions.parquet").survey_id.tolist() == [V1]
    assert site.command("decide", V1, "--undo").status == 0
    assert included(site) and site.command("decide", "--list", "--json").json == []


def test_an_embargo_covers_later_versions_and_ends_on_its_day(site, monkeypatch):
    site.workspace.decide(V1, "withhold", reason="Embargo", until=LATER)
    site.add_survey(V2)
    assert site.blocking() == [] and not included(site)
    for day, expected in ((LATER - timedelta(1), False), (LATER, True)):
        monkeypatch.setattr(project, "date", type("Then", (), {"today": lambda day=day: day}))
        assert included(site) == expected
    assert [each.status for each in site.workspace.decisions()] == ["expired"]


def test_a_pin_passes_over_later_versions_until_it_is_replaced(site):
    site.workspace.decide(V1, "use", reason="Checked")
    site.add_survey(V2)
    site.add_survey(V3)
    site.workspace.run()
    assert site.workspace.estimates(OUTPUT).survey_id[0] == V1
    site.workspace.decide(V2, "use", reason="Checked too")
    assert f"{V1} will be retired: {V2} is pinned" in site.command("plan").out
    site.workspace.run()
    assert site.workspace.estimates(OUTPUT).survey_id[0] == V2
    assert [each.survey_id for each in site.workspace.decisions()] == [V2]


@pytest.mark.parametrize("way", ["command", "by hand"])
@pytest.mark.parametrize("admit_invalid", [True, False])
def test_an_admission_lapses_when_the_file_changes(site, way, admit_invalid):
    site.set_config("admit_invalid", admit_invalid)
    site.add_invalid(V2)
    assert site.blocking()
    if way == "command":
        site.workspace.decide(V2, "admit", reason="Checked")
    else:
        type_rows(site, f"{V2.lower()},Admit,Checked,ana,,", separator=";")
    assert bool(site.workspace.plan().nodes) != admit_invalid
    assert site.blocking() == [] and included(site)
    site.replace_survey(V2, site.surveys[V2].assign(age=1))
    assert site.blocking() and not included(site)
    assert [each.status for each in site.workspace.decisions()] == ["lapsed"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([f"{V1},withold,Why,ana,,"], "Did you mean withhold"),
        ([f"{OUTPUT},withhold,Why,ana,,"], "is not a survey_id"),
        ([f"{V1},withhold,,ana,,"], "has no reason"),
        ([f"{V1},withhold,Why,ana,,03/04/2099"], "day first or month first"),
        ([f"{V1},use,Why,ana,,", f"{V2},use,Why,ben,,"], "rows 2 and 3"),
    ],
)
def test_a_row_that_cannot_be_understood_stops_runs_and_releases(site, rows, cause):
    type_rows(site, *rows)
    for words in (["run"], ["release", "freeze"]):
        ended = site.command(*words)
        assert (ended.status, cause in ended.err) == (2, True)


def test_a_misspelt_embargo_blocks(site):
    type_rows(site, f"{V1.replace('HBS', 'HSB')},withhold,Embargo,ana,,")
    assert "Check its spelling" in site.command("run").out
    assert [finding.code for finding in site.blocking()] == ["unknown_survey"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([V1, "admit", "--reason", "Why"], "is valid"),
        ([V1, "use"], "needs a reason"),
        ([V3, "use", "--reason", "Why"], f"Did you mean {V1}"),
        ([V1, "withhold", "--reason", "Why", "--until", "2020-01-01"], "has ended already"),
        ([V1, "--undo"], "There is no decision"),
    ],
)
def test_a_mistaken_command_writes_nothing(site, words, cause):
    ended = site.command("decide", *words)
    assert (ended.status, cause in ended.err, (site.root / "decisions.csv").exists()) == (2, True, False)


def test_columns_that_people_add_are_kept(site):
    (site.root / "decisions.csv").write_text(
        f"survey_id,decision,reason,author,date,until,ticket\n{OTHERS[0]},withhold,Why,ana,,25/12/2099,T-1\n"
    )
    site.workspace.decide(V1, "use", reason="Why")
    table = pd.read_csv(site.root / "decisions.csv")
    assert (table.ticket[0], table.until[0]) == ("T-1", "2099-12-25")


@pytest.mark.parametrize("twin", [V1.replace("GPWG", "ALL"), V1.replace("HBS", "LSMS")])
def test_an_embargoed_survey_does_not_get_out_as_another_module_or_under_another_name(site, twin):
    site.workspace.decide(V1, "withhold", reason="Embargo", until=LATER)
    site.add_survey(twin, site.surveys[V1])
    if "LSMS" in twin:
        site.remove_survey(V1)
        site.remove_pfw(V1)
    [finding] = site.blocking()
    assert (finding.code, finding.subject) == ("embargoed", twin)
    site.follow(finding.remedies[0])
    assert "embargoed" not in [finding.code for finding in site.blocking()]
    assert not [name for name in site.workspace.check_release().included if "2018" in name]


def test_losing_the_file_lifts_no_embargo(site):
    site.workspace.decide(V1, "withhold", reason="Embargo", until=LATER)
    site.workspace.run()
    (site.root / "decisions.csv").unlink()
    for words in (["run"], ["release", "freeze"], ["decide", OTHERS[0], "use", "--reason", "Why"]):
        ended = site.command(*words)
        assert ended.status and "decisions.csv is missing" in ended.err
    (site.root / "decisions.csv").write_text(ended.err.split()[-1])
    assert included(site)
