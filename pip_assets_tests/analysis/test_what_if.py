import shutil

import pytest

from pip_assets.model.errors import TableError
from pip_assets.store.artifacts import Artifacts, entity_of
from pip_assets_tests.analysis.varied import AREAS, AREAS_ID, GROUPS, GROUPS_ID, PLAIN, PLAIN_ID, causes
from pip_assets_tests.support.own_survey import OwnSurvey
from pip_assets_tests.support.two_surveys import two_surveys
from pip_assets_tests.support.workspace_builder import survey_table


@pytest.fixture
def revised(built, tmp_path):
    """A twin whose tables the test edits, and which then runs for real."""
    return built.copy(tmp_path / "revised")


@pytest.fixture
def opened(monkeypatch):
    names, read = set(), Artifacts.copy
    monkeypatch.setattr(Artifacts, "copy", lambda self, a: names.add(entity_of(a.path)) or read(self, a))
    return names


def predicted(built, revised):
    """Fails unless nothing was written, and a real run then gives the very same."""
    before = built.snapshot()
    prediction = built.workspace.what_if(revised.root / "auxiliary", threshold=0)
    assert built.snapshot() == before
    revised.run()
    real = revised.workspace.diff(threshold=0)
    assert (prediction.changed, prediction.added, prediction.removed) == (
        real.changed,
        real.added,
        real.removed,
    )
    return prediction


def test_prices_populations_and_means(built, revised):
    revised.set_cpi(PLAIN, 1.7)
    revised.set_ppp("XAA", 7.0, version="ppp_2017_v2_v1")
    revised.set_pop("XAB", 2016, 1_000_000, level="rural")
    revised.set_grouped_mean(GROUPS, 1800)
    found = causes(predicted(built, revised))
    assert found == {PLAIN_ID: {"cpi", "ppp"}, AREAS_ID: {"population"}, GROUPS_ID: {"survey"}}


def test_only_the_affected_survey_is_read(built, revised, opened):
    revised.set_cpi(PLAIN, 1.7)
    revised.set_cpi(GROUPS, 9.0, base_year=2011)
    revised.set_gdp("XAB", 2016, 1.0)
    revised.set_vintage("another")
    assert causes(built.workspace.what_if(revised.root / "auxiliary")) == {PLAIN_ID: {"cpi"}}
    assert opened == {PLAIN_ID}  # The other price is of a PPP round that is not stored.


def test_surveys_that_would_stop_building(built, revised):
    revised.remove_cpi(PLAIN)
    revised.set_pfw(AREAS, oth_welfare1_type="I", oth_welfare1_var="welfareother")
    revised.set_pfw(GROUPS, inpovcal=0)
    reasons = {entry.pip_id: entry.reason for entry in predicted(built, revised).removed}
    assert "cpi.csv has no row" in reasons[PLAIN_ID]
    assert "which the file lacks" in reasons[AREAS_ID]
    assert "inpovcal" in reasons[GROUPS_ID]


def test_a_framework_that_needs_cleaning_again_and_surveys_that_would_start_building(built, tmp_path):
    late, shares = "XAD_2015_HBS_V01_M_V01_A_GMD_GPWG", "XAE_1990_HBS_V01_M_V01_A_GMD_GROUP"
    built.add_survey(late)
    built.set_pfw(late, inpovcal=0)
    built.add_survey(shares, gd_type="T02")
    built.replace_survey(PLAIN, survey_table(PLAIN, two_measures=True))
    built.run()
    revised = built.copy(tmp_path / "revised")
    revised.set_pfw(late, inpovcal=1)
    revised.set_pfw(PLAIN, datatype="I", oth_welfare1_type="C", oth_welfare1_var="welfareother")
    revised.set_grouped_mean(shares, None)
    prediction = predicted(built, revised)
    assert causes(prediction) == {PLAIN_ID: {"framework"}}
    assert [entry.pip_id for entry in prediction.added] == ["XAA_2018_HBS_INC_GPWG", "XAD_2015_HBS_CON_GPWG"]
    assert "holds only shares" in prediction.removed[0].reason


def test_one_table_replaces_its_namesake_and_its_faults_are_shown(built, revised, tmp_path):
    revised.set_cpi(PLAIN, -1.0)
    revised.set_ppp("XAC", 1.0)
    (folder := tmp_path / "candidate").mkdir()
    with pytest.raises(TableError, match="holds no auxiliary table"):
        built.workspace.what_if(folder)
    shutil.copy(revised.root / "auxiliary/cpi.csv", folder)
    prediction = built.workspace.what_if(folder)
    assert ([entry.pip_id for entry in prediction.removed], prediction.changed) == ([PLAIN_ID], [])
    assert "is negative" in prediction.findings[0].message


def test_damage_is_reported_without_leaving_a_mark(built, revised):
    revised.set_cpi(PLAIN, 1.7)
    [path] = (built.root / "store/artifacts/deflated").glob("XAA*")
    path.write_bytes(path.read_bytes()[::-1])
    before = built.snapshot()
    [finding] = built.workspace.what_if(revised.root / "auxiliary", lines=9).findings
    assert (finding.severity, finding.key, built.snapshot()) == ("error", PLAIN_ID, before)


def test_a_dataset_with_its_own_framework_is_evaluated_as_a_run_would(tmp_path):
    builder, own = two_surveys(tmp_path / "workspace"), OwnSurvey(tmp_path / "workspace")
    own.describe(framework={"welfare_type": "income", "survey_year": 2024}, cpi={2017: 1.3})
    builder.set_pop("XTU", 2024, 1_000_000)
    builder.set_ppp("XTU", 5.0)
    shutil.copytree(builder.root / "auxiliary", tmp_path / "candidate")
    builder.set_ppp("XTU", 4.0)
    assert own.workspace.run().outcome == "success"

    prediction = own.workspace.what_if(tmp_path / "candidate")
    assert (prediction.added, prediction.removed) == ([], [])
    (mean,) = (change for change in prediction.changed if change.measure == "mean_ppp")
    assert (mean.pip_id, mean.new) == ("XTU_2024_BUDGET_INC_ALL", pytest.approx(mean.old * 4 / 5))
