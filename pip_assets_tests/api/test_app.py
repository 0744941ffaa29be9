"""The command as a server, with the requests that PIP's clients send."""

import html
import io
import re
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
import requests

from pip_assets_tests.api.asking import NAME, VERSION, points, served
from pip_assets_tests.defs.compose import COMPOSE
from pip_assets_tests.defs.served import eventually, free_port, process
from pip_assets_tests.release.frozen_workspace import reseal
from pip_assets_tests.support.chromium import chromium_page
from pip_assets_tests.support.command import command

pytestmark = pytest.mark.services

TYPES = {
    "json": "application/json",
    "csv": "text/csv; charset=UTF-8",
    "rds": "application/rds",
    "arrow": "application/vnd.apache.arrow.file",
}
LEVELS = "welfare_type=all&reporting_level=all"
# Each with the rows and columns of its reply.
OF_PIPR = {
    f"pip?country=XAA%2CXAB&year=all&fill_gaps=FALSE&nowcast=FALSE&{LEVELS}": (3, 44),
    f"pip?country=all&year=2012%2C2013&povline=3.1&fill_gaps=TRUE&nowcast=TRUE&{LEVELS}": (12, 44),
    f"pip?country=XAB&year=all&popshare=0.4&fill_gaps=FALSE&nowcast=FALSE&{LEVELS}": (1, 44),
    f"pip-grp?country=all&year=2012&group_by=wb&{LEVELS}": (4, 14),
    "pip-grp?year=all&group_by=wb": (28, 14),
    "aux?table=countries": (4, 8),
}
OF_POVINEQ = {
    f"pip?country=XAA&year=all&fill_gaps=false&{LEVELS}&api_version=v1": (2, 44),
    f"pip?country=XAA&year=all&povline=4.2&fill_gaps=true&{LEVELS}&api_version=v1": (7, 44),
    "pip-grp?year=all&aggregate=pcn": (28, 14),
}
_OF_ROWS = "region_code region_name reporting_year poverty_line mean headcount poverty_gap watts"
_OF_ROWS += " poverty_severity reporting_pop spr pg estimate_type"
_CL = f"{_OF_ROWS} country_code survey_coverage welfare_type survey_year reporting_gdp decile10 cpi"
# Each with columns that Stata stops without.
OF_STATA = {
    "versions?format=csv": "version",
    f"aux?table=countries&version={VERSION}&format=csv": "country_code",
    f"aux?table=regions&version={VERSION}&format=csv": "region_code grouping_type",
    f"aux?table=framework&version={VERSION}&format=csv": "year reporting_year welfare_type survey_time",
    f"aux?table=country_list&version={VERSION}&format=csv": "region_code",
    f"aux?version={VERSION}&format=csv": "tables",
    f"pip?country=XAA,XAB&year=all&ppp_version=2017&version={VERSION}&povline=2.15&format=csv": _CL,
    f"pip?country=NTH&year=MRV&ppp_version=2017&fill_gaps=true&version={VERSION}&popshare=.5&format=csv": _CL,
    f"pip-grp?country=all&year=all&reporting_level=all&version={VERSION}&ppp_version=2017&povline=2.15"
    "&format=csv&group_by=wb": f"{_OF_ROWS} pop_in_poverty",
    f"pip-grp?country=all&year=2012&reporting_level=all&version={VERSION}&ppp_version=2017&group_by=vintage"
    "&povline=3&format=csv": f"{_OF_ROWS} pop_in_poverty",
    f"grouped-stats?{points()}&requested_mean=109.9&povline=89&format=csv": "median polarization decile10",
    f"lorenz-curve?{points()}&format=csv": "welfare weight",
    f"regression-params?{points()}&povline=2.15&format=csv": "A se_C mse normality selected_for_pov",
}


@pytest.mark.parametrize(("request_", "shape"), (OF_PIPR | OF_POVINEQ).items())
def test_the_requests_of_pipr_and_povineq_get_one_table_in_every_format(address, request_, shape):
    replies = {name: requests.get(f"{address}/pip/v1/{request_}&format={name}") for name in TYPES}
    assert {name: reply.headers["Content-Type"] for name, reply in replies.items()} == TYPES
    table = pa.ipc.open_file(replies["arrow"].content).read_all()
    assert table.shape == shape and set(table.schema.types) <= {pa.float64(), pa.string(), pa.bool_()}
    assert replies["rds"].content.startswith(b"X\n")
    for rows in (pd.DataFrame(replies["json"].json()), pd.read_csv(io.StringIO(replies["csv"].text))):
        assert list(rows) == table.column_names
        for name in {"headcount", "country_code", "region_code"} & set(rows):
            assert rows[name].tolist() == pytest.approx(table[name].to_pylist(), abs=5.1e-5)


def test_the_requests_of_stata(address):
    assert "API is running" in requests.get(f"{address}/pip/v1/health-check").text
    for request, names in OF_STATA.items():
        rows = pd.read_csv(f"{address}/pip/v1/{request}")
        assert len(rows) and set(names.split()) <= set(rows), request
    assert pd.read_csv(f"{address}/api/v1/versions?format=csv").version.tolist() == [VERSION]


@pytest.mark.parametrize(
    ("method", "path", "status", "key"),
    [
        ("GET", "/pip/v1/pip?year=1800&country=XAA&format=csv", 404, "year"),
        ("GET", "/pip/v1/pip?year=1800&country=ZZZ", 404, "country"),
        ("GET", "/pip/v1/pip-grp?country=XAA&group_by=wb", 400, "region"),
        ("GET", "/pip/v1/cp-key-indicators?country=XAA", 404, "route"),
        ("GET", f"/{NAME}/public/manifest.json", 404, "route"),
        ("GET", f"/pip/v1/..%2F{NAME}%2Fmicrodata", 404, "route"),
        ("GET", f"/pip/v1/pip?country={'XAA,' * 2100}", 414, "query"),
        ("POST", "/pip/v1/pip", 405, "method"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_every_error_has_pips_shape_under_one_key(address, method, path, status, key):
    reply = requests.request(method, address + path)
    assert (reply.status_code, reply.headers["Content-Type"]) == (status, "application/json")
    assert list(reply.json()) == ["error", "details"] and list(reply.json()["details"]) == [key]
    assert list(reply.json()["details"][key]) == ["msg", "valid"]


def test_a_reply_is_not_sent_again_until_the_default_moves(releases, tmp_path):
    with served(releases, cwd=tmp_path) as address:
        url = f"{address}/pip/v1/pip?country=XAA"
        known = {"If-None-Match": requests.get(url).headers["ETag"]}
        assert requests.get(url, headers=known).status_code == 304
        assert requests.get(f"{url}&povline=3", headers=known).status_code == 200
        reseal(new := (releases / NAME).rename(releases / "20230328_2017_TEST"), name=new.name)
        bins = (path := new / "public" / "distributions.parquet").read_bytes()
        path.unlink()
        damaged = requests.get(url, headers=known)
        assert (
            damaged.status_code == 500 and "Restore it" in damaged.text and str(tmp_path) not in damaged.text
        )
        path.write_bytes(bins)
        assert requests.get(url, headers=known).status_code == 200


def test_a_port_in_use_is_bad_usage(address, frozen_once):
    ended = command(frozen_once, "serve", "--port", address.rpartition(":")[2])
    assert ended.status == 2 and "cannot be used" in ended.err


def test_the_examples_of_the_root_page_work(address):
    with chromium_page(width=400) as page:
        faults = []
        page.on("console", lambda message: faults.append(message.text))
        page.goto(address)
        assert f"{VERSION} Default" in page.inner_text("#releases") and faults == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        links = [link.get_attribute("href") for link in page.locator("main a").all()]
        code = {name: page.inner_text(f"#{name} pre") for name in ("r", "stata", "python")}
    assert len(links) == 7 and all(requests.get(link).ok for link in links)
    exec(code["python"], names := {})
    assert names["surveys"].reporting_year.tolist() == [2010, 2016]
    assert f'"{address}/pip"' in code["r"] and f'"{address}/pip/v1"' in code["stata"]


def test_the_page_writes_a_folders_text_as_text(releases):
    other = releases / "20230328_2017_TEST" / "public"
    other.mkdir(parents=True)
    (other / "manifest.json").write_bytes((releases / NAME / "public" / "manifest.json").read_bytes())
    (other / "manifest.sha256").touch()
    reseal(other.parent, name="<b>name</b>", files={})
    with served(releases) as address:
        text = requests.get(address).text
    assert html.escape("<b>name</b>") in text and "<b>" not in text


def test_the_service_of_compose_reads_one_folder_and_is_healthy(frozen_once):
    service, port = COMPOSE["services"]["api"], str(free_port())
    assert [(each["target"], each["read_only"]) for each in service["volumes"]] == [("/published", True)]
    assert "environment" not in service
    local = {"/published": str(frozen_once / "releases"), "0.0.0.0": "127.0.0.1", "8080": port}
    words = [local.get(word, word) for word in service["command"][1:]]
    check = [sys.executable, "-c", re.sub("8080", port, service["healthcheck"]["test"][-1])]
    with process([sys.executable, "-m", "pip_assets", *words]):
        assert eventually(lambda: subprocess.run(check, capture_output=True).returncode == 0, "the API")
