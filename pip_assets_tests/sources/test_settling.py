"""A delivery or a table that is being overwritten is never taken half old and half new."""

import threading

import pytest

from pip_assets import Workspace
from pip_assets.auxiliary import tables
from pip_assets.model.errors import TableError
from pip_assets.sources import settling
from pip_assets_tests.support.own_survey import OwnSurvey, households
from pip_assets_tests.support.two_surveys import FIRST, two_surveys


def test_a_delivery_between_two_writes_waits(tmp_path, monkeypatch):
    own = OwnSurvey(tmp_path)
    own.describe(framework={"welfare_type": "income", "survey_year": 2024})
    path, real_wait = own.deliver(households()), threading.Event.wait

    def write_on(event, seconds=None):
        if seconds == settling._POLL_SECONDS:
            path.write_bytes(path.read_bytes().replace(b"1037", b"10370"))
        return real_wait(event, seconds)

    with monkeypatch.context() as patch:
        patch.setattr(settling, "QUIET_SECONDS", 60)
        patch.setattr(threading.Event, "wait", write_on)
        assert {node.code for node in own.workspace.run().nodes} == {"still_copying"}
    assert own.workspace.run().outcome == "success"


def test_a_table_that_changes_while_the_tables_are_read_builds_nothing(tmp_path, monkeypatch):
    builder, real = two_surveys(tmp_path), tables.PppTable
    with monkeypatch.context() as patch:
        patch.setattr(tables, "PppTable", lambda path: builder.set_cpi(FIRST, 3.0) or real(path))
        with pytest.raises(TableError, match=r"cpi\.csv changed while it was read"):
            Workspace(tmp_path).run()
    assert Workspace(tmp_path).run().outcome == "success"
