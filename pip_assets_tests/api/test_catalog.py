import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pip_assets.api.catalog import Catalog
from pip_assets.release.frozen.manifest import ReleaseError
from pip_assets_tests.api.asking import NAME, VERSION, body, frame, refusal
from pip_assets_tests.compatibility.conftest import unpacked
from pip_assets_tests.release.frozen_workspace import reseal
from pip_assets_tests.support.command import command

REQUESTS = [
    *(f"pip?fill_gaps={fills}&{at}" for fills in ("true", "false") for at in ("povline=2,3", "popshare=0.3")),
    *(
        "pip-grp?povline=2,3",
        "pip-grp?country=XAA",
        "aux?table=interpolated_means",
        "valid-params",
        "versions",
    ),
]
_AUDITED = """
import sys
from pathlib import Path
from urllib.parse import parse_qsl
from pip_assets.api.routes import Call, Catalog, Parameters, answer
sys.addaudithook(lambda event, given: event in ("open", "os.listdir", "os.scandir") and print(given[0]))
catalog = Catalog(Path(sys.argv[1]))
for route, _, query in (each.partition("?") for each in sys.argv[2:]):
    answer(route, Call(catalog, Parameters(parse_qsl(query))))
"""


def add_release(releases, name):
    reseal(shutil.copytree(releases / NAME, releases / name), name=name)


def chosen(catalog, query=""):
    return frame(catalog, f"version?{query}").version.item()


def test_only_public_files_are_opened_beside_the_records(frozen_once):
    root = frozen_once / "releases"
    assert (root / NAME / "microdata" / "_internal" / "world.json").is_file()
    opened = subprocess.check_output(
        [sys.executable, "-c", _AUDITED, root, *REQUESTS], text=True
    ).splitlines()
    inside = {Path(path) for path in opened if Path(path).is_relative_to(frozen_once)}
    assert root / NAME / "public" / "distributions.parquet" in inside
    assert {path for path in inside if path.parent != root / NAME / "public"} == {root, root / "latest.txt"}


@pytest.mark.parametrize("part", ["", "public"])
def test_one_exported_release_gives_the_same_replies(catalog, tmp_path, part):
    shutil.copytree(catalog.root / NAME / "public", tmp_path / "copy" / "public")
    exported = Catalog(tmp_path / "copy" / part)
    assert [body(exported, each) for each in REQUESTS] == [body(catalog, each) for each in REQUESTS]


def test_the_default_is_the_promoted_release_or_else_the_newest_of_the_best_identity(releases):
    catalog = Catalog(releases)
    assert chosen(catalog) == VERSION
    for name in ("20230328_2017_PROD", "20240101_2017_INT", "20210101_2017_PROD"):
        add_release(releases, name)
    assert frame(catalog, "versions").release_version.tolist() == [20230328, 20210101, 20240101, 20220909]
    assert chosen(catalog) == chosen(catalog, "ppp_version=2017") == VERSION
    assert chosen(catalog, "identity=prod") == "20230328_2017_01_02_PROD"
    assert chosen(catalog, "release_version=20240101") == "20240101_2017_01_02_INT"
    assert chosen(catalog, f"version={NAME}&identity=PROD") == VERSION
    assert refusal(catalog, "version?release_version=20240101&identity=PROD").valid == ["INT"]
    (releases / "latest.txt").unlink()
    assert chosen(catalog) == "20230328_2017_01_02_PROD"
    for version in frame(catalog, "versions").version:
        body(catalog, f"pip?version={version}")
    assert catalog.open.cache_info().currsize == 2


def test_a_release_is_served_once_it_is_whole_and_until_it_is_gone(releases):
    catalog, manifest = Catalog(releases), releases / NAME / "public" / "manifest.json"
    manifest.rename(aside := releases / "aside")
    refused = refusal(catalog, "pip")
    assert refused.status == 503 and "not there yet" in str(refused)
    aside.rename(manifest)
    assert len(frame(catalog, "pip")) == 8
    shutil.rmtree(releases / NAME)
    assert refusal(catalog, "pip").status == 503


def test_an_altered_file_is_never_answered_from(releases):
    catalog, bins = Catalog(releases), releases / NAME / "public" / "distributions.parquet"
    data = bins.read_bytes()
    shutil.copy(releases / NAME / "microdata" / "_internal" / "distributions.pq", bins)
    with pytest.raises(ReleaseError, match=r"distributions\.parquet does not match its checksum"):
        body(catalog, "pip")
    bins.write_bytes(data)
    assert len(frame(catalog, "pip")) == 8


def test_a_renamed_release_is_left_out(releases):
    shutil.copytree(releases / NAME, releases / "20230328_2017_PROD")
    listing = Catalog(releases).listing()
    assert len(listing.versions) == 1 and f"it holds {NAME}" in listing.refused[0]


@pytest.mark.parametrize("golden", ["workspace_1", "workspace_2"])
def test_a_release_with_exact_public_figures_is_refused(tmp_path, caplog, golden):
    ended = command(None, "serve", unpacked(golden, tmp_path) / "releases", "--port", 0)
    assert ended.status == 1 and "can be served" in ended.err
    assert "an earlier pip-assets froze it" in caplog.text


def test_a_workspace_refuses_a_release_under_its_minimum(frozen_once, tmp_path, caplog):
    settings = shutil.copytree(frozen_once, tmp_path / "workspace") / "pip-assets.yml"
    settings.write_text(
        settings.read_text("utf-8").replace("min_households: 10", "min_households: 20"), "utf-8"
    )
    assert command(None, "serve", settings.parent, "--port", 0).status == 1
    assert "estimates.min_households is 20" in caplog.text


@pytest.mark.parametrize("name", [os.curdir, "absent"])
def test_a_folder_without_releases_is_bad_usage(tmp_path, name):
    ended = command(None, "serve", tmp_path / name, "--port", 0)
    assert ended.status == 2 and "holds no release" in ended.err
