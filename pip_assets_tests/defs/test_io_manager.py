"""Assets of a user's own, downstream of ours."""

import dagster as dg
import pandas as pd
import pytest

from pip_assets.definitions import COUNTRIES, SURVEYS, build_definitions
from pip_assets.defs import frames
from pip_assets_tests.defs.site import STAGES, A, B, C, failure_of
from pip_assets_tests.support.manual import example
from pip_assets_tests.support.world_builder import survey_id


def take(site, asset, frame_type=None, key=None, partitions=None, also=(), **options):
    """Runs an asset that takes `asset`. Returns the result, and what it was given."""
    given = []

    @dg.asset(ins={"frame": dg.AssetIn(asset, dagster_type=frame_type or dg.Any)}, partitions_def=partitions)
    def mine(frame) -> None:
        given.append(frame)

    definitions = dg.Definitions.merge(build_definitions(site.resource), dg.Definitions(assets=[mine]))
    job = definitions.resolve_implicit_global_asset_job_def()
    job = job.get_subset(asset_selection={dg.AssetKey(name) for name in ("mine", *also)})
    return site.execute(job, partition_key=key, **options), given


@pytest.mark.parametrize(
    ("asset", "frame_type", "rows"),
    [
        ("acquisition_inventory", frames.AcquisitionInventory, 4),
        ("validation_inventory", frames.ValidationInventory, 4),
        ("validation_report", frames.ValidationReport, None),
        ("pip_inventory", frames.PipInventory, 4),
        ("estimates", frames.Estimates, 4),
        ("lineup", frames.Lineup, 3 * 7),
        ("totals", frames.Totals, 3 * 7),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_table_loads_and_has_its_type(world, asset, frame_type, rows):
    result, [frame] = take(world, asset, frame_type)
    assert result.success
    assert len(frame) == rows if rows else frame.table_name.nunique() == 4


def test_a_partition_gets_its_own_rows(world):
    _, [survey] = take(world, "estimates", frames.Estimates, survey_id("XAA", 2016), SURVEYS)
    assert survey.headcount.tolist() == [pytest.approx(0.25)]
    _, [country] = take(world, "lineup", frames.Lineup, "XAB", COUNTRIES)
    assert (set(country.country_code), country.headcount.tolist()) == ({"XAB"}, [pytest.approx(0.2)] * 7)


def test_deflated_records_come_in_the_run_that_builds_them_and_stay_out_of_the_log(site):
    site.builder.set_config("estimates", {})  # The builder lets one household's median be shown.
    site.observe()
    result, [frame] = take(site, "deflated", frames.Deflated, B, SURVEYS, also=STAGES)
    assert result.success and set(frame.pip_id) == set(site.builder.pip_ids(B))
    for pip_id, records in frame.groupby("pip_id"):
        [dollars] = records.filter(like="welfare_ppp_2017")
        mean = (records[dollars] * records.weight).sum() / records.weight.sum()
        assert mean == pytest.approx(site.builder.expected_mean_ppp(pip_id))

    refused, given = take(site, "deflated", frames.Totals, B, SURVEYS)
    assert (refused.success, given) == (False, [])
    log = str([site.instance.all_logs(run) for run in (result.run_id, refused.run_id, "")])
    assert "Type check failed" in log
    assert [v for v in (*frame.welfare_lcu, *frame[dollars]) if repr(v)[:9] in log] == []


def test_a_type_that_is_broken_quotes_no_value():
    frame = pd.DataFrame({"welfare_lcu": ["8675.309"], "weight": [1.0], "area": ["urban"]})
    checked = dg.check_dagster_type(frames.Deflated, frame)
    assert not checked.success and "welfare_lcu" in checked.description and "8675" not in checked.description


def test_what_cannot_be_loaded_says_why(built):
    assert "one survey at a time" in failure_of(take(built, "deflated")[0])
    assert "clean cannot be loaded" in failure_of(take(built, "clean", None, A, SURVEYS)[0])
    built.builder.corrupt_survey(C)
    built.run()
    for asset in ("deflated", "estimates"):
        assert C in failure_of(take(built, asset, None, C, SURVEYS)[0])
    result, [frame] = take(built, "estimates")
    assert set(frame.survey_id) == {A, B}
    assert any(C in entry.user_message for entry in built.instance.all_logs(result.run_id))


def test_the_manuals_example(world, monkeypatch):
    monkeypatch.setenv("PIP_ASSETS_WORKSPACE", str(world.builder.root))
    exec(example("how-to/use-dagster.md", "python"), module := {})
    job = module["defs"].resolve_implicit_global_asset_job_def()
    result = world.execute(job.get_subset(asset_selection={dg.AssetKey("poorest_surveys")}))
    poorest = result.output_for_node("poorest_surveys")
    assert poorest.headcount.tolist() == pytest.approx([0.5, 0.25, 0.2, 0.1])


def test_estimates_are_not_computed_anew_for_settings_that_no_run_has_used(built):
    built.builder.set_config("estimates", {"lines": [7.77]})
    assert "are out of date. Materialize stale_surveys" in failure_of(take(built, "estimates")[0])
    built.run()
    assert set(take(built, "estimates")[1][0].poverty_line) == {7.77}
