import json
from pathlib import Path

import pytest

from pip_assets_tests.compatibility import interface

OFFERED = json.loads(Path(__file__).with_name("interface_1.json").read_bytes())
# Removed on purpose. CHANGELOG.md gives the step for each.
REMOVED = {"op frozen_release", "op promoted_release", "Workspace.estimates * total"}


@pytest.mark.parametrize(
    ("kind", "listing"),
    [
        ("commands", interface.commands),
        ("python", interface.python_names),
        ("dagster", interface.dagster_names),
    ],
)
def test_every_name_that_was_offered_still_is(kind, listing):
    assert set(OFFERED[kind]) - set(listing()) <= REMOVED


def test_every_command_still_succeeds_with_each_json_key(golden):
    assert set(OFFERED["json"]) - set(interface.json_keys(golden)) == set()
