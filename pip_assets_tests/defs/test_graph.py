import dagster as dg
import pyarrow.parquet as pq
import pytest

from pip_assets import definitions as entry_point
from pip_assets.code_versions.hashing import code_versions
from pip_assets.defs import step_assets
from pip_assets.steps import STEPS
from pip_assets.surveys import project
from pip_assets_tests.defs.site import NOT_SELECTED, PARTITIONED, STAGES, A, B, C, definitions


def test_every_asset_is_described_grouped_and_versioned():
    specs = {spec.key.to_user_string(): spec for spec in definitions().resolve_all_asset_specs()}
    assert all(s.description and s.group_name != "default" for s in specs.values())
    assert all(s.code_version for s in specs.values() if s.group_name != "tables")  # No code makes those.
    assert {specs[asset].partitions_def.name for asset in PARTITIONED} == {"survey_id"}
    assert specs["catalog"].partitions_def is None


@pytest.mark.parametrize(
    ("asset", "version", "parents"),
    [
        ("acquired", "1", "catalog"),
        ("validated", "0cf39725f9a332d2", "acquired"),
        ("clean", "6f3ef44cc27c4dc7", "survey_framework validated"),
        ("metadata", "ea5589abdab9ff82", "clean survey_auxiliary survey_framework"),
        ("deflated", "f119219180e49f17", "clean metadata survey_auxiliary"),
        ("estimates", "b72491e1aafb44fb", "clean deflated survey_auxiliary"),
    ],
)
def test_versions_and_parents_stay_since_a_change_makes_existing_homes_stale(asset, version, parents):
    spec = definitions().resolve_assets_def(asset).get_asset_spec(dg.AssetKey(asset))
    assert spec.code_version == version
    assert sorted(dep.asset_key.to_user_string() for dep in spec.deps) == parents.split()


def test_the_declared_columns_are_those_of_the_files(built):
    for asset in ("clean", "deflated"):
        spec = definitions().resolve_assets_def(asset).get_asset_spec(dg.AssetKey(asset))
        written = pq.read_schema(built.metadata(asset, A)["path"]).names
        declared = [column.name for column in spec.metadata["dagster/column_schema"].columns]
        assert all(
            any(name.startswith(column.partition("YYYY")[0]) for name in written) for column in declared
        )


@pytest.mark.parametrize(
    ("part", "stale"),
    [
        ("validate", {("validated", key) for key in (A, B, C, NOT_SELECTED)}),
        ("deflate", {(asset, key) for asset in ("deflated", "estimates") for key in (A, B, C)}),
        ("estimates", {("estimates", key) for key in (A, B, C)}),
        # Grouped data is not recoded.
        ("recode_spec", {(asset, key) for asset in STAGES[2:] for key in (A, B)}),
    ],
)
def test_a_code_change_makes_stale_the_partitions_that_ran_that_code(built, monkeypatch, part, stale):
    changed = code_versions(STEPS) | {part: "changed"}
    for module in (step_assets, project):
        monkeypatch.setattr(module, "code_versions", lambda _: changed)
    built.observe()
    assert built.stale(entry_point.build_definitions()) == stale == built.planned()
