import re
from pathlib import Path

import dagster as dg
import pyarrow.parquet as pq
import pytest

import pip_assets
from pip_assets_tests.defs.site import STAGES, A, definitions


def test_every_asset_is_described_grouped_and_versioned():
    specs = {spec.key.to_user_string(): spec for spec in definitions().resolve_all_asset_specs()}
    assert all(s.description and s.group_name != "default" for s in specs.values())
    assert all(specs[asset].code_version for asset in (*STAGES, "lineup", "totals"))
    assert {specs[asset].partitions_def.name for asset in STAGES} == {"survey_id"}
    assert specs["catalog"].partitions_def is None


@pytest.mark.parametrize(
    ("asset", "parents"),
    [
        ("acquired", "survey_file"),
        ("validated", "acquired validate_inputs"),
        ("clean", "survey_framework validated"),
        ("metadata", "clean survey_auxiliary"),
        ("deflated", "clean deflate_inputs"),
        ("estimates", "clean deflated estimates_inputs"),
        ("lineup", "lineup_inputs"),
        ("totals", "lineup totals_inputs"),
    ],
)
def test_parents_stay_since_a_change_makes_existing_homes_stale(asset, parents):
    spec = definitions().resolve_assets_def(asset).get_asset_spec(dg.AssetKey(asset))
    assert sorted(dep.asset_key.to_user_string() for dep in spec.deps) == parents.split()


def test_one_module_imports_dagsters_internals_and_none_runs_sql():
    sources = {path: path.read_text("utf-8") for path in Path(pip_assets.__file__).parent.rglob("*.py")}
    importers = [path.name for path, text in sources.items() if re.search(r"(from|import) dagster\._", text)]
    assert importers == ["instance.py"]
    statement = r"import sqlite3|INSERT INTO|SELECT .* FROM|DELETE FROM|UPDATE \w+ SET"
    assert [
        path for path, text in sources.items() if "defs" in path.parts and re.search(statement, text)
    ] == []


def test_the_declared_columns_are_those_of_the_files(built):
    for asset in ("clean", "deflated"):
        spec = definitions().resolve_assets_def(asset).get_asset_spec(dg.AssetKey(asset))
        written = pq.read_schema(built.metadata(asset, A)["path"]).names
        declared = [column.name for column in spec.metadata["dagster/column_schema"].columns]
        assert all(
            any(name.startswith(column.partition("YYYY")[0]) for name in written) for column in declared
        )
