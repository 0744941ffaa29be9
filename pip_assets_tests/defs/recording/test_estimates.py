from itertools import product

import dagster as dg
import pytest

from pip_assets_tests.defs.site import NOT_SELECTED, STAGES, A, B, C, definitions, failure_of
from pip_assets_tests.support.workspace_builder import survey_table

OUTPUT = "XAA_2018_HBS_CON_GPWG"


def test_a_range_is_built_estimated_and_checked_in_one_run(site):
    site.builder.replace_survey(A, survey_table(A).assign(weight=3.0))
    assert site.materialize(["catalog"]).success
    assert site.materialize(STAGES, A, NOT_SELECTED).success
    assert site.green("estimates") == {A, B, C, NOT_SELECTED}
    assert site.metadata("estimates", A)["mean_ppp"] == pytest.approx(site.builder.expected_mean_ppp(OUTPUT))
    assert {"gini (INC)", "gini (CON)"} <= set(site.metadata("estimates", B))
    assert site.metadata("estimates", NOT_SELECTED)["reason"] == "not_selected"
    doubted = site.check("estimates", "is_plausible", A)
    assert (doubted.passed, doubted.severity.value) == (False, "WARN")
    assert "weights_miss_population" in doubted.metadata["codes"].value
    assert site.check("estimates", "is_plausible", NOT_SELECTED).passed
    assert site.stale() == set()


@pytest.mark.parametrize(
    ("setting", "value", "words"),
    [("ppp_year", 2011, "2017 to 2011"), ("estimates.lines", [3.65], "2.15 to 3.65")],
)
def test_a_setting_makes_the_estimates_stale_until_a_refresh(built, setting, value, words):
    built.builder.set_config(setting, value)
    built.observe()
    assets = ("deflated", "estimates") if setting == "ppp_year" else ("estimates",)
    assert built.stale() == built.planned() == set(product(assets, (A, B, C)))
    assert words in built.metadata("estimates", A)["stale_because"]
    assert built.observe() == 0
    config = {"ops": {"refresh": {"config": {"surveys": [A, C]}}}}
    assert built.execute(definitions().resolve_job_def("refresh_surveys"), config).success
    assert built.stale() == built.planned() == set(product(assets, [B]))
    assert (
        built.metadata("estimates", A)["poverty_line"] == {"ppp_year": 1.9, "estimates.lines": 3.65}[setting]
    )


def test_a_survey_without_the_ppp_year_says_so_and_is_stale_once_it_has_it(built):
    built.builder.set_config("ppp_year", 2005)
    built.run()
    assert built.metadata("estimates", A)["reason"] == "missing_ppp_year"
    assert built.stale() == built.all_red() == set()
    built.builder.set_config("ppp_year", 2017)
    built.observe()
    assert built.stale() == built.planned() == set(product(("deflated", "estimates"), (A, B, C)))


def test_alone_after_a_cpi_edit_it_is_refused_and_the_old_figures_are_never_fresh(built):
    built.builder.set_cpi(A, 1.9)
    why = failure_of(built.materialize(["estimates"], A))
    assert "its deflate stage is not current. Materialize it together with the assets before it." in why
    assert built.all_red() == {("estimates", A)}
    built.observe()
    assert built.stale() == {(asset, A) for asset in STAGES[3:]}

    assert built.materialize(STAGES[3:], A).success
    assert built.stale() == built.all_red() == set()
    assert built.metadata("estimates", A)["mean_ppp"] == pytest.approx(
        built.builder.expected_mean_ppp(OUTPUT)
    )


def test_the_command_leaves_plausibility_to_the_next_look(built):
    assert built.check("estimates", "is_plausible", A) is None
    built.observe()
    [record] = built.instance.fetch_materializations(
        dg.AssetRecordsFilter(dg.AssetKey("estimates"), [A]), 9
    ).records
    checked = built.check("estimates", "is_plausible", A).target_materialization_data
    assert checked.storage_id == record.storage_id


def test_a_survey_that_is_not_deflated_is_red_beside_green_siblings(site):
    site.builder.corrupt_survey(B)
    site.run()
    result = site.materialize(["estimates"], A, C)
    assert "validate failed" in failure_of(result)
    assert (site.green("estimates"), site.red("estimates")) == ({A, C, NOT_SELECTED}, {B})
