import random
import shutil
from datetime import date, timedelta

import pandas as pd
import pytest

from pip_assets_tests.release.gates.released import OUTPUT, V1, V2
from pip_assets_tests.support.workspace_builder import survey_table

PIN = f'pip-assets decide {V1} use --reason "..." --run'


@pytest.fixture
def site(released_once, tmp_path):
    return released_once.copy(tmp_path / "workspace")


@pytest.mark.parametrize("old_file", ["stays", "goes"])
@pytest.mark.parametrize("fault", ["invalid", "corrupt"])
def test_a_bad_new_version_blocks_and_the_offered_pin_brings_the_old_one_back(site, fault, old_file):
    mean = site.expected_mean_ppp(OUTPUT)
    site.add_invalid(V2)
    if fault == "corrupt":
        site.corrupt_survey(V2)
    if old_file == "goes":
        site.remove_survey(V1)

    [gone] = [finding for finding in site.blocking() if finding.gate == "continuity"]
    assert (gone.subject, gone.remedies[0]) == (OUTPUT, PIN)
    assert "XAA 2018 (national; consumption)" in gone.message
    site.follow(gone.remedies[0])
    assert site.blocking() == []
    assert site.workspace.estimates(OUTPUT).mean_ppp[0] == pytest.approx(mean)
    assert {node.survey_id for node in site.workspace.plan().nodes} <= {V2}  # A corrupt file is tried again.


@pytest.mark.parametrize("released", [True, False])
def test_a_step_back_blocks_until_someone_decides(site, released):
    site.add_survey(V2)
    site.workspace.run()
    assert [f.code for f in site.workspace.check_release().findings if f.gate == "continuity"] == [
        "new_version"
    ]
    if released:
        site.release("20240101")
    site.remove_survey(V2)
    [finding] = site.blocking()
    assert (finding.code, finding.subject) == ("older_version", V1)
    site.follow(finding.remedies[0])
    assert site.blocking() == []


def test_a_figure_that_moves_to_another_year_is_missed_though_its_file_is_there(site):
    site.set_pfw(V1, rep_year=2019)
    site.set_pop("XAA", 2019, 1e7)
    [finding] = site.blocking()
    assert (finding.code, "XAA 2018" in finding.message) == ("figure_gone", True)
    site.follow(finding.remedies[-1])
    assert site.blocking() == []


def test_the_promoted_release_counts_even_before_the_date_is_changed(site):
    site.set_config("release", "20220909")
    site.add_invalid(V2)
    assert [finding.code for finding in site.blocking()] == ["gone"]


def test_a_renamed_survey_keeps_its_figure(site):
    site.add_survey(V1.replace("HBS", "LSMS"), site.surveys[V1])
    site.remove_survey(V1)
    site.remove_pfw(V1)
    assert site.blocking() == []
    [finding] = [f for f in site.workspace.check_release().findings if f.gate == "continuity"]
    assert "now come from XAA_2018_LSMS_CON_GPWG" in finding.message


@pytest.mark.parametrize("setting", [True, False])
def test_monthly_welfare_is_named_by_the_run_and_blocks(site, setting):
    site.set_config("releases", {"block_on_plausibility": setting})
    site.replace_survey(V1, site.surveys[V1].assign(welfare=lambda table: table.welfare / 12))
    assert f"{OUTPUT}: the mean" in site.command("run").out
    codes = [finding.code for finding in site.blocking(run=False)]
    assert ("mean_off_by_12" in codes, site.command("release", "freeze").status) == (True, 1)


def test_monthly_welfare_blocks_when_only_the_last_release_can_tell(site):
    site.add_survey(lone := V1.replace("XAA", "XAB"))
    site.set_gdp("XAB", 2018, None)
    site.set_pce("XAB", 2018, None)
    site.release("20240101")
    site.replace_survey(lone, site.surveys[lone].assign(welfare=lambda table: table.welfare / 12))
    [finding] = site.blocking()
    assert (finding.code, "12 times below" in finding.message) == ("mean_off_last_release", True)
    site.follow(finding.remedies[-1])
    assert site.blocking() == []


def test_monthly_welfare_blocks_in_a_module_that_is_not_preferred(site):
    site.add_survey(V1.replace("GPWG", "ALL"), site.surveys[V1].assign(welfare=lambda t: t.welfare / 12))
    assert [(f.code, f.subject) for f in site.blocking()] == [
        ("mean_off_other_module", "XAA_2018_HBS_CON_ALL")
    ]


class History:
    """Random events, with its own record of what was decided."""

    def __init__(self, site, seed):
        self.site, self.random, self.day = site, random.Random(seed), 1
        self.versions, self.withheld = {2014: 1, 2016: 1, 2018: 1}, set()

    def step(self):
        site, pick = self.site, self.random.choice
        year = pick(list(self.versions))
        present = [name for name in site.paths if f"_{year}_" in name]
        event = pick(
            ["add", "add", "invalid", "broken", "remove", "cut", "folder", "decide", "decide", "undo"]
        )
        if event in ("add", "invalid", "broken"):
            self.versions[year] += 1
            name = f"XAA_{year}_HBS_V01_M_V{self.versions[year]:02}_A_GMD_GPWG"
            table = survey_table(V1).assign(
                year=year, welfare=lambda t: t.welfare * self.random.uniform(0.9, 1.1)
            )
            site.add_invalid(name) if event == "invalid" else site.add_survey(name, table, folder=pick("ab"))
            if event == "broken":
                site.corrupt_survey(name)
        elif event == "remove" and present:
            site.remove_survey(pick(present))
        elif event == "cut":
            path = site.root / "auxiliary" / pick(["pfw.csv", "cpi.csv"])
            path.write_bytes(b"".join(path.read_bytes().splitlines(True)[: -pick([1, 2])]))
        elif event == "folder":
            shutil.rmtree(site.root / "surveys" / pick("ab"), ignore_errors=True)
            site.paths = {name: path for name, path in site.paths.items() if path.exists()}
        elif event == "decide" and present:
            until = pick([[], ["--until", date.today() + timedelta(30)]])
            site.command(
                "decide", pick(present), pick(["use", "admit", "withhold"]), "--reason", "Why", *until
            )
        elif event == "undo" and present:
            site.command("decide", pick(present), "--undo")

    def published(self):
        name = (self.site.root / "releases/latest.txt").read_text().strip()
        table = pd.read_parquet(self.site.root / "releases" / name / "public/estimates.parquet")
        table = table[table.mean_ppp.notna()]
        return {
            (r.reporting_year, r.reporting_level, r.welfare_type): r.survey_id for r in table.itertuples()
        }

    def decided(self, kind):
        path = self.site.root / "decisions.csv"
        table = pd.read_csv(path) if path.exists() else pd.DataFrame(columns=["survey_id", "decision"])
        return list(table.survey_id[table.decision == kind])

    def release_if_it_passes(self):
        if self.site.command("release", "check").status:
            return False
        before, self.day = self.published(), self.day + 1
        self.site.workspace.freeze_release()
        self.site.workspace.promote_release()
        self.site.set_config("release", f"202301{self.day:02}")
        after = self.published()
        for figure, survey_id in before.items():
            if figure not in after:
                assert any(name[:12] == survey_id[:12] for name in self.decided("withhold")), figure
            elif after[figure] < survey_id:
                assert after[figure] in self.decided("use"), figure
        return True


@pytest.mark.parametrize(
    "seeds", [range(4), pytest.param(range(4, 64), marks=pytest.mark.thorough)], ids=["few", "many"]
)
@pytest.mark.timeout(1800)
def test_a_passing_check_means_each_figure_is_present_or_accounted_for(released_once, tmp_path, seeds):
    passed = []
    for seed in seeds:
        history = History(released_once.copy(tmp_path / str(seed)), seed)
        for _ in range(10):
            history.step()
            if history.random.random() < 0.85:
                history.site.command("run", "--allow-retirements")
            passed.append(history.release_if_it_passes())
    assert len(passed) / 8 < sum(passed) < len(passed) * 7 / 8  # Or else it would show nothing.


def test_findings_about_larger_countries_come_first(site):
    for country, people in (("XAB", 1e3), ("XAC", 2e9)):
        site.add_survey(V1.replace("XAA", country))
        site.set_pop(country, 2018, people)
    site.release("20240101")
    for country in ("XAA", "XAB", "XAC"):
        site.set_pfw(V1.replace("XAA", country), inpovcal=0)
    gone = [finding.subject[:3] for finding in site.blocking() if finding.code == "gone"]
    assert gone == ["XAC", "XAA", "XAB"]


def test_a_survey_that_the_framework_drops_is_put_down_to_it_even_once_withheld(site):
    site.set_pfw(V1, inpovcal=0)
    [gone] = site.blocking()
    site.follow(gone.remedies[0])
    assert site.blocking(run=False) == []
    removed = site.command("diff", "latest", "current", "--json").json["removed"]
    assert {each["cause"] for each in removed} == {"framework"}


def test_a_rename_blocks_once_while_it_lacks_a_file_and_not_when_it_has_one(site):
    renamed = V1.replace("HBS", "LSMS")
    site.remove_pfw(V1)
    site.set_pfw(renamed)
    [gone] = site.blocking()
    assert "The price framework has XAA_2018_LSMS in its place" in gone.message
    site.add_survey(renamed, site.surveys[V1])
    assert site.blocking() == []


def test_of_a_copy_and_its_released_original_only_the_copy_blocks(site):
    site.add_survey(copy := V1.replace("2018", "2019"), site.surveys[V1].assign(year=2019))
    assert [(f.code, f.subject) for f in site.blocking()] == [("duplicate_data", *site.pip_ids(copy))]
