"""Dagster keeps some times in UTC and others in PostgreSQL's own zone. Ours have to do the same."""

import dagster as dg
import pytest
import yaml

from pip_assets.defs.internals.database import default_settings
from pip_assets.defs.internals.instance import database_of, open_instance
from pip_assets_tests.defs.served import free_port
from pip_assets_tests.defs.site import NOT_SELECTED, A, B, C, Site, small_workspace
from pip_assets_tests.support.postgres import postgres


def test_a_plain_url_and_a_wiped_asset_east_and_west_of_utc(tmp_path):
    pytest.importorskip("dagster_postgres")
    builder, clean = small_workspace(tmp_path), dg.AssetKey("clean")
    builder.set_config("dagster_home", "home")
    (home := tmp_path / "home").mkdir()
    with postgres(free_port()) as url:
        storage = yaml.safe_dump({"storage": {"postgres": {"postgres_url": url}}})
        (home / "dagster.yaml").write_text(default_settings() + storage, encoding="utf-8")
        with open_instance(home) as instance:
            site = Site(builder, instance)
            site.run()
            for zone in ("Asia/Tokyo", "America/New_York"):
                with database_of(instance).runs() as execute:
                    execute(f"ALTER DATABASE dagster SET timezone = '{zone}'", [{}])
                instance.wipe_assets([clean])
                assert site.observe() == 4 * 4, zone  # With the three assets that point to it.
                assert clean in instance.get_asset_keys(), zone
                assert instance.get_latest_materialization_event(clean), zone
                assert (site.green("clean"), site.observe()) == ({A, B, C, NOT_SELECTED}, 0), zone

                # Dagster lists runs by these times, so ours must sort among its own.
                instance.add_run(dg.DagsterRun(job_name="of_dagster"))
                theirs, ours = (each.create_timestamp for each in instance.get_run_records(limit=2))
                assert 0 <= (theirs - ours).total_seconds() < 3600, zone
