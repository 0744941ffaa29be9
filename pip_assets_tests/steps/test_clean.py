import shutil

import pytest

from pip_assets.model.errors import NotBuiltError
from pip_assets.surveys.outputs import deflated_output
from pip_assets.surveys.receipts import DEFLATIONS
from pip_assets_tests.support.pipeline import (
    COL,
    COL_ID,
    COL_NEXT,
    IDN,
    IDN_ID,
    built,
    chain,
    intake,
    offered,
)
from pip_assets_tests.support.receipts import receipts_of


def retired(pipeline):
    return {(t.survey_id, t.pip_id, t.reason) for t in pipeline.store.read().retired.values()}


def test_a_later_version_supersedes_and_its_removal_brings_the_earlier_back(pipeline):
    first, first_file = offered(pipeline.store), pipeline.path(COL_ID, "clean")
    pipeline.add_survey(COL_NEXT)
    assert [retirement.survey_id for retirement in pipeline.plan().retirements] == [COL]

    pipeline.assert_builds(intake(COL_NEXT) | chain(COL_NEXT, COL_ID))

    assert retired(pipeline) == {(COL, COL_ID, "superseded")}
    assert first_file.exists()
    pipeline.assert_as_fresh()

    pipeline.remove_survey(COL_NEXT)
    pipeline.assert_builds(chain(COL, COL_ID))
    assert offered(pipeline.store) == first
    assert retired(pipeline) == {(COL_NEXT, COL_ID, "output_removed")}


def test_a_later_version_with_the_same_records_is_not_deflated_again(pipeline):
    pipeline.add_survey(COL_NEXT, pipeline.surveys[COL])
    assert built(pipeline.run()) == {*intake(COL_NEXT), *chain(COL_NEXT, COL_ID)} - {f"deflate:{COL_ID}"}
    pipeline.assert_as_fresh()


@pytest.mark.parametrize(
    "remove", [lambda p: p.remove_survey(IDN), lambda p: p.set_pfw(IDN, inpovcal=0)], ids=["file", "inpovcal"]
)
def test_a_removed_output_is_retired_and_its_history_kept(pipeline, remove):
    version, before = pipeline.store.read().number, pipeline.output(IDN_ID)
    remove(pipeline)
    assert [retirement.survey_id for retirement in pipeline.plan().retirements] == [IDN]

    pipeline.assert_builds(())

    assert retired(pipeline) == {(IDN, IDN_ID, "output_removed")}
    assert pipeline.plan().retirements == []
    with pytest.raises(NotBuiltError, match="has no current output"):
        deflated_output(pipeline.store.read(), IDN_ID)
    assert receipts_of("deflate", pipeline.store.manifest.read(version))[IDN_ID] == before.deflate
    assert pipeline.store.artifacts.read(before.deflate.artifact)


def test_a_change_of_welfare_type_retires_the_old_pip_id(pipeline):
    pipeline.set_pfw(COL, datatype="I")
    pipeline.assert_builds(chain(COL, "COL_2018_GEIH_INC_GPWG"))
    assert retired(pipeline) == {(COL, COL_ID, "output_removed")}
    assert COL_ID not in DEFLATIONS.of(pipeline.store.read())


def test_a_source_that_cannot_be_listed_retires_nothing(pipeline):
    before = offered(pipeline.store)
    shutil.rmtree(pipeline.root / "surveys")
    assert [failure.error_type for failure in pipeline.run().failures] == ["catalog_load"]
    assert offered(pipeline.store) == before
