"""A kill at any step of freezing or promoting."""

import os
import subprocess
import sys

import pytest

from pip_assets import Workspace
from pip_assets_tests.release.frozen_workspace import NEW, OLD
from pip_assets_tests.support.command import command

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="It forks.")
THIRD = "20240101_2017_TEST"


def killed_at_each_step(root, stride, *words):
    copies = root.with_name("copies")
    script = [sys.executable, "-m", "pip_assets_tests.release.dying", root, copies, str(stride), *words]
    subprocess.run(script, check=True, capture_output=True)
    return sorted(copies.iterdir(), key=lambda path: int(path.name))[:-1]


@pytest.mark.parametrize("stride", [11, pytest.param(1, marks=pytest.mark.thorough)])
def test_a_killed_freeze_leaves_the_whole_release_or_none(root, stride):
    settings = root / "pip-assets.yml"
    settings.write_text(settings.read_text().replace(NEW[:8], THIRD[:8]))
    Workspace(root).run()
    outcomes = []
    for copy in killed_at_each_step(root, stride, "release", "freeze"):
        outcomes.append(is_there := (copy / "releases" / THIRD).exists())
        assert (copy / "releases" / "latest.txt").read_text() == f"{OLD}\n"
        assert command(copy, "release", "freeze").status == (1 if is_there else 0)
        assert command(copy, "release", "promote").status == 0
        assert not list((copy / "releases").glob(".draft*"))
    assert len(outcomes) > 50 // stride
    assert outcomes == sorted(outcomes) and (outcomes[-1] or stride > 1)


def test_a_killed_promotion_leaves_latest_as_it_was(root):
    named = []
    for copy in killed_at_each_step(root, 1, "release", "promote"):
        named.append((copy / "releases" / "latest.txt").read_text())
        assert command(copy, "release", "test", "latest").status == 0
        assert command(copy, "release", "promote").status == 0
    assert len(named) > 4 and set(named) == {f"{OLD}\n"}  # Moving it is the last change.
