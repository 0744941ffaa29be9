import pytest

from pip_assets_tests.defs.site import NOT_SELECTED, STAGES, A, B, C, definitions, failure_of
from pip_assets_tests.support.workspace_builder import survey_table

OUTPUT = "XAA_2018_HBS_CON_GPWG"


def test_a_range_is_built_estimated_and_checked_in_one_run(site):
    site.builder.replace_survey(A, survey_table(A).assign(weight=3.0))
    assert site.materialize(["catalog"]).success
    assert site.materialize([*STAGES, "estimates"], A, NOT_SELECTED).success
    assert site.green("estimates") == {A, B, C, NOT_SELECTED}
    assert site.metadata("estimates", A)["mean_ppp"] == pytest.approx(site.builder.expected_mean_ppp(OUTPUT))
    assert {"gini (INC)", "gini (CON)"} <= set(site.metadata("estimates", B))
    assert site.metadata("estimates", NOT_SELECTED) == {"status": "skipped"}
    doubted = site.check("estimates", "is_plausible", A)
    assert (doubted.passed, doubted.severity.value) == (False, "WARN")
    assert "weights_miss_population" in doubted.metadata["codes"].value
    assert site.check("estimates", "is_plausible", NOT_SELECTED).passed
    assert site.stale() == set()


def test_a_rebuilt_survey_makes_its_estimates_stale_until_a_refresh(built):
    assert built.materialize(["estimates"], A, B).success
    built.builder.set_cpi(A, 1.9)
    built.run()
    assert built.stale() == {("estimates", A)}
    config = {"ops": {"refresh": {"config": {"surveys": [A, C]}}}}
    assert built.execute(definitions().resolve_job_def("refresh_surveys"), config).success
    assert (built.stale(), built.green("estimates")) == (set(), {A, B})
    assert built.metadata("estimates", A)["mean_ppp"] == pytest.approx(
        built.builder.expected_mean_ppp(OUTPUT)
    )


def test_a_survey_that_is_not_deflated_is_red_beside_green_siblings(site):
    site.builder.corrupt_survey(B)
    site.run()
    result = site.materialize(["estimates"], A, C)
    assert "has no current deflated table" in failure_of(result)
    assert (site.green("estimates"), site.red("estimates")) == ({A, C}, {B})
