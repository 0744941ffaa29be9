import pytest

from pip_assets_tests.support.command import command
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

SURVEY, FROZEN = "XAA_2018_HBS_V01_M_V01_A_GMD_GPWG", "20220909_2017_TEST"


@pytest.fixture
def builder(tmp_path):
    builder = WorkspaceBuilder(tmp_path / "workspace")
    builder.set_config("workers", 0)
    builder.add_survey(SURVEY)
    return builder


def page_of(builder):
    assert command(builder.root, "report").status == 0
    return (builder.root / "report.html").read_text("utf-8")


def test_before_any_run_it_says_what_to_do(builder, tmp_path):
    out = tmp_path / "new folder" / "review.html"
    ended = command(builder.root, "report", "--out", out, "--json")
    assert (ended.status, ended.json) == (0, {"path": str(out), "release": FROZEN, "passed": False})
    html = out.read_text("utf-8")
    for words in ("cannot go yet", "no run yet", "no figures yet", "no earlier release"):
        assert words in html


def test_it_follows_a_release_from_freezing_to_its_loss(builder):
    command(builder.root, "run")
    assert command(builder.root, "release", "freeze").status == 0
    html = page_of(builder)
    assert f"No figure has changed since {FROZEN}" in html
    assert "frozen already" in html

    public = builder.root / "releases" / FROZEN / "public"
    own = (public / "report.html").read_bytes()
    ended = command(builder.root, "report", "--out", public)
    assert (ended.status, (public / "report.html").read_bytes()) == (2, own)
    assert "frozen release" in ended.err

    builder.set_config("release", "20230328")
    manifest = next((builder.root / "releases" / FROZEN).rglob("manifest.json"))
    manifest.chmod(0o644)
    manifest.write_text("{", "utf-8")
    html = page_of(builder)
    assert "The last release cannot be read" in html
    assert "no earlier release" not in html


def test_it_replaces_no_other_kind_of_file(builder):
    settings = builder.root / "pip-assets.yml"
    before = settings.read_bytes()
    ended = command(builder.root, "report", "--out", settings)
    assert (ended.status, settings.read_bytes()) == (2, before)
    assert ".html" in ended.err
