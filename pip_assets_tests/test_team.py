"""Two real users, each with a umask of their own, in one workspace."""

import os
import stat
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

import pip_assets
from pip_assets_tests.support.command import Ended
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

pytestmark = pytest.mark.skipif(
    os.name == "nt" or os.geteuid() != 0, reason="Only root on a POSIX system can act as two other users."
)
FIRST, SECOND, THIRD = (f"XA{letter}_2018_HBS_V01_M_V01_A_GMD_GPWG" for letter in "ABC")
ANA, BEN, TEAM = 61001, 61002, 61000
_PACKAGES = [folder for folder in sys.path if folder.endswith("site-packages")]


class Office:
    """A workspace on a share, and a home folder for each user."""

    def __init__(self, folder):
        self.folder, self.builder = folder, WorkspaceBuilder(folder / "share")
        self.root = self.builder.root
        self.builder.set_config("workers", 0)
        self.builder.add_survey(FIRST)
        for user in (ANA, BEN):
            (folder / str(user)).mkdir(0o700)
            os.chown(folder / str(user), user, user)
        self._python = self._python_for_all()

    def give(self, top, user, folders, files):
        for path in (top, *top.rglob("*")):
            os.chown(path, user, TEAM)
            path.chmod(folders if path.is_dir() else files)

    def command(self, user, *words, umask=0o077):
        done = self._as(user, [self._python, "-m", "pip_assets", *map(str, words)], umask)
        assert "Traceback" not in done.stderr, done.stderr
        return Ended(done.returncode, done.stdout, " ".join(done.stderr.split()))

    def _as(self, user, words, umask):
        environment = {
            "HOME": str(self.folder / str(user)),
            "USER": f"user{user}",
            "PYTHONPATH": os.pathsep.join([str(Path(pip_assets.__file__).parents[1]), *_PACKAGES]),
            "DAGSTER_DISABLE_TELEMETRY": "1",
        }
        identity = {"user": user, "group": user, "extra_groups": [TEAM], "umask": umask}
        return subprocess.run(
            words, cwd=self.root, env=environment, capture_output=True, text=True, **identity
        )

    def _python_for_all(self):
        """Root's own Python may be in a folder that others cannot open."""
        for python in (sys.executable, "/usr/bin/python{}.{}".format(*sys.version_info)):
            with suppress(OSError):
                if self._as(ANA, [python, "-c", "import pip_assets, msgspec"], 0o022).returncode == 0:
                    return python
        pytest.skip("Other users cannot read this Python or this checkout.")


@pytest.fixture
def office():
    """Not in pytest's own folder, which is closed to other users."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Office(Path(folder))


def succeeds(ended):
    assert ended.status == 0, ended
    return ended


def test_in_a_teams_folder_each_carries_on_the_others_work(office):
    office.give(office.root, ANA, 0o2770, 0o660)
    succeeds(office.command(ANA, "run"))
    succeeds(office.command(ANA, "release", "freeze"))
    succeeds(office.command(ANA, "release", "promote"))
    succeeds(office.command(ANA, "decide", FIRST, "withhold", "--reason", "Embargo"))
    # As an earlier version left it: Dagster's state in the workspace, for Ana alone.
    (office.root / ".pip-assets" / "dagster").mkdir()
    office.give(office.root / ".pip-assets" / "dagster", ANA, 0o755, 0o644)

    office.builder.set_config("release", "20230101")
    office.builder.add_survey(SECOND)
    office.builder.add_survey(THIRD)
    office.builder.corrupt_survey(THIRD)
    succeeds(office.command(BEN, "decide", FIRST, "--undo"))
    ran = office.command(BEN, "run", "--json", umask=0o027).json
    assert (ran["stages"]["deflate"]["counts"]["succeeded"], ran["warnings"]) == (1, [])
    home = succeeds(office.command(BEN, "rebuild-dagster", "--json")).json["dagster_home"]
    assert Path(home).is_relative_to(office.folder / str(BEN))
    for turn, gate in enumerate(sorted(blocking_gates(office))):
        words = "release", "waive", gate, "--all", "--reason", "Agreed", "--who", "Both"
        succeeds(office.command((BEN, ANA)[turn % 2], *words))
    succeeds(office.command(BEN, "release", "freeze"))
    succeeds(office.command(ANA, "release", "promote"))
    succeeds(office.command(ANA, "store", "gc", "--apply"))
    succeeds(office.command(BEN, "release", "publish", "published", "--microdata"))

    assert (office.root / "releases" / "latest.txt").read_text() == "20230101_2017_TEST\n"
    made = [path for top in ("store", "releases", "published") for path in (office.root / top).rglob("*")]
    assert {(path.stat().st_gid, stat.S_IMODE(path.stat().st_mode)) for path in made} == {
        (TEAM, 0o2770),
        (TEAM, 0o660),
    }


def blocking_gates(office):
    findings = office.command(BEN, "release", "check", "--json").json["findings"]
    gates = {finding["gate"] for finding in findings if finding["severity"] == "error"}
    assert gates
    return gates


def test_elsewhere_the_second_user_is_told_which_permission_is_missing(office):
    office.give(office.root, ANA, 0o755, 0o644)
    succeeds(office.command(ANA, "run", umask=0o022))
    owned = f"which has owner {ANA}, group"
    for words, place in (
        (["run"], office.root / "store" / "leases"),
        (["release", "freeze"], office.root),
        (["decide", FIRST, "withhold", "--reason", "Embargo"], office.root),
    ):
        ended = office.command(BEN, *words)
        assert ended.status != 0
        assert f"you may not write to {place}, {owned}" in " ".join((ended.out + ended.err).split()), ended

    (home := office.folder / str(ANA)).chmod(0o500)
    assert f"you may not write to {home}, {owned}" in office.command(ANA, "rebuild-dagster").err

    (office.root / "store").chmod(0o700)
    for words in (["plan"], ["release", "check"]):
        assert f"{office.root / 'store'}, {owned} {ANA} and mode rwx------" in office.command(BEN, *words).err


def test_a_copy_in_a_teams_folder_is_no_more_readable_than_a_private_store(office):
    office.give(office.root, ANA, 0o2775, 0o664)
    (office.root / "store").mkdir()
    office.give(office.root / "store", ANA, 0o700, 0o600)
    succeeds(office.command(ANA, "run", umask=0o022))
    succeeds(office.command(ANA, "release", "freeze", "--stata", umask=0o022))
    succeeds(office.command(ANA, "export", "XAA_2018_HBS_CON_GPWG", "--out", "copy.dta", umask=0o022))
    copies = [office.root / "copy.dta", *(office.root / "releases").glob("*/microdata/**/XAA*")]
    assert [stat.S_IMODE(path.stat().st_mode) for path in copies] == [0o600] * 3
    assert stat.S_IMODE((office.root / "store").stat().st_mode) == 0o700


def test_a_survey_that_only_its_owner_can_read_is_stored_for_her_alone(office):
    office.give(office.root, ANA, 0o2775, 0o664)
    office.builder.paths[FIRST].chmod(0o600)
    succeeds(office.command(ANA, "run", umask=0o022))
    words = "export", "XAA_2018_HBS_CON_GPWG", "--out", office.folder / str(BEN)
    assert f"you may not read {office.root / 'store'}" in office.command(BEN, *words).err

    (office.root / "store").chmod(0o2770)  # The manual's way to let the team in.
    succeeds(office.command(BEN, *words))
    succeeds(office.command(BEN, "release", "freeze"))
