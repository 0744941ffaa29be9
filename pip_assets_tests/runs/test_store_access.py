import os
import stat

import pytest

from pip_assets import Workspace
from pip_assets_tests.support.own_survey import OwnSurvey
from pip_assets_tests.support.two_surveys import FIRST, two_surveys

pytestmark = pytest.mark.skipif(os.name == "nt", reason="Windows has access lists.")
THIRD = "XAC_2018_HBS_V01_M_V01_A_GMD_GPWG"


@pytest.fixture(autouse=True)
def _usual_umask():
    mask = os.umask(0o022)
    yield
    os.umask(mask)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    ("place", "mode", "store"),
    [
        (".", 0o755, 0o755),
        (".", 0o700, 0o700),
        ("surveys", 0o750, 0o750),
        ("surveys", 0o700, 0o700),
        (f"surveys/{FIRST}.dta", 0o640, 0o750),
        (f"surveys/{FIRST}.dta", 0o600, 0o700),
    ],
)
def test_a_new_store_is_no_more_open_than_the_workspace_or_any_survey(tmp_path, place, mode, store):
    root = two_surveys(tmp_path / "workspace").root
    (root / place).chmod(mode)
    Workspace(root).acquire()
    assert mode_of(root / "store") == store


def test_it_is_closed_before_the_first_record_arrives_and_so_are_the_copies(tmp_path, monkeypatch):
    builder, modes, real = two_surveys(tmp_path / "workspace"), set(), os.replace
    builder.paths[FIRST].chmod(0o600)
    builder.set_config("store", str(tmp_path / "elsewhere"))

    def replace(source, target):
        if "artifacts" in str(target):
            modes.add(mode_of(tmp_path / "elsewhere"))
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    (workspace := Workspace(builder.root)).run()
    release = workspace.freeze_release().path
    copies = [*workspace.export_many(out=tmp_path / "out").files, *release.glob("microdata/**/XA*.parquet")]
    assert (modes, [mode_of(path) for path in copies]) == ({0o700}, [0o600] * 4)
    assert (mode_of(release), mode_of(release / "public/estimates.csv")) == (0o755, 0o644)


@pytest.mark.parametrize(("before", "after"), [(0o755, 0o700), (0o2775, 0o2770)])
def test_a_private_survey_that_comes_later_closes_the_store_but_not_to_its_team(tmp_path, before, after):
    builder = two_surveys(tmp_path)
    Workspace(tmp_path).acquire()
    (tmp_path / "store").chmod(before)
    Workspace(tmp_path).acquire()
    assert mode_of(tmp_path / "store") == before
    builder.add_survey(THIRD)
    builder.paths[THIRD].chmod(0o600)
    Workspace(tmp_path).acquire()
    assert mode_of(tmp_path / "store") == after


def test_a_datasets_delivery_counts_as_a_survey(tmp_path):
    own = OwnSurvey(tmp_path / "workspace")
    own.describe()
    (own.root / "deliveries/budget.csv").chmod(0o600)
    own.workspace.acquire()
    assert list((own.root / "store/artifacts/raw").iterdir())
    assert mode_of(own.root / "store") == 0o700
