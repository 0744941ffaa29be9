"""Each blocking check passes on a sound store, and fails on one that is broken in its own way."""

import shutil

import dagster as dg
import pandas as pd
import pytest

from pip_assets import Workspace
from pip_assets.defs.home import open_instance
from pip_assets.inventories.invariants import INVARIANTS, check_invariants, table_copies
from pip_assets.store.writer import writing
from pip_assets.surveys.receipts import CLEANINGS, VALIDATIONS
from pip_assets_tests.defs.site import A, B, Site, definitions, small_workspace

TABLES = ("acquisition_inventory", "validation_report", "validation_inventory", "pip_inventory")


@pytest.fixture(scope="module")
def sound(tmp_path_factory, empty_home):
    root = tmp_path_factory.mktemp("sound")
    builder = small_workspace(root)
    for module in ("ASPIRE", "L", "OTHER"):
        builder.add_survey(f"XAF_2019_LFS_V01_M_V01_A_GMD_{module}", in_pfw=False)
    builder.corrupt_survey(B)
    home = shutil.copytree(empty_home, root / "home")
    Workspace(root).run()
    shutil.copytree(root / "store", root / "backup")
    with open_instance(home) as instance:
        yield Site(builder, instance)


@pytest.fixture
def site(sound):
    yield sound
    shutil.rmtree(sound.builder.root / "store")
    shutil.copytree(sound.builder.root / "backup", sound.builder.root / "store")


def path_of(site, table):
    project = site.project()
    return project.store.root / table_copies(project)[table].path


def editing(table, change):
    def edit(site):
        frame = pd.read_parquet(path_of(site, table), dtype_backend="pyarrow")
        change(frame).to_parquet(path_of(site, table), index=False)

    return edit


def repeating_a_row(table, **changed):
    def repeat(frame):
        return pd.concat([frame, frame[:1].assign(**changed).astype(frame.dtypes)])

    return editing(table, repeat)


def delete_a_clean_table(site):
    [output] = CLEANINGS.of(site.project().store.read())[A].files.values()
    site.project().store.path(output).unlink()


def commit_without_publishing(site):
    with writing(site.project().store, "a run that is killed") as writer:
        writer.commit(VALIDATIONS.setting(A, None))


BREAKAGES = [
    *((t, "schema", editing(t, lambda frame: frame.iloc[:, :-1]), "is missing") for t in TABLES),
    *(
        (t, "matches_manifest", editing(t, lambda frame: frame[::-1]), "not the file on record")
        for t in TABLES
    ),
    *((t, "unique_keys", repeating_a_row(t), "has 2 rows") for t in TABLES if t != "validation_report"),
    (TABLES[0], "schema", editing(TABLES[0], lambda f: f.astype({"Year": str})), "holds string, not int64"),
    (TABLES[0], "one_checksum_per_file", repeating_a_row(TABLES[0], Checksum="abc"), "has 2 checksums"),
    (TABLES[1], "covers_inventory", editing(TABLES[1], lambda f: f[f.table_name != A]), "not in the report"),
    (TABLES[1], "covers_inventory", repeating_a_row(TABLES[1], table_name=B), "in the report alone"),
    (TABLES[2], "current_acquisitions", editing(TABLES[0], lambda f: f.assign(Checksum="abc")), A),
    (TABLES[2], "matches_manifest", commit_without_publishing, "behind the manifest"),
    (TABLES[2], "unique_keys", lambda site: path_of(site, TABLES[2]).write_bytes(b"PAR1"), "not a whole"),
    (TABLES[3], "schema", lambda site: path_of(site, TABLES[3]).unlink(), "is missing"),
    (TABLES[3], "receipts_resolve", delete_a_clean_table, "is missing"),
    (
        TABLES[3],
        "receipts_resolve",
        editing(TABLES[3], lambda f: f.assign(path_data="x")),
        "x has no receipt",
    ),
]


def test_they_all_pass_after_a_run_in_which_a_survey_failed(site):
    assert site.execute(definitions().resolve_job_def("check_inventories")).success
    assert [site.check(i.table, i.name).passed for i in INVARIANTS] == [True] * 15
    assert not site.check("validation_inventory", "corrupt_files").passed
    assert site.check("acquisition_inventory", "third_party_outage").metadata["state"].value == "inactive"


def test_every_blocking_check_has_a_breakage():
    graph = definitions().resolve_asset_graph()
    keys = [key for key in graph.asset_check_keys if graph.get_check_spec(key).blocking]
    blocking = {(key.asset_key.to_user_string(), key.name) for key in keys}
    assert {check for check in blocking if check[0] in TABLES} == {breakage[:2] for breakage in BREAKAGES}


@pytest.mark.parametrize(("table", "name", "breaking", "words"), BREAKAGES)
def test_a_broken_state_fails_its_check(site, table, name, breaking, words):
    breaking(site)
    job = definitions().resolve_job_def("check_inventories")
    only = job.get_subset(
        asset_selection=set(), asset_check_selection={dg.AssetCheckKey(dg.AssetKey(table), name)}
    )
    result = site.execute(only)
    [evaluation] = result.get_asset_check_evaluations()
    assert (result.success, evaluation.passed, evaluation.blocking) == (False, False, True)
    assert words in evaluation.description


def test_materializing_repairs_a_copy_and_summarises_it(site):
    repeating_a_row("pip_inventory")(site)
    assert site.execute(definitions().resolve_job_def("refresh_inventories")).success
    assert {finding.severity for finding in check_invariants(site.project())} == {"success"}
    assert site.metadata("pip_inventory")["by module"] == {"GPWG": 1, "GROUP": 1}
    assert site.metadata("acquisition_inventory")["dagster/row_count"] == 7
    assert not {asset for asset, _ in site.stale()} & set(TABLES)


def test_an_empty_store_breaks_no_invariant(tmp_path):
    project = Site(small_workspace(tmp_path), dg.DagsterInstance.ephemeral()).project()
    assert {finding.severity for finding in check_invariants(project)} == {"success"}
