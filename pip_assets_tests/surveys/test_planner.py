"""Each kind of edit rebuilds what consumed it, and nothing else."""

import json

import pytest

from pip_assets.model.errors import NotBuiltError
from pip_assets.model.nodes import Reason
from pip_assets.store.artifacts import Artifacts
from pip_assets.surveys.outputs import deflated_output
from pip_assets_tests.support.intake import delivered
from pip_assets_tests.support.pipeline import (
    COL,
    COL_17,
    COL_17_ID,
    COL_ID,
    IDN,
    IDN_ID,
    built,
    chain,
    deflated,
    ended,
    intake,
    keys,
    offered,
    priced,
    reasons,
)
from pip_assets_tests.support.receipts import receipts_of

UPSTREAM = "upstream_output_changed"


def test_an_empty_store_builds_everything_without_a_bootstrap(unbuilt):
    pairs = ((COL, COL_ID), (COL_17, COL_17_ID), (IDN, IDN_ID))
    assert {node.action for node in unbuilt.plan().nodes} == {"create"}
    unbuilt.assert_builds({key for pair in pairs for key in intake(pair[0]) | chain(*pair)})
    unbuilt.assert_right_means()


def test_a_cpi_edit_prices_one_survey_again_and_a_second_run_does_nothing(pipeline):
    old = pipeline.cpi(COL)
    pipeline.set_cpi(COL, 1.1429)

    why = (Reason("aux_cpi_changed", "CPI COL GEIH 2018, 2017 base", old, 1.1429),)
    assert [(n.stage, n.action, n.state, n.reasons) for n in pipeline.plan().nodes] == [
        ("metadata", "refresh", "stale", why),
        ("deflate", "refresh", "stale", why),
        ("estimates", "refresh", "stale", (Reason(UPSTREAM, "output of deflate, if that stage changes it"),)),
    ]
    pipeline.assert_builds(priced(COL_ID))
    assert pipeline.output(COL_ID).deflate.reasons == why

    second = pipeline.run()
    assert second.outcome == "no_work"
    assert {(node.state, node.end) for node in second.nodes} == {("current", "cached")}
    pipeline.assert_as_fresh()


def test_a_metadata_refresh_reads_no_household_data(pipeline, monkeypatch):
    pipeline.set_cpi(COL, 1.1429)
    read, real = [], Artifacts.copy
    monkeypatch.setattr(Artifacts, "copy", lambda self, a: read.append(a.path) or real(self, a))

    assert built(pipeline.run(stages=("metadata",))) == {f"metadata:{COL_ID}"}
    assert read == []
    assert json.loads(pipeline.path(COL_ID, "metadata").read_bytes())["cpi"]["2017_national"] == 1.1429
    assert pipeline.output(COL_ID).deflate is None

    assert built(pipeline.run()) == deflated(COL_ID)
    assert read == [pipeline.output(COL_ID).clean_file.path]


@pytest.mark.parametrize(
    ("edit", "stays"),
    [
        (lambda p: p.set_gdp("COL", 2018, 1.0), True),
        (lambda p: p.set_ppp("COL", 9, version="ppp_2017_v2_v1"), False),
    ],
)
def test_a_deflated_table_is_offered_only_beside_metadata_that_describes_it(pipeline, edit, stays):
    edit(pipeline)
    pipeline.run(stages=("metadata",))
    assert (pipeline.output(COL_ID).deflate is not None) == stays


def test_edits_that_change_no_consumed_value_build_nothing(pipeline):
    for edit in (
        lambda: pipeline.set_vintage("CPI_v07_M_v01_A"),
        lambda: pipeline.shuffle_rows(3),
        lambda: pipeline.touch_survey(COL),
        lambda: pipeline.set_pfw(COL, comparability=5, ctryname="Renamed"),
        lambda: pipeline.set_pop("COL", 1999, 5),
        lambda: pipeline.set_ppp("PER", 2.0),
        lambda: pipeline.set_config("release", "20260401"),
        lambda: pipeline.set_config("reader", "pyreadstat"),
    ):
        edit()
        assert pipeline.assert_builds(()).outcome == "no_work"


@pytest.mark.parametrize(
    ("key", "value", "why"),
    [
        ("estimates.lines", [2.15, 3.65], {("lines", "2.15", "2.15, 3.65")}),
        ("estimates.floor", True, {("floor", 0, 0.25)}),
    ],
)
def test_a_setting_of_the_estimates_rebuilds_them_alone(pipeline, key, value, why):
    pipeline.set_config(key, value)
    result = pipeline.assert_builds({f"estimates:{pip_id}" for pip_id in (COL_ID, COL_17_ID, IDN_ID)})
    assert {(r.input, r.old, r.new) for node in result.nodes for r in node.reasons} == why


def test_another_ppp_year_deflates_again_and_cleans_nothing(pipeline):
    pipeline.set_config("ppp_year", 2011)
    result = pipeline.assert_builds(deflated(COL_ID, COL_17_ID, IDN_ID))
    why = {(r.reason, r.old, r.new) for node in result.nodes if node.stage == "deflate" for r in node.reasons}
    assert why == {("setting_changed", 2017, 2011)}


def test_an_output_without_the_ppp_year_has_no_estimates_and_fails_nothing(pipeline):
    pipeline.set_config("ppp_year", 2005)
    result = pipeline.run()
    assert result.failures == []
    assert [node.code for node in result.nodes if node.end == "skipped"] == ["missing_ppp_year"] * 3
    assert not receipts_of("estimates", pipeline.store.read())


def test_what_worker_processes_built_is_current(unbuilt):
    unbuilt.run(workers=1)
    unbuilt.assert_builds(())


EDITS = {
    "gdp": (lambda p: p.set_gdp("COL", 2018, 1.0), {f"metadata:{COL_ID}"}, "aux_gdp_changed"),
    "pce": (lambda p: p.set_pce("COL", 2017, 1.0), {f"metadata:{COL_17_ID}"}, "aux_pce_changed"),
    "ppp": (lambda p: p.set_ppp("COL", 9.0), priced(COL_ID, COL_17_ID), "aux_ppp_changed"),
    "new ppp version": (
        lambda p: p.set_ppp("COL", 9.0, version="ppp_2017_v1_v3"),
        priced(COL_ID, COL_17_ID),
        "aux_ppp_changed",
    ),
    "national population": (
        lambda p: p.set_pop("COL", 2018, 9e6),
        {f"metadata:{COL_ID}", f"estimates:{COL_ID}"},
        "aux_pop_changed",
    ),
    "urban population": (
        lambda p: p.set_pop("IDN", 2018, 9e6, level="urban"),
        priced(IDN_ID),
        "aux_pop_changed",
    ),
    "rural cpi": (lambda p: p.set_cpi(IDN, 2.0, level="rural"), priced(IDN_ID), "aux_cpi_changed"),
    "gdp's domain": (
        lambda p: p.set_pfw(IDN, gdp_domain=1),
        {f"metadata:{IDN_ID}", f"estimates:{IDN_ID}"},
        "pfw_changed",
    ),
}


@pytest.mark.parametrize(("edit", "expected", "reason"), EDITS.values(), ids=EDITS)
def test_an_auxiliary_edit_reaches_the_nodes_that_consume_it(pipeline, edit, expected, reason):
    edit(pipeline)
    result = pipeline.assert_builds(expected)
    for key, found in reasons(result.nodes).items():
        assert found == {reason} or (key.startswith("estimates") and found - {reason} == {UPSTREAM})
    pipeline.assert_right_means()


def test_new_bytes_under_the_same_name_are_noticed_and_the_earlier_file_is_kept(pipeline):
    earlier, first = pipeline.path(COL_ID, "raw"), pipeline.paths[COL].read_bytes()
    pipeline.replace_survey(COL)

    why = reasons(pipeline.assert_builds(intake(COL) | chain(COL, COL_ID)).nodes)

    assert why[f"clean:{COL}"] == {"dlw_changed"}
    assert why[f"deflate:{COL_ID}"] == {"upstream_output_changed"}
    assert delivered(earlier) == first != delivered(pipeline.path(COL_ID, "raw"))
    pipeline.assert_right_means()


def test_an_unchanged_clean_table_stops_the_rebuild(pipeline):
    table = pipeline.surveys[COL]
    pipeline.replace_survey(COL, table[table.columns[::-1]])
    assert keys(pipeline.plan().nodes) >= priced(COL_ID)
    assert built(pipeline.run()) == {*intake(COL), f"clean:{COL}"}


def test_a_validation_setting_only_validates_again(pipeline):
    pipeline.set_config("validation.max_missing_share", 0.5)
    result = pipeline.assert_builds(f"validate:{survey_id}" for survey_id in (COL, COL_17, IDN))
    assert reasons(result.nodes)[f"validate:{COL}"] == {"setting_changed"}


def test_a_lost_cpi_fails_by_name_and_a_late_one_brings_the_output_back(pipeline):
    pipeline.remove_cpi(COL)
    assert "cpi.csv has no row for COL, GEIH, 2018" in pipeline.plan().nodes[-1].expected_failure

    result = pipeline.run()

    assert result.outcome == "partial"
    assert [(failure.survey_id, failure.error_type) for failure in result.failures] == [(COL, "missing_cpi")]
    assert offered(pipeline.store)[COL_ID][-1] is None
    with pytest.raises(NotBuiltError, match="has no row for COL, GEIH, 2018"):
        deflated_output(pipeline.store.read(), COL_ID)

    pipeline.set_cpi(COL, 1.25)
    pipeline.assert_builds(priced(COL_ID))
    pipeline.assert_as_fresh()


def test_a_withheld_output_is_planned_when_its_input_is_put_back(pipeline):
    pipeline.set_pfw(COL, datatype="?")
    result = pipeline.run()
    assert ended(result, "failed") == {f"clean:{COL}"}
    assert ended(result, "blocked") == priced(COL_ID)
    assert COL_ID not in offered(pipeline.store)

    pipeline.set_pfw(COL, datatype="C")

    assert reasons(pipeline.assert_builds({f"clean:{COL}"}).nodes) == {f"clean:{COL}": {"retry"}}
    pipeline.assert_as_fresh()


def test_a_corrupt_file_blocks_only_its_own_descendants(pipeline):
    pipeline.corrupt_survey(COL)
    pipeline.set_cpi(COL_17, 2.0)

    result = pipeline.run()

    assert ended(result, "failed") == {f"validate:{COL}"}
    assert ended(result, "blocked") == chain(COL, COL_ID)
    assert built(result) == {f"acquire:{COL}", *priced(COL_17_ID)}
    assert set(offered(pipeline.store)) == {COL_17_ID, IDN_ID}

    pipeline.mend_survey(COL)
    pipeline.assert_builds(intake(COL))
    pipeline.assert_as_fresh()


def test_a_survey_that_the_framework_does_not_list_is_not_selected(unbuilt):
    unbuilt.remove_pfw(COL)
    result = unbuilt.run()
    (node,) = (node for node in result.nodes if node.end == "skipped")
    assert (result.outcome, node.entity_id, node.code) == ("success", COL, "not_selected")


def test_one_failure_among_a_hundred_keeps_the_others_and_is_alone_retried(unbuilt):
    for year in range(1900, 1997):
        unbuilt.add_survey(f"XAA_{year}_HBS_V01_M_V01_A_GMD_GROUP")
    unbuilt.corrupt_survey(COL)

    assert unbuilt.run().stages["deflate"].counts["succeeded"] == 99
    assert ended(unbuilt.run(), "succeeded", "failed") == {f"validate:{COL}"}
    unbuilt.mend_survey(COL)
    unbuilt.assert_builds(intake(COL) | chain(COL, COL_ID))
