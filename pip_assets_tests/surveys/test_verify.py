"""Damage to artifacts and to the manifest: who sees it, and that the next run repairs it."""

import shutil

import pyarrow as pa
import pytest

from pip_assets.formats.stata import read as stata
from pip_assets.model.errors import BootstrapNeededError, DamagedArtifactError, NotBuiltError
from pip_assets.store.manifest import file_name
from pip_assets.surveys.outputs import deflated_output
from pip_assets.surveys.receipts import DEFLATIONS
from pip_assets.surveys.verify import verify
from pip_assets_tests.support.pipeline import (
    COL,
    COL_17,
    COL_ID,
    IDN_ID,
    Pipeline,
    built,
    chain,
    damage,
    files_in,
    intake,
    offered,
    priced,
    reasons,
)

MAKERS = {
    "raw": f"acquire:{COL}",
    "clean": f"clean:{COL}",
    "metadata": f"metadata:{COL_ID}",
    "deflate": f"deflate:{COL_ID}",
}


def errors(verification):
    return [(f.code, f.file) for f in verification.findings if f.severity == "error"]


@pytest.mark.parametrize("kind", MAKERS)
def test_the_next_run_repairs_an_artifact(pipeline, kind):
    path, before = pipeline.path(COL_ID, kind), offered(pipeline.store)
    name = path.relative_to(pipeline.store.root).as_posix()
    for how, reason in (
        ("deleted", "output_missing"),
        ("resized", "output_drift"),
        ("flipped", "output_drift"),
    ):
        damage(path, how)
        if how == "flipped":
            assert pipeline.plan().nodes == []
            assert errors(verify(pipeline.project)) == [(reason, name)]
        assert kind == "raw" or offered(pipeline.store) != before

        assert reasons(pipeline.assert_builds({MAKERS[kind]}).nodes) == {MAKERS[kind]: {reason}}

        assert verify(pipeline.project).findings == []
        assert offered(pipeline.store) == before


def test_a_reader_is_refused_damaged_bytes_and_given_no_other_version(pipeline):
    pipeline.set_cpi(COL, 2.0)
    pipeline.run()
    damage(pipeline.path(COL_ID, "deflate"), "flipped")

    with pytest.raises(DamagedArtifactError, match="does not match its checksum"):
        pipeline.output(COL_ID).read(pipeline.store.artifacts)

    pipeline.assert_builds({f"deflate:{COL_ID}"})
    assert pipeline.output(COL_ID).read(pipeline.store.artifacts).num_rows == 20


def test_a_run_that_meets_damage_repairs_it_on_the_way(pipeline):
    for kind in ("raw", "clean"):
        damage(pipeline.path(COL_ID, kind), "flipped")
    pipeline.set_cpi(COL, 2.0)

    result = pipeline.run()

    assert (result.outcome, built(result)) == ("success", {f"acquire:{COL}", *chain(COL, COL_ID)})
    pipeline.assert_as_fresh()


def test_a_file_restored_by_hand_is_current_again(pipeline):
    path = pipeline.path(COL_ID, "clean")
    whole = path.read_bytes()
    damage(path, "flipped")
    assert not verify(pipeline.project).passed
    path.write_bytes(whole)
    assert verify(pipeline.project).passed
    assert pipeline.plan().nodes == []


def test_the_loss_of_an_earlier_delivery_is_told(pipeline):
    earlier = pipeline.path(COL_ID, "raw")
    pipeline.replace_survey(COL)
    pipeline.run()
    earlier.unlink()
    assert [(f.severity, f.code) for f in verify(pipeline.project).findings] == [
        ("warning", "output_missing")
    ]


def test_damage_that_no_run_can_repair_yet_is_a_warning_and_is_remembered(pipeline):
    damage(pipeline.path(COL_ID, "deflate"), "flipped")
    pipeline.corrupt_survey(COL)
    pipeline.run()
    assert [(f.severity, f.code) for f in verify(pipeline.project).findings] == [("warning", "output_drift")]
    pipeline.mend_survey(COL)
    pipeline.assert_builds({*intake(COL), f"deflate:{COL_ID}"})


def test_the_readers_are_compared_on_the_stored_files(pipeline, monkeypatch):
    verification = verify(pipeline.project, readers=True)
    assert (verification.compared, verification.findings) == (3, [])

    def misread(data, name, reader="tuned", real=stata.open_stata):
        table = real(data, name, reader=reader)
        return table if reader == "tuned" else table.adding({"age": lambda: pa.nulls(20)})

    monkeypatch.setattr(stata, "open_stata", misread)
    findings = verify(pipeline.project, readers=True).findings
    assert [finding.message.partition(".")[0] for finding in findings] == ["The readers differ on age"] * 3


def test_outputs_without_a_manifest_need_a_bootstrap_which_a_canary_can_lead(pipeline):
    before = offered(pipeline.store)
    shutil.rmtree(pipeline.store.root / "manifest")
    files = files_in(pipeline.store.root)

    assert offered(pipeline.store) == {}
    assert reasons(pipeline.plan().nodes)[f"clean:{COL}"] == {"unknown_provenance"}
    with pytest.raises(BootstrapNeededError, match=r"3 surveys.*--bootstrap"):
        pipeline.run()
    assert files_in(pipeline.store.root) == files

    pipeline.run(bootstrap=True, bootstrap_entities=(IDN_ID,))
    assert set(offered(pipeline.store)) == {IDN_ID}
    with pytest.raises(BootstrapNeededError, match="2 surveys"):
        pipeline.run()
    assert not verify(pipeline.project).passed

    assert len(built(pipeline.run(bootstrap=True))) == 8
    assert offered(pipeline.store) == before
    assert verify(pipeline.project).passed
    pipeline.assert_builds(())


def test_acquiring_first_does_not_get_round_the_bootstrap(pipeline):
    shutil.rmtree(pipeline.store.root / "manifest")
    assert built(pipeline.run(stages=("acquire", "validate"))) >= intake(COL)
    with pytest.raises(BootstrapNeededError):
        pipeline.run()


def test_an_earlier_output_does_not_stand_in_for_one_whose_record_is_lost(pipeline):
    pipeline.set_cpi(COL, 2.0)
    pipeline.run()
    lost = [
        segment.number
        for segment in pipeline.store.manifest.history()
        if DEFLATIONS.changed_by(segment.changes)
    ][-1]
    damage(pipeline.store.root / file_name(lost), "resized")

    with pytest.raises(NotBuiltError, match="is missing or damaged"):
        deflated_output(pipeline.store.read(), COL_ID)
    assert errors(verify(pipeline.project)) == [("manifest_damaged", file_name(lost))]

    result = pipeline.run()
    assert [warning.code for warning in result.warnings] == ["manifest_damaged"]
    assert f"deflate:{COL_ID}" in built(result) <= priced(COL_ID)
    pipeline.assert_as_fresh()


def test_the_store_converges_after_the_loss_of_any_one_segment(tmp_path):
    pipeline = Pipeline(tmp_path / "workspace")
    for survey_id in (COL, COL_17):
        pipeline.add_survey(survey_id)
    pipeline.run()
    pipeline.replace_survey(COL)
    pipeline.remove_survey(COL_17)
    pipeline.run()
    root, expected = pipeline.store.root, offered(pipeline.store)
    shutil.copytree(root, tmp_path / "whole")

    for number in range(1, pipeline.store.read().number + 1):
        damage(root / file_name(number), ("deleted", "resized", "flipped")[number % 3])
        assert pipeline.run(bootstrap=True).failures == []
        assert offered(pipeline.store) == expected
        assert verify(pipeline.project).passed
        assert pipeline.plan().nodes == []
        shutil.rmtree(root)
        shutil.copytree(tmp_path / "whole", root)
