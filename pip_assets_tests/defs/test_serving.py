import json
import os
import re
import socket

import pytest

from pip_assets.cli.main import main
from pip_assets_tests.defs.served import served_ui
from pip_assets_tests.defs.site import NOT_SELECTED, A, B, C, Site, rebuilt
from pip_assets_tests.support.chromium import chromium_page, find_chromium


def command(site, capsys, *arguments):
    with pytest.raises(SystemExit) as ended:
        main(["--workspace", str(site.builder.root), *arguments])
    return ended.value.code, capsys.readouterr()


@pytest.mark.timeout(900)
def test_a_partition_is_materialized_by_clicking_in_the_ui(site):
    find_chromium()
    site.run(only="acquire,validate,clean,metadata")
    before = site.versions()
    with served_ui(site.builder.root) as api, chromium_page() as page:
        page.set_default_timeout(90_000)
        page.goto(f"{api.url}/assets/deflated?view=partitions&partition={B}")
        page.get_by_text("Missing (3)").wait_for()
        page.locator('button:has-text("Materialize")').first.click()
        page.get_by_role("button", name="Launch 1 run").click()
        page.get_by_text("Launched run").wait_for()
        page.goto(f"{api.url}/runs/{api.runs()[0]['runId']}")
        page.get_by_text(re.compile("^RUN_(SUCCESS|FAILURE)$")).wait_for()
        assert page.get_by_text("RUN_SUCCESS").is_visible()

        page.goto(f"{api.url}/assets/deflated?view=partitions&partition={B}")
        page.get_by_text("Materialized (2)").wait_for()
        page.get_by_text("welfare_columns (INC)").wait_for()
        assert api.green("deflated") == {B, NOT_SELECTED}
    assert rebuilt(before, site.versions()) == {("deflate", "XAB")}


def test_a_port_in_use_is_refused(site, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, printed = command(site, capsys, "ui", "--port", str(taken.getsockname()[1]))
    assert status == 2
    assert "Name another with --port." in printed.err


def test_a_damaged_database_is_a_warning_and_can_be_rebuilt(built, capsys):
    built.instance.dispose()
    home = built.project().dagster_home
    (home / "history" / "events" / "event_log.db").write_bytes(os.urandom(5000))
    built.builder.set_cpi(A, 1.9)

    status, printed = command(built, capsys, "run", "--json")
    assert status == 0
    assert "rebuild-dagster --reset" in printed.out + printed.err
    versions = built.versions()
    status, printed = command(built, capsys, "rebuild-dagster")
    assert (status, "--reset" in printed.err) == (1, True)

    status, printed = command(built, capsys, "rebuild-dagster", "--reset", "--json")
    reply = json.loads(printed.out)
    assert (status, reply["restored"]) == (0, 4 * 8)
    assert (home / reply["set_aside"] / "runs.db").is_file()
    anew = Site(built.builder)
    with anew.instance:
        assert anew.green("deflated") == {A, B, C, NOT_SELECTED}
        assert anew.stale() == set()
    assert built.versions() == versions
    assert command(built, capsys, "rebuild-dagster")[1].out.startswith("Nothing was missing")
