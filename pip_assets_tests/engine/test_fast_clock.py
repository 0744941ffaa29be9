"""A colleague's machine, whose clock is a day fast, has written to the store."""

from contextlib import contextmanager
from datetime import datetime, timedelta

import pytest

from pip_assets import Workspace
from pip_assets.model.errors import NotBuiltError
from pip_assets_tests.support.two_surveys import FIRST, FIRST_OUTPUT, SECOND, two_surveys


class _Tomorrow(datetime):
    @classmethod
    def now(cls, zone=None):
        return datetime.now(zone) + timedelta(days=1)


@contextmanager
def fast_clock():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pip_assets.store.receipts.datetime", _Tomorrow)
        yield


@pytest.fixture
def builder(tmp_path):
    builder = two_surveys(tmp_path)
    with fast_clock():
        assert Workspace(tmp_path).run().outcome == "success"
    return builder


def test_its_run_hides_no_later_failure(builder):
    workspace = Workspace(builder.root)
    builder.corrupt_survey(FIRST)
    workspace.run()
    assert {failure.survey_id for attempt in workspace.log() for failure in attempt.failures} == {FIRST}
    assert {control.control_id: control.failure for control in workspace.controls()}["corrupt-files"] == 1


def test_its_deflated_table_does_not_outlast_newer_prices(builder):
    builder.set_cpi(FIRST, 3.0)
    Workspace(builder.root).run(only="metadata")
    with pytest.raises(NotBuiltError, match="not up to date"):
        Workspace(builder.root).load(FIRST_OUTPUT)


def test_what_it_retired_is_announced_once(builder):
    builder.remove_survey(SECOND)
    with fast_clock():
        assert [warning.code for warning in Workspace(builder.root).run().warnings] == ["outputs_retired"]
    assert Workspace(builder.root).run().warnings == []


def test_its_promotion_does_not_pass_for_the_last(builder):
    workspace = Workspace(builder.root)
    workspace.freeze_release()
    with fast_clock():
        workspace.promote_release()
    last = workspace.promote_release()
    assert [release.promoted_at for release in workspace.releases()] == [last.promoted_at]
