import hashlib
import json
import shutil

import pytest

from pip_assets import Workspace
from pip_assets.ingest.dictionary import load_dictionary
from pip_assets.ingest.harmonise import harmonise
from pip_assets.ingest.tracker import read_tracker
from pip_assets.model.errors import NotBuiltError
from pip_assets.steps import open_project
from pip_assets.surveys.receipts import ACQUISITIONS
from pip_assets_tests.support.command import command, command_process
from pip_assets_tests.support.delivered_survey import (
    PIP_ID,
    ROSTER,
    SURVEY_ID,
    WELFARE,
    deliver,
    describe,
    households,
    roster,
    settle,
)
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, SECOND, two_surveys


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    builder = two_surveys(tmp_path_factory.mktemp("template"))
    builder.set_ppp("XAA", 8.0)
    describe(builder.root, **deliver(builder.root, "hh.csv", households()))
    assert Workspace(builder.root).run().outcome == "success"
    return builder.root


@pytest.fixture
def root(template, tmp_path):
    return shutil.copytree(template, tmp_path / "workspace")


def reasons(root):
    nodes = Workspace(root).plan().nodes
    assert {node.survey_id for node in nodes} <= {SURVEY_ID}
    return [reason.reason for node in nodes if node.stage == "acquire" for reason in node.reasons]


def test_a_dataset_is_deflated_with_its_own_rows_and_keeps_its_identifiers(root):
    table = Workspace(root).load(PIP_ID)
    assert list(table.welfare_ppp_2017_01_02) == pytest.approx([w / 365 / 1.25 / 8 for w in sorted(WELFARE)])
    assert list(table.code) == ["012", "0100", "007", "100"] and "name" not in table
    assert list(table.area) == ["rural", "rural", "urban", "urban"]
    assert json.loads((root / "datasets" / "lcs" / "ingest.json").read_bytes())["rows"] == 4
    assert [(row["dataset"], row["stage"], row["outcome"]) for row in read_tracker(root)] == [
        ("lcs", "ingest", "ok")
    ]


def test_an_unchanged_run_opens_no_delivery_unless_asked(root, monkeypatch):
    hashed, file_digest = [], hashlib.file_digest
    monkeypatch.setattr(
        hashlib, "file_digest", lambda file, kind: hashed.append(file.name) or file_digest(file, kind)
    )
    monkeypatch.setattr(harmonise, "harmonise", None)
    assert Workspace(root).run().outcome == "no_work" and "hh.csv" not in str(hashed)
    assert Workspace(root).run(rehash=True).outcome == "no_work" and "hh.csv" in str(hashed)


def test_what_leaves_the_data_alone_makes_nothing_stale(root):
    (root / "deliveries" / "hh.csv").rename(root / "deliveries" / "moved.csv")
    settle(root / "deliveries" / "moved.csv")
    others = {"metadata": {"abstract": "New"}, "in_release": False, "provider": "office", "format": "csv"}
    describe(root, current_file="deliveries\\moved.csv", column_rules={"spend": {"min": 900}}, **others)
    assert Workspace(root).plan().nodes == []
    described = open_project(root).datasets[SURVEY_ID]
    assert (described.name, described.in_release, described.metadata.abstract) == ("lcs", False, "New")
    assert list(described.fields) == ["welfare", "weight", "hsize", "urban"]


def test_a_changed_delivery_or_crosswalk_is_named_and_rebuilt(root):
    deliver(root, "hh.csv", households().assign(spend=households().spend * 2))
    assert reasons(root) == ["delivery_changed"] and Workspace(root).run().outcome == "success"
    describe(root, welfare={"column": "spend", "period": "year", "per": "household"})
    assert reasons(root) == ["crosswalk_changed"] and Workspace(root).run().outcome == "success"
    assert list(Workspace(root).load(PIP_ID).welfare_lcu) == pytest.approx(
        [w / 6 / 365 for w in sorted(WELFARE)]
    )


def test_another_format_of_the_same_survey_rebuilds_nothing_after_ingest(root):
    describe(root, **deliver(root, "hh.sav", households()))
    stages = Workspace(root).run().stages
    assert (stages["acquire"].counts["succeeded"], stages["clean"].counts["succeeded"]) == (1, 0)


def test_its_own_cpi_changes_only_prices(root):
    describe(root, cpi={2017: 2.5})
    nodes = Workspace(root).plan().nodes
    assert [(n.stage, n.reasons[0].old, n.reasons[0].new) for n in nodes] == [
        ("metadata", 1.25, 2.5),
        ("deflate", 1.25, 2.5),
        ("estimates", None, None),
    ]


@pytest.mark.parametrize(
    "broken", ["in_release: [", "", f"survey_id: {SURVEY_ID}\nwelfare: TODO", "delivery", "framework"]
)
def test_a_broken_dataset_fails_alone_by_name_and_is_not_retired(root, broken):
    path = root / ("deliveries/hh.csv" if broken == "delivery" else "datasets/lcs.yml")
    sound = path.read_bytes()
    describe(root, framework=None) if broken == "framework" else path.write_text(broken, encoding="utf-8")
    workspace = Workspace(root)
    assert workspace.plan().retirements == []
    workspace.run(only="clean")
    result = workspace.run()
    assert result.outcome == "partial" and {failure.survey_id for failure in result.failures} == {SURVEY_ID}
    assert "lcs" in result.failures[0].condition_msg and len(workspace.load(FIRST_OUTPUT))
    assert open_project(root).store.read().retired == {} and SURVEY_ID in open_project(root).datasets
    with pytest.raises(NotBuiltError, match="lcs"):
        workspace.load(PIP_ID)
    path.write_bytes(sound)
    assert workspace.run().outcome == "success" and len(workspace.load(PIP_ID)) == 4


def test_a_new_file_that_names_no_survey_fails_by_its_name(root):
    describe(root, "draft", survey_id="TODO")
    ended = command(root, "run", "--json")
    [failure] = ended.json["stages"]["acquire"]["failures"]
    assert (
        ended.status == 3
        and "datasets/draft.yml, line 2: survey_id is still TODO" in failure["condition_msg"]
    )
    assert Workspace(root).run(surveys=FIRST).outcome == "no_work"


def test_a_deleted_dataset_file_retires_its_survey(root):
    (root / "datasets" / "lcs.yml").unlink()
    assert [retirement.survey_id for retirement in Workspace(root).plan().retirements] == [SURVEY_ID]


def test_a_survey_id_that_the_source_lists_too_is_refused(root):
    describe(root, "twin", survey_id=SECOND)
    assert "which the source lists too" in command(root, "dataset", "ingest", "twin").err
    assert [(f.survey_id, f.error_type) for f in Workspace(root).run().failures] == [
        (SECOND, "duplicate_survey")
    ]


def test_a_delivery_that_grows_while_it_is_read_waits(root, monkeypatch):
    def growing(*arguments, real=harmonise.harmonise):
        result = real(*arguments)
        deliver(root, "hh.csv", households()[:3])
        return result

    deliver(root, "hh.csv", households()[:2])
    monkeypatch.setattr(harmonise, "harmonise", growing)
    assert Workspace(root).run().stages["acquire"].counts["skipped"] == 1
    assert len(Workspace(root).load(PIP_ID)) == 4


def test_an_emptied_survey_folder_is_still_a_fault(root):
    shutil.rmtree(root / "surveys")
    assert [failure.phase for failure in Workspace(root).run().failures] == ["catalog_load"]
    shutil.rmtree(root / "store")
    Workspace(root).forget_store()
    assert Workspace(root).run().outcome == "success" and len(Workspace(root).load(PIP_ID)) == 4


def test_ingest_shows_its_counts_and_needs_no_other_source(root):
    (root / "pip-assets.yml").write_text(
        "{release: 20220909, identity: TEST, source: {type: datalibweb, url: 'http://127.0.0.1:1'}}",
        encoding="utf-8",
    )
    deliver(root, "roster.csv", roster().replace({"code": {"100": "101"}}))
    describe(root, tables=ROSTER, cpi=None)
    ended = command(root, "dataset", "ingest", "lcs")
    assert ended.status == 0 and "9 person rows" in ended.out and "1 of 9 rows match no row" in ended.out
    assert "can give it under `cpi`" in ended.out
    again = command(root, "dataset", "ingest", "lcs", "--json").json
    assert again["changed"] is False and again["facts"]["links"]["persons"]["orphans"] == 1
    assert len(ACQUISITIONS.of(open_project(root).store.read())) == 3


def test_ingest_tells_a_mistake_in_the_file_from_one_in_the_delivery(root):
    describe(root, welfare="TODO")
    assert command(root, "dataset", "ingest", "lcs").status == 2
    describe(root, household_size="members")
    assert command(root, "dataset", "ingest", "lcs").status == 1
    assert read_tracker(root)[0]["outcome"] == "failed"


def test_new_fields_go_on_and_are_shared_only_in_a_release(root):
    keys = {"columns": {"land": "wt"}, "fields": {"land": {"type": "number", "min": 0}}}
    describe(root, **keys, in_release=False)
    Workspace(root).run()
    assert sorted(Workspace(root).load(PIP_ID).land) == sorted(households().wt)
    assert "land" not in load_dictionary(root)
    describe(root, **keys)
    Workspace(root).ingest_dataset("lcs")
    assert load_dictionary(root)["land"].origin == "shared"


def test_planning_imports_no_table_library_and_nothing_for_absent_datasets(root):
    def imported():
        lines = command_process(root, "plan", python_options=("-X", "importtime")).err.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    modules = imported()
    assert "pip_assets.config.dataset" in modules and not modules & {"pandas", "pyarrow", "numpy"}
    shutil.rmtree(root / "datasets")
    assert not imported() & {"pip_assets.config.dataset", "pip_assets.ingest"}
