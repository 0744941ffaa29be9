import shutil
import subprocess
import sys

import dagster as dg
import pytest

from pip_assets import Workspace
from pip_assets.defs.internals import instance
from pip_assets.defs.internals.event_log import EventLog
from pip_assets.defs.recording.home import record_command
from pip_assets_tests.defs.site import A, Site, small_workspace

_RUN = """
import sys
from pip_assets import Workspace
result = Workspace(sys.argv[1]).run()
print(result.outcome, len(result.warnings), "dagster" in sys.modules)
"""


def test_recording_in_our_own_home_does_not_import_dagster(built):
    built.builder.set_cpi(A, 1.9)
    printed = subprocess.check_output([sys.executable, "-c", _RUN, built.builder.root], text=True)
    assert printed.split() == ["success", "0", "False"]
    assert built.metadata("deflated", A)["deflators"]["cpi"]["2017_national"] == 1.9


def test_another_storage_is_opened_only_when_there_is_news_or_it_was_deleted(tmp_path, monkeypatch):
    builder, home = small_workspace(tmp_path), tmp_path / "home"
    home.mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}\n", encoding="utf-8")
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    opened, real = [], instance.open_instance
    monkeypatch.setattr(instance, "open_instance", lambda home: opened.append(home) or real(home))
    for _ in range(3):
        Workspace(tmp_path).run()
    assert opened == [home]

    shutil.rmtree(home / "history")
    Workspace(tmp_path).run()
    with dg.DagsterInstance.get() as anew:
        assert len(Site(builder, anew).green("deflated")) == 4


@pytest.mark.parametrize("writes", [2, 5, 8])
def test_a_recording_that_is_cut_short_is_a_warning_and_is_completed_later(site, monkeypatch, writes):
    site.builder.corrupt_survey(A)
    real, left = EventLog.append, iter(range(writes))

    def append(self, batch, *run):
        if batch and next(left, None) is None:
            raise OSError("The disk is full.")
        return real(self, batch, *run)

    with monkeypatch.context() as patch:
        patch.setattr(EventLog, "append", append)
        result = Workspace(site.builder.root).run()
    assert (result.outcome, [w.code for w in result.warnings]) == ("partial", ["dagster_not_recorded"])
    assert "OSError: The disk is full" in result.warnings[0].message

    site.run()
    assert (len(site.green("deflated")), site.red("deflated"), site.stale()) == (3, {A}, set())
    assert all(len(site.materializations("clean", key)) == 1 for key in site.green("clean"))
    assert all(site.check("clean", "output_check", key).passed for key in site.green("clean"))
    assert not site.check("validated", "is_valid", A).passed


def test_a_cursor_from_a_later_release_is_refused(built):
    built.instance.run_storage.set_cursor_values({"pip_assets/cursor": '{"format_version": 2}'})
    assert "Upgrade pip-assets" in Workspace(built.builder.root).run().warnings[0].message


def test_a_state_that_another_writer_has_moved_past_is_not_what_is_recorded(built, monkeypatch):
    earlier = built.project().store.read()
    built.builder.set_cpi(A, 1.75)
    monkeypatch.setenv("PIP_ASSETS_RECORD", "0")
    built.run()
    record_command(built.project(), earlier)
    assert built.metadata("deflated", A)["deflators"]["cpi"]["2017_national"] == 1.75
