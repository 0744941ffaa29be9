import pytest

from pip_assets import Workspace
from pip_assets.model.errors import ConfigError, UsageError
from pip_assets_tests.support.intake import A, B, in_folder

site = pytest.fixture(in_folder)


def built(result):
    return {(node.stage, node.survey_id) for node in result.nodes if node.end == "succeeded"}


def test_release_and_identity_can_be_arguments(site):
    site.set_config("release", None)
    site.set_config("identity", None)
    with pytest.raises(ConfigError, match="does not set release or identity"):
        site.workspace.run()
    assert site.workspace.acquire_and_validate(release="20270101", identity="int").outcome == "success"
    assert site.command("run", "--release", "20270101", "--identity", "INT").status == 0
    assert site.command("release", "freeze", "--release", "20270101", "--identity", "INT").status == 0
    Workspace(site.root, release="20270202", identity="TEST").freeze_release()
    names = sorted(path.name for path in (site.root / "releases").glob("2*"))
    assert names == ["20270101_2017_INT", "20270202_2017_TEST"]


@pytest.mark.parametrize("given", [{"release": "20271301"}, {"release": "../x"}, {"identity": "LIVE"}])
def test_a_wrong_release_or_identity_is_refused(site, given):
    with pytest.raises(UsageError, match=next(iter(given))):
        site.workspace.run(**given)
    assert not (site.root / "store").exists()


def test_a_run_builds_a_callers_inventory_and_refuses_one_of_other_files(site):
    inventory = site.take_in().validation.inventory
    result = site.workspace.run(inventory=inventory[inventory.survey_id == B])
    assert built(result) == {(stage, B) for stage in ("clean", "metadata", "deflate", "estimates")}
    site.replace_survey(A)
    site.take_in()
    with pytest.raises(UsageError, match=A):
        site.workspace.run(inventory=inventory)


def test_a_run_takes_a_named_inventory(site):
    site.take_in(inventory="trial")
    assert ("deflate", A) in built(site.workspace.run(inventory="trial"))
    assert len(site.workspace.estimates()) == 3


def test_verbose_tells_of_each_piece_of_work_and_keeps_json_clean(site, capsys):
    site.corrupt_survey(B)
    ended = site.command("run", "--verbose", "--json")
    assert f"clean {A} succeeded" in ended.err and f"validate {B} failed: " in ended.err
    assert ended.json["outcome"] == "partial"
    site.workspace.run(verbose=True)
    told = capsys.readouterr().err
    assert B in told and A not in told


def test_a_configuration_check_names_what_it_checked(site):
    (site.root / "datasets").mkdir()
    (site.root / "datasets" / "budget.yml").write_text("format: csv\n")
    check = site.workspace.check_config("budget")
    assert (check.dataset_name, check.config_dir) == ("budget", str(site.root))
    assert site.command("config", "check", "--json").json["dataset_name"] is None


@pytest.mark.parametrize("command", [(), ("run",), ("release", "freeze")])
def test_help_shows_a_flag_without_a_value(site, command):
    shown = site.command(*command, "--help").out
    assert "--help" in shown and "bool" not in shown
