"""Each gate blocks on its own fault. A waiver lifts that, and lapses when the fault's data changes."""

from datetime import date, timedelta

import pytest

from pip_assets import Workspace
from pip_assets.inventories.invariants import table_copies
from pip_assets.model.release_check import GATES
from pip_assets.release.review import review_release
from pip_assets.steps import open_project
from pip_assets_tests.support.command import command
from pip_assets_tests.support.own_survey import SURVEY_ID, OwnSurvey, households, write_rows
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, SECOND, SECOND_OUTPUT, two_surveys
from pip_assets_tests.support.workspace_builder import survey_table

ABSENT, RIVAL = "XAC_2019_HBS_V01_M_V01_A_GMD_GPWG", "XAA_2018_LFS_V01_M_V01_A_GMD_GPWG"
SIGNED = {"reason": "Known and accepted.", "who": "Release manager"}


@pytest.fixture
def builder(tmp_path):
    dataset = OwnSurvey(tmp_path)
    builder = two_surveys(tmp_path)
    builder.dataset, builder.workspace = dataset, Workspace(tmp_path)
    builder.workspace.run()
    return builder


def add_dataset(builder, **keys):
    builder.set_ppp("XTU", 2.0)
    builder.set_pop("XTU", 2024, 22_000)
    builder.dataset.describe(
        framework={"welfare_type": "income", "survey_year": 2024}, cpi={2017: 1.3}, **keys
    )
    question = {"id": "q1", "priority": "blocker", "status": "open", "label": "Is income net of tax?"}
    write_rows(builder.dataset.questions_file, [question])


def blocking(builder, gate=None):
    return [f for f in builder.workspace.check_release().blocking if gate in (None, f.gate)]


# Each of these makes its fault, yields what the finding is about, and then changes the data behind it.


def settings(builder):
    builder.set_config("estimates.min_household", 30)
    yield "pip-assets.yml estimates.min_household"
    builder.set_config("estimates.min_household", 50)


def current(builder):
    builder.set_cpi(FIRST, 1.5)
    yield FIRST
    builder.set_cpi(FIRST, 1.6)


def inventories(builder):
    project = open_project(builder.root)
    path = project.store.root / table_copies(project)["validation_report"].path
    path.unlink()
    yield "validation_report"
    path.write_bytes(b"PAR1")


def complete(builder):
    builder.set_pfw(ABSENT)
    yield "XAC_2019_HBS"
    builder.set_pfw(ABSENT, datatype="I")


def admissible(builder):
    add_dataset(builder, in_release=True)
    builder.workspace.run()
    yield "budget q1"
    builder.dataset.deliver(households(121))
    builder.workspace.run()


def keys(builder):
    builder.add_survey(RIVAL)
    builder.workspace.run()
    yield "XAA_2018_consumption_national"
    builder.replace_survey(RIVAL)
    builder.workspace.run()


def links(builder):
    builder.set_cpi(FIRST, None)
    builder.workspace.run()
    yield FIRST_OUTPUT
    builder.replace_survey(FIRST)
    builder.workspace.run()


def controls(builder):
    builder.corrupt_survey(FIRST)
    builder.workspace.run()
    yield "corrupt-files"
    builder.corrupt_survey(FIRST, "not_stata")
    builder.workspace.run()


def continuity(builder):
    builder.workspace.freeze_release()
    builder.set_config("release", "20230328")
    builder.set_pfw(SECOND, inpovcal=0)
    builder.workspace.run()
    yield SECOND_OUTPUT
    builder.replace_survey(SECOND)
    builder.workspace.run()


def plausibility(builder):
    builder.replace_survey(FIRST, survey_table(FIRST).assign(weight=3.0))
    builder.workspace.run()
    assert not blocking(builder)
    builder.set_config("releases.block_on_plausibility", True)
    yield FIRST_OUTPUT
    builder.replace_survey(FIRST, survey_table(FIRST).assign(weight=4.0))
    builder.workspace.run()


def probe(builder):
    builder.set_config("identity", "PROD")
    builder.workspace.run()
    yield "store"
    builder.set_config("release", "20230328")
    builder.workspace.run()


@pytest.mark.parametrize("gate", GATES)
def test_a_gate_blocks_until_it_is_waived_and_again_when_the_data_changes(builder, gate):
    assert not blocking(builder)
    story = globals()[gate](builder)
    subject = next(story)
    assert subject in [finding.subject for finding in blocking(builder, gate)]
    assert command(builder.root, "release", "freeze").status == 1

    for each in {finding.gate for finding in blocking(builder)}:
        builder.workspace.waive(each, **SIGNED)
    assert command(builder.root, "release", "check").status == 0

    next(story, None)
    lapsed = [finding.lapsed for finding in blocking(builder, gate) if finding.subject == subject]
    assert "The waiver by Release manager has lapsed, as the data that it covered changed." in lapsed


def test_a_waiver_lapses_on_its_date_and_not_on_a_change_elsewhere(builder):
    builder.set_pfw(ABSENT)
    end = date.today() + timedelta(30)
    builder.workspace.waive("complete", expires=end, **SIGNED)
    builder.set_cpi(SECOND, 1.5)
    builder.workspace.run()
    project = open_project(builder.root)
    project.today = end - timedelta(1)
    assert review_release(project).check.passed
    project.today = end
    assert [f.lapsed for f in review_release(project).check.blocking] == [
        f"The waiver by Release manager lapsed on {end}."
    ]


def test_a_waiver_does_not_cover_a_later_finding_of_its_gate(builder):
    builder.set_pfw(ABSENT)
    builder.workspace.waive("complete", **SIGNED)
    builder.set_pfw(RIVAL)
    assert [finding.subject for finding in blocking(builder)] == ["XAA_2018_LFS"]


def test_invalid_surveys_and_held_datasets_are_withheld_and_block_nothing(builder):
    builder.replace_survey(FIRST, survey_table(FIRST).assign(welfare=[None] * 5 + [9000.0] * 15))
    add_dataset(builder, in_release=False)
    builder.workspace.run()
    check = builder.workspace.check_release()
    assert (check.passed, check.included) == (True, [SECOND_OUTPUT])
    assert {w.survey_id: w.reason for w in check.withheld} == {FIRST: "invalid", SURVEY_ID: "not_in_release"}
    frozen = builder.workspace.freeze_release()
    assert [path.stem for path in (frozen.path / "microdata").rglob("*.parquet")] == [SECOND_OUTPUT]


def test_a_run_with_nothing_to_do_does_not_clear_a_control(builder):
    builder.corrupt_survey(FIRST)
    builder.workspace.run()
    assert builder.workspace.run(surveys=[SECOND]).outcome == "no_work"
    assert "corrupt-files" in [finding.subject for finding in blocking(builder, "controls")]


def test_a_passed_probe_lets_a_prod_release_go(builder):
    next(probe(builder))
    assert command(builder.root, "store", "probe").status == 0
    assert not blocking(builder)


def test_an_empty_release_cannot_be_waived(tmp_path):
    root = two_surveys(tmp_path).root
    for gate in ("current", "complete"):
        Workspace(root).waive(gate, **SIGNED)
    assert [finding.code for finding in Workspace(root).check_release().blocking] == ["empty"]


def test_a_delivery_that_validation_would_fail_blocks_though_nobody_validated_it(builder):
    add_dataset(builder, in_release=True)
    builder.dataset.questions_file.unlink()
    builder.dataset.deliver([*households(), households()[0]])
    builder.workspace.run()
    assert [finding.code for finding in blocking(builder)] == ["dataset_invalid"]
    builder.workspace.validate_dataset("budget")
    assert [finding.code for finding in blocking(builder)] == ["open_blocker"]
    builder.dataset.edit_question("share an identifier", status="wontfix")
    assert not blocking(builder)
