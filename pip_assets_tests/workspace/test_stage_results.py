import shutil
from dataclasses import fields

import pytest

from pip_assets.model.errors import ConfigError, UsageError
from pip_assets.store.store import Store
from pip_assets.store.writer import writing
from pip_assets_tests.support.intake import A, B, failed, in_folder

site = pytest.fixture(in_folder)
METHODS = ("acquire", "validate", "acquire_and_validate")


def names(result):
    return " ".join(field.name for field in fields(result))


def test_results_are_typed_and_calls_are_quiet(site, capfd):
    site.corrupt_survey(B)
    result = site.take_in()
    assert capfd.readouterr() == ("", "")
    assert names(result) == "stage outcome acquisition validation failures checkpoint"
    assert names(result.validation) == "stage outcome inventory summary failures artifacts"
    assert (result.outcome, result.checkpoint.success) == ("partial", True)
    counts = {"succeeded": 2, "cached": 0, "failed": 1, "blocked": 0, "skipped": 0}
    assert result.validation.summary == counts | {"valid": 2, "invalid": 0}
    for failures in (result.failures, result.acquisition.failures):
        assert list(failures) == ["survey_id", "phase", "error_type", "condition_msg"]
    assert result.failures.equals(result.validation.failures) and failed(result) == {B: "corrupt_file"}


def test_the_stages_switch_on_independently(site):
    def outcomes(**switches):
        result = site.take_in(**switches)
        return [
            stage.summary.get("reason", stage.outcome) for stage in (result.acquisition, result.validation)
        ]

    assert outcomes(acquire=False, validate=False) == ["disabled", "disabled"]
    assert not (site.root / "store").exists()
    assert outcomes(validate=False) == ["success", "disabled"]
    for unneeded in ("surveys", "auxiliary"):
        shutil.rmtree(site.root / unneeded)
    assert outcomes(acquire=False) == ["disabled", "success"]
    assert site.take_in(acquire=False).acquisition.outcome == "not_run"


def test_a_custom_inventory_is_routed_through_both_stages(site):
    result = site.take_in(inventory="trial")
    assert (len(result.acquisition.inventory), len(result.validation.inventory)) == (3, 3)
    assert site.copy("trial").num_rows == 3 and not site.copy_path("dlw_gmd_inv").exists()
    assert site.workspace.validate(inventory="trial").outcome == "no_work"
    default = site.workspace.validate()
    assert (default.outcome, failed(default)) == ("failed", {"": "inventory_missing"})
    assert len(site.validated()) == 3


@pytest.mark.parametrize("command", ["acquire", "run"])
def test_a_custom_inventory_that_does_not_exist_is_not_made_in_silence(site, command):
    result = getattr(site.workspace, command)(inventory="tiral")
    assert (result.outcome, site.command(command, "--inventory", "tiral").status) == ("failed", 1)
    assert "There is no acquisition inventory" in str(result.failures) and not (site.root / "store").exists()


def test_a_second_inventory_leaves_the_first_as_it_was(site):
    site.take_in()
    site.remove_survey(A)
    assert len(site.workspace.acquire(inventory="trial", create_inventory=True).inventory) == 2
    assert len(site.available()) == len(site.validated()) == 3


@pytest.mark.parametrize(
    "arguments",
    [
        {"acquire": "yes"},
        {"validate": None},
        {"check_missing": 1},
        {"workers": -1},
        *({"inventory": name} for name in ("", "../elsewhere", "gmd_valid_inv", "aux", 7)),
    ],
)
def test_a_bad_argument_raises(site, arguments):
    with pytest.raises(UsageError):
        site.take_in(**arguments)
    assert not (site.root / "store").exists()


@pytest.mark.parametrize(("key", "value"), [("release", None), ("identity", None), ("identity", "DEV")])
def test_release_and_identity_are_required(site, key, value):
    site.set_config(key, value)
    for method in METHODS:
        with pytest.raises(ConfigError, match=key):
            getattr(site.workspace, method)()
    assert site.command("acquire").status == 2
    assert not (site.root / "store").exists()


def test_a_source_folder_that_is_gone_comes_back_in_the_result(site):
    shutil.rmtree(site.root / "surveys")
    result = site.workspace.acquire()
    assert (result.outcome, result.inventory, failed(result)) == ("failed", None, {"": "catalog_load"})


@pytest.mark.parametrize("method", METHODS)
def test_a_store_that_cannot_be_opened_comes_back_in_the_result(site, method):
    (site.root / "store").write_bytes(b"a file")
    result = getattr(site.workspace, method)()
    assert (result.outcome, failed(result)) == ("failed", {"": "storage"})


def test_another_writer_comes_back_in_the_result(site):
    site.workspace.acquire()
    with writing(Store(site.root / "store"), "a colleague's run"):
        result = site.workspace.acquire()
    assert (result.outcome, failed(result), len(result.inventory)) == ("failed", {"": "lease_held"}, 3)
