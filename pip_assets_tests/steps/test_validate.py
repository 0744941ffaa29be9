from pip_assets import Workspace
from pip_assets_tests.support.command import command
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, two_surveys
from pip_assets_tests.support.workspace_builder import survey_table


def test_a_successor_that_is_not_selected_retires_nothing(tmp_path):
    builder, workspace = two_surveys(tmp_path), Workspace(tmp_path)
    workspace.run()
    builder.add_survey(successor := FIRST.replace("V01_A", "V02_A"))
    assert workspace.plan(surveys=[FIRST]).retirements == []
    assert workspace.run(surveys=[FIRST]).outcome == "no_work"
    assert len(workspace.load(FIRST_OUTPUT)) == 20
    workspace.run()
    assert successor in list(workspace.inventory().survey_id)


def test_the_right_file_matches_again_after_a_wrong_one(tmp_path):
    builder, verdicts = two_surveys(tmp_path), []
    for table in (
        survey_table(FIRST),
        survey_table(FIRST).assign(subnatid1="9 - Other"),
        survey_table(FIRST),
    ):
        builder.replace_survey(FIRST, table)
        verdicts += [c.passed for c in Workspace(tmp_path).run().controls if c.control_id == "bbox-match"]
    assert verdicts == [True, False, True]


def test_columns_that_name_a_type_are_not_taken_for_amounts(tmp_path):
    two_surveys(tmp_path).replace_survey(
        FIRST, survey_table(FIRST).assign(welfaretype="CONS", weighttype="PW")
    )
    Workspace(tmp_path).run()
    assert set(Workspace(tmp_path).findings(FIRST, plausibility=False).type) == {"success"}


def test_a_draw_without_one_area_cannot_stand_for_the_population(tmp_path):
    builder, imputed = two_surveys(tmp_path), "XAC_2019_HBS_V01_M_V01_A_GMD_GPWG"
    table = survey_table(imputed).assign(sim=[1] * 10 + [2] * 10, urban=[1] * 10 + [0, 1] * 5)
    builder.add_survey(imputed, table, urban_rural=True)
    builder.set_pfw(imputed, use_imputed=1)
    assert [(f.survey_id, f.error_type) for f in Workspace(tmp_path).run().failures] == [
        (imputed, "missing_area")
    ]


def test_a_store_inside_the_source_folder_is_not_taken_for_surveys(tmp_path):
    two_surveys(tmp_path).set_config("source.path", ".")
    assert [Workspace(tmp_path).run().warnings for _ in range(2)] == [[], []]


def test_labels_that_would_be_misread_make_a_survey_invalid(tmp_path):
    builder = two_surveys(tmp_path)
    table = survey_table(FIRST).assign(urban=[1, 2] * 10, welfare=[999999.0, *range(500, 519)])
    labels = {"urban": {1: "Rural", 2: "Urban"}, "welfare": {999999: "Refused"}}
    table.to_stata(builder.paths[FIRST], write_index=False, value_labels=labels)
    Workspace(tmp_path).run()
    rows = command(tmp_path, "findings", FIRST, "--no-plausibility", "--json").json
    urban, welfare = (row["message"] for row in rows if row["type"] == "error")
    assert 'urban is labelled 1 "Rural", 2 "Urban" in 20 rows' in urban
    assert '999999 "Refused" in 1 row' in welfare
