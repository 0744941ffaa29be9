import pytest

from pip_assets.model.errors import UsageError
from pip_assets.surveys.request import Request, names
from pip_assets_tests.support.pipeline import (
    COL,
    COL_17,
    COL_17_ID,
    COL_ID,
    IDN,
    IDN_ID,
    built,
    chain,
    ended,
    offered,
    priced,
)


@pytest.mark.parametrize("selector", [COL, COL_ID, COL_ID.lower(), f"{COL}.dta"])
def test_forcing_one_survey_adds_its_chain_to_ordinary_work(pipeline, selector):
    pipeline.set_cpi(COL_17, 2.0)
    result = pipeline.assert_builds(chain(COL, COL_ID) | priced(COL_17_ID), force_surveys=(selector,))
    assert {node.survey_id for node in result.nodes if node.state == "forced"} == {COL}


def test_forcing_records_new_versions_of_the_same_bytes(pipeline):
    before = pipeline.output(IDN_ID)
    pipeline.assert_builds(chain(COL, COL_ID) | chain(COL_17, COL_17_ID) | chain(IDN, IDN_ID), force=True)
    after = pipeline.output(IDN_ID)

    for part in ("receipt", "metadata", "deflate"):
        assert getattr(before, part).version_id != getattr(after, part).version_id
        assert getattr(before, part).files == getattr(after, part).files


def test_forcing_keeps_to_the_selection(pipeline):
    pipeline.assert_builds({f"deflate:{IDN_ID}"}, force=True, countries=("idn",), stages=("deflate",))


def test_a_survey_left_out_is_neither_built_nor_retired(pipeline):
    before = offered(pipeline.store)
    pipeline.remove_survey(IDN)
    pipeline.set_ppp("COL", 3.0)

    assert built(pipeline.run(surveys=(COL,))) == priced(COL_ID)

    after = offered(pipeline.store)
    assert (after[IDN_ID], after[COL_17_ID]) == (before[IDN_ID], before[COL_17_ID])


def test_stages_run_one_at_a_time_add_up_to_a_whole_run(unbuilt):
    for stage in ("acquire", "validate", "clean", "metadata", "deflate", "estimates"):
        assert {key.partition(":")[0] for key in built(unbuilt.run(stages=(stage,)))} == {stage}
    unbuilt.assert_builds(())
    unbuilt.assert_as_fresh()


def test_a_later_stage_alone_does_not_build_on_a_stale_clean_table(pipeline):
    pipeline.replace_survey(COL)
    pipeline.run(stages=("acquire", "validate"))
    assert COL_ID not in offered(pipeline.store)
    assert ended(pipeline.run(stages=("metadata", "deflate", "estimates")), "blocked") == priced(COL_ID)


def test_an_unknown_selector_is_refused_with_a_suggestion(pipeline):
    for options, suggestion in (
        ({"force_surveys": ("COL_2018_GEIH_INC_GPWG",)}, COL_ID),
        ({"surveys": (COL.replace("GEIH", "GIEH"),)}, COL),
        ({"countries": ("COLO",)}, "COL"),
        ({"bootstrap": True, "bootstrap_entities": (IDN_ID[:-1],)}, IDN_ID),
    ):
        for action in (pipeline.plan, pipeline.run):
            with pytest.raises(UsageError, match=f"Did you mean {suggestion}"):
                action(**options)


@pytest.mark.parametrize(
    "options",
    [
        {"force": True, "force_surveys": (COL,)},
        {"force": "no"},
        {"bootstrap_entities": (COL,)},
        {"checkpoint_size": 0},
        {"checkpoint_size": 2.5},
        {"checkpoint_seconds": 0},
        {"checkpoint_seconds": float("nan")},
        {"workers": -1},
        {"inventory": "../outside"},
    ],
    ids=str,
)
def test_options_that_make_no_sense_are_refused(options):
    with pytest.raises(UsageError):
        Request(**options)


def test_names_are_taken_as_people_type_them(unbuilt):
    assert names(" COL, idn COL,", "--countries") == ("COL", "idn")
    assert [step.name for step in Request.of("Deflate, clean").selected(unbuilt.project)] == [
        "clean",
        "deflate",
    ]
    with pytest.raises(UsageError, match="Did you mean deflate"):
        Request.of("deflat").selected(unbuilt.project)
    with pytest.raises(UsageError, match="blank"):
        names(" , ", "--surveys")
