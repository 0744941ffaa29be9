"""Acquisition from a loopback Datalibweb, through the API and the command."""

import logging

import pytest
import yaml

from pip_assets import Workspace
from pip_assets.demo.generate import write_demo
from pip_assets.surveys import settled
from pip_assets_tests.support.command import command
from pip_assets_tests.support.datalibweb_server import CATALOG, EVERYTHING, DatalibwebServer
from pip_assets_tests.support.intake import SURVEYS, A, B, C, failed, served
from pip_assets_tests.support.pipeline import files_in

site = pytest.fixture(served)
ALL_YES = dict.fromkeys(SURVEYS, "Yes")
ERROR_TYPES = {
    "error_reply": "error_reply",
    "login_page": "login_page",
    "disguised_login_page": "login_page",
    **dict.fromkeys(("status", "drop", "cut_off", "cut_off_chunked", "cut_off_unframed"), "outage"),
    **dict.fromkeys(("stall", "stall_body", "trickle", "trickle_headers"), "outage"),
}


def test_only_the_surveys_concerned_fail_and_only_they_are_fetched_again(site, caplog):
    caplog.set_level(logging.DEBUG)
    site.set_config("source.timeout_seconds", 2)
    site.set_config("source.downloads", 16)
    faults = {f"XB{chr(65 + n)}{A[3:]}": fault for n, fault in enumerate(ERROR_TYPES)}
    for survey_id, fault in faults.items():
        site.add_survey(survey_id)
        site.server.misbehave(survey_id, fault)

    first = site.command("run", "--json")
    stages = first.json["stages"]
    assert (first.status, first.json["outcome"]) == (3, "partial")
    assert {f["survey_id"]: (f["phase"], f["error_type"]) for f in stages["acquire"]["failures"]} == {
        survey_id: ("download", ERROR_TYPES[fault]) for survey_id, fault in faults.items()
    }
    assert stages["deflate"]["counts"] == {
        "succeeded": 3,
        "cached": 0,
        "failed": 0,
        "blocked": 12,
        "skipped": 0,
    }
    assert site.available() == ALL_YES | dict.fromkeys(faults, "No")
    assert sorted(site.raw_files()) == sorted(site.paths[survey_id].read_bytes() for survey_id in SURVEYS)
    assert not list((site.root / "store/drafts").iterdir())

    shown = [first, *(site.command(name, "--json") for name in ("log", "controls")), caplog.text]
    assert "[token]" in first.out and site.server.token not in repr(shown)
    assert not [path for path in files_in(site.root) if site.server.token.encode() in path.read_bytes()]

    site.server.mend()
    site.server.change_checksum(A)
    site.server.requests.clear()
    second = site.command("run", "--json")
    assert (second.status, site.downloads()) == (0, [A, *faults])
    assert second.json["stages"]["clean"]["counts"]["succeeded"] == 12  # A has the same bytes.
    assert (site.take_in().outcome, site.downloads()) == ("no_work", [])


def test_five_modules_are_downloaded(site):
    five = [A.replace("GPWG", module) for module in ("ALL", "BIN", "GROUP", "HIST")]
    for survey_id in (*five, *(A.replace("GPWG", module) for module in ("ASPIRE", "L", "INC"))):
        site.add_survey(survey_id, in_pfw=False)
    result = site.take_in()
    assert (result.outcome, result.acquisition.summary["skipped"]) == ("success", 2)
    assert site.downloads() == list(site.available()) == sorted([*five, *SURVEYS])


@pytest.mark.parametrize("change", ["new checksum", "deleted"])
def test_a_held_file_of_another_module_stays_only_while_it_is_current(site, change):
    labour = A.replace("GPWG", "L")
    site.add_survey(labour, in_pfw=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pip_assets.sources.datalibweb.WELFARE_MODULES", ("GPWG", "L"))
        site.take_in()
    assert site.take_in().outcome == "no_work"
    assert (site.available()[labour], site.validated()[labour]) == ("Yes", "valid")

    (site.remove_survey if change == "deleted" else site.server.change_checksum)(labour)
    assert (site.take_in().outcome, site.downloads()) == ("no_work", [])
    assert site.available().keys() == site.validated().keys() == set(SURVEYS)


def test_without_check_missing_only_new_and_changed_files_are_selected(site):
    site.server.misbehave(A, "status")
    site.server.misbehave(B, "status")
    site.take_in()
    site.server.mend()
    site.server.change_checksum(B)
    site.server.extra_columns = {"Owner": "D4G"}
    site.add_survey(new := A.replace("2018", "2019"))
    result = site.take_in(check_missing=False)
    assert (result.outcome, site.downloads(), site.available()[A]) == ("success", [new, B], "No")
    assert set(result.acquisition.inventory.Owner) == {"D4G"}
    assert (site.take_in().outcome, site.downloads()) == ("success", [A])


def test_the_inventories_are_reconciled_when_there_is_no_work(site):
    site.take_in()
    site.remove_survey(B)
    site.server.extra_columns = {"Owner": "D4G"}
    result = site.take_in()
    assert (result.outcome, site.downloads()) == ("no_work", [])
    assert result.acquisition.artifacts["inventory"].success is True
    assert site.copy("dlw_gmd_inv")["Owner"].to_pylist() == ["D4G"] * 2
    assert site.copy("gmd_valid_inv")["survey_id"].to_pylist() == [A, C]
    assert set(site.copy("validation_report")["table_name"].to_pylist()) == {A, C}


def test_a_changed_file_that_cannot_be_fetched_is_not_passed_off_as_current(site):
    site.workspace.run()
    earlier = site.paths[A].read_bytes()
    site.replace_survey(A)
    site.server.misbehave(A, "cut_off")
    assert site.command("run").status == 3
    listed = site.workspace.inventory("acquisition").iloc[0]
    assert (listed.Checksum, listed.data_available) == (site.server.catalog_rows()[0]["Checksum"], "No")
    assert list(site.validated()) == list(site.workspace.inventory("pip").survey_id) == [B, C]

    site.server.mend()
    assert site.command("run").status == 0
    assert {earlier, site.paths[A].read_bytes()} <= set(site.raw_files())


def test_a_name_that_changes_case_keeps_one_row(site):
    site.workspace.run()
    respelled = A.replace("_V01", "_v01")
    # In two steps, since Wine ignores a rename that changes only the case.
    site.paths[A].rename(site.paths[A].with_stem("moved")).rename(site.paths[A].with_stem(respelled))
    assert site.workspace.run().failures == []
    assert list(site.available()) == list(site.validated()) == [respelled, B, C]
    assert list(site.workspace.inventory("pip").survey_id) == [respelled, B, C]


@pytest.mark.parametrize(
    ("trouble", "error_type"),
    [
        (lambda rows: [], "catalog_load"),
        (lambda rows: [row | {"Ext": "do"} for row in rows], "catalog_load"),
        (lambda rows: [rows[0], rows[0] | {"Checksum": "other"}], "catalog_load"),
        *(
            (fault, ERROR_TYPES[fault])
            for fault in ("error_reply", "login_page", "status", "cut_off", "cut_off_unframed")
        ),
        ("unauthorized", "unauthorized"),
    ],
)
def test_a_catalog_in_doubt_erases_nothing(site, trouble, error_type):
    site.workspace.run()
    kept = [files_in(site.root / "store" / folder) for folder in ("inventories", "artifacts")]
    if callable(trouble):
        site.server.edit_catalog = trouble
    else:
        site.server.misbehave(CATALOG, trouble)
    result = site.take_in()
    assert (result.outcome, failed(result)) == ("failed", {"": error_type})
    assert (list(result.failures.phase), len(result.acquisition.inventory)) == (["catalog_load"], 3)
    assert (site.command("run").status, site.downloads()) == (1, [])
    assert [files_in(site.root / "store" / folder) for folder in ("inventories", "artifacts")] == kept


def test_a_401_stops_at_once_and_says_how_to_renew_the_token(site):
    site.set_config("source.downloads", 1)
    site.set_config("source.retries", 3)
    site.server.misbehave(B, "unauthorized")
    result = site.take_in()
    assert (result.outcome, failed(result), site.downloads()) == ("partial", {"": "unauthorized"}, [A, B])
    assert "Renew the token" in result.failures.condition_msg[0]
    assert site.available() == {A: "Yes", B: "No", C: "No"}
    site.server.mend()
    assert (site.take_in().outcome, site.downloads()) == ("success", [B, C])


def test_retries_are_bounded_and_respect_retry_after(site):
    site.set_config("source.retries", 2)
    site.server.misbehave(A, "status", status=429, retry_after=1, times=1)
    site.server.misbehave(B, "drop")
    assert (failed(site.take_in()), site.downloads()) == ({B: "outage"}, [A, A, B, B, B, C])
    refused, repeated = (request.time for request in site.server.requests if request.target == A)
    assert repeated - refused >= 1


def test_downloads_run_a_few_at_a_time(site):
    site.set_config("source.downloads", 2)
    site.server.misbehave(EVERYTHING, "slow", seconds=0.4)
    assert (site.take_in().outcome, site.server.most_at_once) == ("success", 2)


def test_a_name_in_the_catalog_writes_nothing_outside_the_store(site, tmp_path):
    folders = ("../../", "..\\..\\", f"{tmp_path}/")
    names = ("..", "../escaped.dta", f"{A}.dta:stream", A.replace("HBS", "..") + ".dta", "con.dta")
    site.server.edit_catalog = lambda rows: [
        *(
            row | {"FilePath": f"{up}{name}.dta"}
            for row, up, name in zip(rows, folders, SURVEYS, strict=True)
        ),
        *(rows[0] | {"FilePath": name} for name in names),
    ]
    before = files_in(tmp_path)
    result = site.workspace.run()
    assert (result.outcome, site.downloads()) == ("success", list(SURVEYS))
    assert [warning.code for warning in result.warnings].count("not_a_survey_name") == len(names)
    outside = {p: sha for p, sha in files_in(tmp_path).items() if site.root / "store" not in p.parents}
    # They say where the store is, and its last version.
    note, version = sorted((site.root / ".pip-assets" / "known-folders").iterdir())
    assert note.read_text("utf-8").strip() == str(site.root / "store")
    assert outside == before | {path: outside[path] for path in (note, version, site.root / settled.FILE)}


def test_the_demo_gives_the_same_outputs_through_a_server(tmp_path, monkeypatch):
    local, remote = (write_demo(tmp_path / name) for name in ("local", "remote"))
    with DatalibwebServer(local / "surveys") as server:
        settings = yaml.safe_load((remote / "pip-assets.yml").read_text(encoding="utf-8"))
        settings["source"] = {"type": "datalibweb", "url": server.url}
        (remote / "pip-assets.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")
        monkeypatch.setenv("DATALIBWEB_TOKEN", server.token)
        assert [command(root, "run", "--workers", 0).status for root in (local, remote)] == [0, 0]
        assert len(server.downloads()) == len(list((local / "surveys").iterdir()))

    def artifacts(root):
        return {path.relative_to(root): sha for path, sha in files_in(root / "store/artifacts").items()}

    assert artifacts(remote) == artifacts(local)
    assert Workspace(remote).inventory("pip").deflated.sum() >= len(server.downloads())
    assert Workspace(remote).findings().equals(Workspace(local).findings())
